package dev.lockstep.admin.sync;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.shape.Shape;
import dev.lockstep.common.table.ColumnFilter;
import dev.lockstep.common.table.ColumnId;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The settings that hold something back from a target, or say where it goes. Any other setting
 * returns to its default when the options omit it. These must be lifted in so many words, because a
 * command that was typed from memory would otherwise write what was meant to be withheld.
 */
final class Restrictions {
  /** A checkpoint has only a hash of these. */
  static final List<String> SHAPE =
      List.of(Settings.COLUMN_EXCLUDE, Settings.COLUMN_INCLUDE, Settings.ROW_FILTER);

  static final List<String> STOPS =
      List.of("stop.before.gtid", "stop.before.time", "stop.before.offset");

  static final List<String> TABLES =
      List.of(
          Settings.TABLE_INCLUDE,
          Settings.TABLE_EXCLUDE,
          Configs.DATABASE_RENAME,
          Settings.TABLE_RENAME);

  /** Each safeguard's key, and its default, with which it guards nothing. */
  private static final Map<String, String> SAFEGUARDS =
      Map.of(Settings.APPLY_DELAY, "0", "ddl.approval", "none", "checksum.on.mismatch", "repair");

  private Restrictions() {}

  static boolean isOne(String key) {
    return Stream.of(SHAPE, STOPS, TABLES, SAFEGUARDS.keySet())
        .anyMatch(keys -> keys.contains(key));
  }

  static Map<String, String> in(Map<String, String> config) {
    Map<String, String> found = new TreeMap<>(config);
    found.keySet().removeIf(key -> !isOne(key));
    found.values().removeIf(String::isBlank);
    found.keySet().removeIf(key -> Configs.is(config, key, SAFEGUARDS.getOrDefault(key, "")));
    return found;
  }

  /** Whether the sink has a stop point or a delay. */
  static boolean staysBehind(Map<String, String> config) {
    return STOPS.stream().anyMatch(key -> config.containsKey(key) && !Configs.is(config, key, "-1"))
        || (config.containsKey(Settings.APPLY_DELAY)
            && !Configs.is(config, Settings.APPLY_DELAY, "0"));
  }

  static List<String> databases(Checkpoint checkpoint) {
    TableFilter scope = scope(checkpoint);
    return scope == null ? List.of() : scope.databases().entries();
  }

  private static @Nullable TableFilter scope(Checkpoint checkpoint) {
    return checkpoint.scope() != null ? checkpoint.scope() : checkpoint.sequencer().scope();
  }

  /** Those of the source, as a target remembers them after the connectors are lost. */
  static Map<String, String> ofSource(Checkpoint checkpoint) {
    TableFilter scope = scope(checkpoint);
    return scope == null
        ? Map.of()
        : in(
            Map.of(
                Settings.TABLE_INCLUDE, String.join(",", scope.include()),
                Settings.TABLE_EXCLUDE, String.join(",", scope.exclude()),
                Settings.COLUMN_INCLUDE, String.join(",", scope.excludedColumns().include()),
                Settings.COLUMN_EXCLUDE, String.join(",", scope.excludedColumns().exclude())));
  }

  /**
   * The sink's safeguards, table lists and renames. Its {@code selection} is a JSON array of the
   * lists and the renamed databases, which any renamed tables follow as {@code {from=to, …}}.
   */
  static Map<String, String> ofSink(Checkpoint checkpoint) {
    String selection = checkpoint.selection();
    JsonNode json;
    try {
      json = new ObjectMapper().readTree(selection);
    } catch (JsonProcessingException e) {
      throw new IllegalStateException("A checkpoint that is intact has no valid selection", e);
    }
    List<String> databases = new ArrayList<>();
    json.path(1).forEachEntry((from, to) -> databases.add(from + ":" + to.asText()));
    int tables = selection.lastIndexOf("]{`");
    Map<String, String> found = new TreeMap<>(checkpoint.safeguards());
    found.putAll(
        Map.of(
            Settings.TABLE_INCLUDE, joined(json.at("/0/include")),
            Settings.TABLE_EXCLUDE, joined(json.at("/0/exclude")),
            Configs.DATABASE_RENAME, String.join(",", databases),
            Settings.TABLE_RENAME,
                tables < 0
                    ? ""
                    : selection
                        .substring(tables + 2, selection.length() - 1)
                        .replace("`=`", "`:`")));
    return in(found);
  }

  private static String joined(JsonNode array) {
    return String.join(",", array.valueStream().map(JsonNode::asText).toList());
  }

  /** Whether the sink had a shape, and the config has another one or none. */
  static boolean changesShape(Checkpoint checkpoint, Map<String, String> config) {
    return checkpoint.shape() != null
        && !Objects.equals(checkpoint.shape(), shape(config).signature());
  }

  private static Shape shape(Map<String, String> config) {
    return Shape.parse(columns(config), config.getOrDefault(Settings.ROW_FILTER, ""));
  }

  static ColumnFilter columns(Map<String, String> config) {
    return new ColumnFilter(
        Configs.list(config, Settings.COLUMN_EXCLUDE),
        Configs.list(config, Settings.COLUMN_INCLUDE));
  }

  /**
   * The columns that a lost source may have withheld as in doubt, such as a listed one under a new
   * name. It kept its doubts in Kafka, so they are judged by their outcome: the target lacks the
   * column, or lacks a whole table that has the name of a withheld one, and no list decides it.
   *
   * @param lists those of the source and the sink, as they were and as they are to be
   * @param onTarget the columns of a source table on the target; null if it is not there
   */
  static List<String> doubtful(
      Map<TableId, List<String>> tables,
      List<ColumnFilter> lists,
      Function<TableId, @Nullable List<String>> onTarget) {
    Set<String> withheld = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    tables.forEach((table, all) -> lists.forEach(list -> withheld.addAll(list.among(table, all))));
    List<String> doubtful = new ArrayList<>();
    tables.forEach(
        (table, all) -> {
          List<String> held = onTarget.apply(table);
          all.stream()
              .filter(
                  name ->
                      held == null
                          ? withheld.contains(name)
                          : held.stream().noneMatch(name::equalsIgnoreCase))
              .filter(name -> lists.stream().noneMatch(list -> decides(list, table, name)))
              .forEach(name -> doubtful.add(table.dotted() + "." + name));
        });
    return doubtful;
  }

  private static boolean decides(ColumnFilter list, TableId table, String column) {
    return list.excludes(table, column)
        || list.including(new ColumnId(table, column)).stream()
            .anyMatch(
                pattern ->
                    pattern.toLowerCase(Locale.ROOT).contains(column.toLowerCase(Locale.ROOT)));
  }
}

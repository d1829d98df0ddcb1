package dev.lockstep.admin.sync;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.shape.Shape;
import dev.lockstep.common.table.ColumnFilter;
import dev.lockstep.common.table.TableFilter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The settings that hold something back from a target, or say where it goes. Any other setting
 * returns to its default when the options omit it. These must be lifted in so many words, because a
 * command that was typed from memory would otherwise write what was meant to be withheld.
 */
final class Restrictions {
  /** A checkpoint has only a hash of these. */
  static final List<String> SHAPE =
      List.of(Settings.COLUMN_EXCLUDE, Settings.COLUMN_INCLUDE, Settings.ROW_FILTER);

  private static final List<String> OTHERS =
      List.of(
          Settings.TABLE_INCLUDE,
          Settings.TABLE_EXCLUDE,
          Configs.DATABASE_RENAME,
          Settings.TABLE_RENAME,
          Settings.APPLY_DELAY,
          "stop.before.gtid",
          "stop.before.time",
          "stop.before.offset",
          "ddl.approval",
          "checksum.on.mismatch");

  private Restrictions() {}

  static Map<String, String> in(Map<String, String> config) {
    Map<String, String> found = new TreeMap<>(config);
    found.keySet().retainAll(Stream.concat(SHAPE.stream(), OTHERS.stream()).toList());
    found.values().removeIf(String::isBlank);
    return found;
  }

  /** Those of the source, as a target remembers them after the connectors are lost. */
  static Map<String, String> ofSource(Checkpoint checkpoint) {
    TableFilter scope =
        checkpoint.scope() != null ? checkpoint.scope() : checkpoint.sequencer().scope();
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
   * The sink's table lists and renames. Its {@code selection} is a JSON array of the lists and the
   * renamed databases, which any renamed tables follow as {@code {from=to, …}}.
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
    return in(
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
  }

  private static String joined(JsonNode array) {
    return String.join(",", array.valueStream().map(JsonNode::asText).toList());
  }

  /** Whether the sink had a shape, and the config has another one or none. */
  static boolean changesShape(Checkpoint checkpoint, Map<String, String> config) {
    return checkpoint.shape() != null
        && !Objects.equals(checkpoint.shape(), shape(config).signature());
  }

  static Shape shape(Map<String, String> config) {
    return Shape.parse(
        new ColumnFilter(
            Configs.list(config, Settings.COLUMN_EXCLUDE),
            Configs.list(config, Settings.COLUMN_INCLUDE)),
        config.getOrDefault(Settings.ROW_FILTER, ""));
  }
}

package dev.lockstep.sink.schema;

import dev.lockstep.common.config.Settings;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.diff.Definitions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Says what dropping target tables would take away, beyond what a new copy brings back. */
public final class Losses {
  private static final int MAX_NAMED = 20;

  /**
   * What one step destroys: the values in these columns, or the whole table if it names none.
   *
   * @param wanted the source's definition; null if that is not known
   */
  record Loss(TableId table, @Nullable TableDefinition wanted, List<String> columns) {}

  private final TargetSchema schema;

  public Losses(TargetSchema schema) {
    this.schema = schema;
  }

  /**
   * The closing sentences of every refusal that {@code force} overcomes.
   *
   * @param tables as for {@link #ofTables}
   * @param allTables whether force would also drop tables that the sink has not heard of yet
   * @param spent whether force is set already
   */
  public String forceOffer(
      Map<TableId, @Nullable TableDefinition> tables, boolean allTables, boolean spent) {
    String known = ofTables(tables, true);
    String others =
        "that bears the name of one that this sink takes, with all its rows, triggers and indexes";
    String dropped =
        known.isEmpty()
            ? "every target table " + others
            : allTables ? known + "; and every other target table " + others : known;
    return "As a last resort, and after saving what only the target has, set force=true on the sink. That drops %s. It then copies the tables from the source.%s"
        .formatted(dropped, spent ? " " + Settings.FORCE_SPENT : "");
  }

  /** Words for what these steps destroy. */
  String describe(List<Loss> losses) {
    Map<TableId, @Nullable TableDefinition> dropped = new TreeMap<>();
    List<String> columns = new ArrayList<>();
    for (Loss loss : losses) {
      if (loss.columns().isEmpty()) {
        dropped.put(loss.table(), loss.wanted());
      }
      loss.columns().forEach(name -> columns.add(Names.quote(name) + " of " + loss.table()));
    }
    return Stream.of(
            ofTables(dropped, false),
            columns.isEmpty() ? "" : "the values in the columns " + named(columns))
        .filter(part -> !part.isEmpty())
        .collect(Collectors.joining("; and "));
  }

  /**
   * Names those of the tables that exist, their triggers, and their parts that the source lacks.
   *
   * @param tables each with the source's definition, or null if that is not known
   * @param losesIndexes false for a rebuild, which puts back the owner's indexes whose columns stay
   */
  String ofTables(Map<TableId, @Nullable TableDefinition> tables, boolean losesIndexes) {
    List<String> columns = new ArrayList<>();
    List<String> existing = new ArrayList<>();
    List<String> triggers = new ArrayList<>();
    List<String> indexes = new ArrayList<>();
    for (Map.Entry<TableId, @Nullable TableDefinition> entry : tables.entrySet()) {
      TableId table = entry.getKey();
      TableDefinition wanted = entry.getValue();
      TableDefinition actual = schema.definition(table);
      if (actual == null) {
        continue;
      }
      existing.add(table.toString());
      schema.triggers(table).forEach(name -> triggers.add(Names.quote(name) + " on " + table));
      if (wanted == null) {
        indexes.add("any that were added to " + table);
      } else {
        Definitions.optionalExtraColumns(wanted, actual)
            .forEach(name -> columns.add(Names.quote(name) + " of " + table));
        List<String> gone =
            actual.columnNames().stream()
                .filter(name -> !wanted.columnNames().contains(name))
                .toList();
        List<String> fitting =
            losesIndexes
                ? List.of()
                : Definitions.extraIndexes(wanted, Definitions.withoutColumns(actual, gone));
        Definitions.extraIndexes(wanted, actual).stream()
            .filter(name -> !fitting.contains(name))
            .forEach(name -> indexes.add(Names.quote(name) + " on " + table));
      }
    }
    if (existing.isEmpty()) {
      return "";
    }
    return named(existing)
        + " with all rows"
        + (triggers.isEmpty() ? "" : "; the triggers " + named(triggers))
        + (columns.isEmpty() ? "" : "; the columns that the source lacks, " + named(columns))
        + (indexes.isEmpty() ? "" : "; the indexes that the source lacks, " + named(indexes));
  }

  private static String named(List<String> names) {
    int more = names.size() - MAX_NAMED;
    return names.stream().limit(MAX_NAMED).collect(Collectors.joining(", "))
        + (more > 0 ? " and " + more + " more" : "");
  }
}

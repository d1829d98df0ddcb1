package dev.lockstep.sink.schema;

import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.table.ShadowTables;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.tables.TargetTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The net effect of one statement's renames, which take effect in order. */
record Renames(List<TableDdl.Rename> steps) {

  /** What the table that has this name before the statement is called after it. */
  TableId finalName(TableId table) {
    TableId name = table;
    for (var step : steps) {
      name = step.from().equals(name) ? step.to() : name;
    }
    return name;
  }

  /** Whether the table gets the name of one of its own shadows, as in an online schema change. */
  boolean putsAway(TableId table) {
    return ShadowTables.withOriginals(finalName(table)).indexOf(table) > 0;
  }

  /** Whether the statement uses this name, and no table has it beforehand. */
  boolean creates(TableId table) {
    for (var step : steps) {
      if (step.from().equals(table) || step.to().equals(table)) {
        return !step.from().equals(table);
      }
    }
    return false;
  }

  /** Those of the statement's names that a table has beforehand. */
  List<TableId> existingAmong(List<TableId> names) {
    return names.stream().filter(name -> !creates(name)).toList();
  }

  /** The new source name of each of these tables that gets one. */
  Map<TargetTable, TableId> newNames(List<TargetTable> tables) {
    return tables.stream()
        .filter(table -> !finalName(table.source()).equals(table.source()))
        .collect(Collectors.toMap(table -> table, table -> finalName(table.source())));
  }

  /** Whether the statement uses this name, and no table has it afterwards. */
  boolean vacates(TableId table) {
    boolean vacant = false;
    for (var step : steps) {
      vacant = !step.to().equals(table) && (vacant || step.from().equals(table));
    }
    return vacant;
  }

  /**
   * RENAME TABLE also renames views, which a target lacks. {@code isView} judges by a name before
   * the statement.
   */
  static TableDdl withoutViews(TableDdl ddl, Predicate<TableId> isView) {
    if (ddl.kind() != TableDdl.Kind.RENAME) {
      return ddl;
    }
    Map<TableId, Boolean> moved = new HashMap<>();
    List<TableDdl.Rename> steps = new ArrayList<>();
    for (var step : ddl.renames()) {
      boolean view = moved.getOrDefault(step.from(), isView.test(step.from()));
      moved.put(step.to(), view);
      if (!view) {
        steps.add(step);
      }
    }
    return new TableDdl(
        ddl.kind(),
        steps.stream().flatMap(step -> Stream.of(step.from(), step.to())).distinct().toList(),
        steps,
        null,
        null,
        false,
        false,
        ddl.destructive(),
        ddl.repeatable(),
        ddl.replayable());
  }
}

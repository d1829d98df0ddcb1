package dev.lockstep.sink.schema;

import dev.lockstep.common.ddl.Statement;
import dev.lockstep.common.table.TableId;
import java.util.List;

/** The net effect of one statement's renames, which take effect in order. */
record Renames(List<Statement.TableDdl.Rename> steps) {

  /** What the table that has this name before the statement is called after it. */
  TableId finalName(TableId table) {
    TableId name = table;
    for (var step : steps) {
      name = step.from().equals(name) ? step.to() : name;
    }
    return name;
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

  /** Whether the statement uses this name, and no table has it afterwards. */
  boolean vacates(TableId table) {
    boolean vacant = false;
    for (var step : steps) {
      vacant = !step.to().equals(table) && (vacant || step.from().equals(table));
    }
    return vacant;
  }
}

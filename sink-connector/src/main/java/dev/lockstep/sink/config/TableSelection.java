package dev.lockstep.sink.config;

import dev.lockstep.common.shape.Shape;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.wire.Json;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Which of the source's tables this sink takes, under what names, and in what shape. */
public record TableSelection(TableFilter filter, RenameRules rename, Shape shape) {
  private static final Logger LOG = LoggerFactory.getLogger(TableSelection.class);

  /**
   * Validation cannot find an unused rename, since only the stream names the source's databases.
   */
  public void warnOfUnusedRenames(TableFilter captured) {
    List<String> absent = rename.absentFrom(captured.databases());
    if (!absent.isEmpty()) {
      LOG.warn(
          "database.rename has no effect on {}, since the source replicates only {}. Check the"
              + " spelling and the letter case.",
          absent,
          captured.databases());
    }
  }

  /** This selection with target names folded as the target's lower_case_table_names requires. */
  public TableSelection on(NameCase target) {
    return new TableSelection(filter, rename.on(target), shape);
  }

  /** Changes exactly when the tables or their names do. */
  public String signature() {
    String tables = rename.tables().isEmpty() ? "" : new TreeMap<>(rename.tables()).toString();
    return Json.write(List.of(filter, new TreeMap<>(rename.databases()))) + tables;
  }

  /** Validation cannot find an unused table rename, since only the stream names the tables. */
  public void warnOfUnusedRenames(Set<TableId> tables) {
    List<TableId> absent =
        rename.tables().keySet().stream()
            .filter(table -> !tables.contains(table))
            .sorted()
            .toList();
    if (!absent.isEmpty()) {
      LOG.warn(
          "table.rename has no effect on {}, which the sink does not take. Check the spelling and"
              + " the letter case.",
          absent);
    }
  }
}

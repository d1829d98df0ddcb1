package dev.lockstep.sink.destination;

import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.tables.TargetTable;
import java.util.function.Predicate;

/**
 * The rows that the sink has taken out of target tables, in {@code displaced_rows}. What these
 * methods write takes effect with the next commit.
 */
public interface SavedRows {
  /**
   * Saves every row of a target table, as the table is defined now, before DDL destroys them.
   * Commit before and after it. A table that does not exist has none.
   *
   * @throws CannotSave if they do not fit, and then none is saved
   */
  void saveAll(TableId target) throws CannotSave;

  /**
   * Deletes the table's saved rows that its row filter hides, and removes from the others the
   * columns that its shape excludes or that {@code alsoWithheld} names.
   */
  void withhold(TargetTable table, Predicate<String> alsoWithheld);

  /** How many more bytes may be saved. Rows that were deleted show after a moment. */
  long room();
}

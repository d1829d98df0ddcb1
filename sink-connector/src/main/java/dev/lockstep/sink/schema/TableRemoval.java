package dev.lockstep.sink.schema;

import dev.lockstep.common.table.ShadowTables;
import dev.lockstep.sink.destination.CannotSave;
import dev.lockstep.sink.destination.Destination;
import dev.lockstep.sink.destination.SavedRows;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.state.Committer;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps DDL from destroying what only the target has. Unless {@code force} has asked for it, the
 * sink drops no table, and alters no stored value away on its own account, before it has come here.
 */
final class TableRemoval {
  private static final Logger LOG = LoggerFactory.getLogger(TableRemoval.class);

  private final TargetSchema schema;
  private final SavedRows saved;
  private final TargetTables tables;
  private final Committer committer;

  TableRemoval(Destination destination, TargetTables tables, Committer committer) {
    this.schema = destination.schema();
    this.saved = destination.savedRows();
    this.tables = tables;
    this.committer = committer;
  }

  /** Saves all rows of a table that may hold some of its own. Returns whether it did. */
  boolean saveOwnRows(TargetTable table) throws CannotSave, InterruptedException {
    if (!table.progress().mayHoldOwnRows()) {
      return false;
    }
    saveAll(table);
    return true;
  }

  private void saveAll(TargetTable table) throws CannotSave, InterruptedException {
    committer.commit();
    saved.saveAll(table.target());
    committer.commit();
  }

  /**
   * Drops tables that the source no longer has under these names. One whose own rows or columns
   * cannot be saved is released instead.
   */
  void drop(List<TargetTable> gone) throws InterruptedException {
    List<TargetTable> toDrop = new ArrayList<>();
    for (TargetTable table : gone) {
      try {
        if (table.definition() != null
            && (table.progress().mayHoldOwnRows() || hasOwnValues(table))) {
          saveAll(table);
        }
        toDrop.add(table);
      } catch (CannotSave e) {
        LOG.warn(
            "The source has dropped or renamed {}. The target keeps it, since it may hold values"
                + " that exist nowhere else, and displaced.max.bytes has no room for them.",
            table.target());
        tables.release(table);
      }
    }
    for (TargetTable table : toDrop) {
      if (table.definition() != null) {
        schema.dropIfExists(table.target());
      }
    }
    toDrop.forEach(tables::remove);
  }

  /** A shadow table has only copied the definitions of the owner's columns. */
  private static boolean hasOwnValues(TargetTable table) {
    return !table.departures().ownColumns().isEmpty()
        && ShadowTables.withOriginals(table.source()).size() == 1;
  }
}

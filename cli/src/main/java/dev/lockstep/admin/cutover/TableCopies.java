package dev.lockstep.admin.cutover;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Progress;
import dev.lockstep.admin.Words;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.common.table.TableId;
import java.sql.SQLException;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Copies the tables of {@link OtherEngines} twice. The first copy is made while the application
 * writes: it gives views their tables, and meets any failure early. So the one inside the pause
 * writes only the tables that have changed since.
 */
record TableCopies(Move move, Progress progress) {
  /** A table that the new side has already is kept, unless the copy has all of its rows. */
  void beforePause() throws SQLException {
    for (TableId table : move.migration().copied()) {
      SmallTable wanted = wanted(table);
      SmallTable held = held(wanted);
      if (held != null && !held.rows().isEmpty() && !held.hasRowsOf(wanted)) {
        moveAside(wanted.definition().id());
      }
      wanted.write(move.next().connection());
    }
  }

  void inPause() throws SQLException {
    Migration migration = move.migration();
    for (TableId table : migration.copied()) {
      SmallTable wanted = wanted(table);
      SmallTable held = held(wanted);
      if (held == null || !held.isSameAs(wanted)) {
        wanted.write(move.next().connection());
      }
    }
    if (!migration.copied().isEmpty()) {
      progress.note(
          "Copied " + Words.count(migration.copied().size(), "table") + " of other engines.");
    }
  }

  private SmallTable wanted(TableId table) throws SQLException {
    SmallTable found = SmallTable.read(move.old().connection(), table, OtherEngines.MAX_ROWS + 1);
    if (found == null || found.rows().size() > OtherEngines.MAX_ROWS) {
      throw Failure.error("Table %s is gone, or has outgrown the limit for a copy.", table);
    }
    return found.renamed(move.migration().rename());
  }

  private @Nullable SmallTable held(SmallTable wanted) throws SQLException {
    return SmallTable.read(
        move.next().connection(), wanted.definition().id(), wanted.rows().size() + 1);
  }

  private void moveAside(TableId table) throws SQLException {
    TableId aside =
        new TableId(
            move.migration().sink().identity().stateDatabase(),
            "lockstep_replaced_" + UUID.randomUUID().toString().replace("-", ""));
    move.next().execute("RENAME TABLE " + table + " TO " + aside);
    progress.note("Kept the new side's earlier " + table + " as " + aside + ".");
  }
}

package dev.lockstep.sink.mysql.write;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.rows.TableSql;
import dev.lockstep.sink.destination.CannotSave;
import dev.lockstep.sink.destination.CopiedChunk;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.destination.WriteReport;
import dev.lockstep.sink.tables.TargetTables;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Writes changes and copied chunks on one connection, and never commits. */
public final class ChangeWriter {
  private final RowWriter rows;
  private final ReadAhead readAhead;
  private @Nullable RangeReconciler reconciler;
  private final LoadData loadData;
  private final Orphans orphans;
  private final @Nullable DisplacedRows displaced;

  /** A writer that has no help, and writes only to tables without own rows. */
  public ChangeWriter(Connection connection, TableStatements statements) throws SQLException {
    this(connection, statements, ReadAhead.Readers.NONE, Runnable::run, null);
  }

  /** The {@code renderer} makes each statement's text while the one before it runs. */
  public ChangeWriter(
      Connection connection,
      TableStatements statements,
      ReadAhead.Readers readers,
      Executor renderer,
      @Nullable DisplacedRows displaced)
      throws SQLException {
    this.displaced = displaced;
    this.rows = new RowWriter(connection, statements, renderer);
    this.readAhead = new ReadAhead(rows, readers);
    this.orphans = new Orphans(rows);
    this.loadData = new LoadData(rows);
  }

  /** Writes the changes' net effect, keeping their order only where cascades need it. */
  public WriteReport write(List<RowChange> changes, TargetTables tables) {
    NetEffect effect = new NetEffect(rows, readAhead, displaced, orphans, tables);
    orphans.forgetOutdated();
    changes.forEach(effect::add);
    WriteReport report = effect.write();
    orphans.trim();
    return report;
  }

  /** Forgets what it knew of rows that are no longer there. */
  public void rolledBack() {
    orphans.forget();
    reconciler = null;
  }

  /** Overwrites a range in which no row needs saving. */
  public WriteReport replace(CopiedChunk copied) throws SQLException {
    if (copied.reconciles()) {
      throw new IllegalArgumentException("The chunk would overwrite rows without saving them");
    }
    WriteReport report = new WriteReport();
    if (copied.first() && !copied.intoEmpty()) {
      TableSql sql = rows.sql(copied.table());
      rows.change(
          copied.table(),
          out ->
              new DeleteSql(sql).range(out, copied.chunk().keys(), copied.chunk().changedKeys()));
    }
    // A row that holds one of these rows' unique values is stale, as the source cannot have both.
    List<RowChange> unloaded = loadData.replace(copied.table(), copied.rows());
    rows.insert(copied.table(), InsertMode.REPLACE, unloaded, report);
    orphans.note(copied);
    orphans.trim();
    return report;
  }

  /** As {@link #replace}, but it writes only the rows that differ, and saves what they displace. */
  public WriteReport reconcile(CopiedChunk copied) throws SQLException, CannotSave {
    WriteReport report = new WriteReport();
    if (copied.first()) {
      reconciler =
          new RangeReconciler(rows, requireNonNull(displaced), copied.table(), copied.chunk());
    }
    requireNonNull(reconciler).write(copied, report);
    orphans.note(copied);
    orphans.trim();
    if (copied.last()) {
      reconciler = null;
    }
    return report;
  }
}

package dev.lockstep.source.capture;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.ddl.LoggedStatement;
import dev.lockstep.common.ddl.ParsedDdl;
import dev.lockstep.common.ddl.Statement;
import dev.lockstep.common.ddl.Statement.Irrelevant.Subject;
import dev.lockstep.common.ddl.Statements;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.shape.ProjectedDdl;
import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.state.StateDatabases;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.ObjectChanges;
import dev.lockstep.common.table.DatabaseList;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.source.binlog.event.BinlogListener;
import dev.lockstep.source.emit.StreamLock;
import dev.lockstep.source.run.RunContext;
import dev.lockstep.source.server.SourceSettings;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decides what a logged statement means for the captured tables. */
final class StatementHandler {
  private final RunContext run;
  private final SourceSettings settings;
  private final StatementDmlCheck dml;
  private final DatabaseCollations collations;

  StatementHandler(RunContext run, SourceSettings settings) {
    this.run = run;
    this.settings = settings;
    this.dml = new StatementDmlCheck(run);
    this.collations =
        new DatabaseCollations(
            (database, like) ->
                run.pool()
                    .ask(connection -> DatabaseCollations.Answer.read(connection, database, like)));
  }

  /**
   * Returns the message for the sinks, or null if the statement does not concern them. Tables whose
   * rows it changes go to the listener as unreadable.
   */
  Message.@Nullable Ddl handle(
      StreamLock.Held held,
      LoggedStatement logged,
      Position txn,
      long time,
      BinlogListener listener)
      throws InterruptedException {
    LoggedStatement resolved = settings.resolve(logged);
    Statement statement = Statements.classify(resolved);
    requireSameDatabases(held, resolved, statement);
    noteObjectChange(held, resolved, statement, new ObjectChanges.Mark(txn, time));
    if (statement instanceof Statement.TableDdl ddl) {
      dml.note(ddl, txn);
    }
    if (statement instanceof Statement.DataChange change) {
      for (TableId table : dml.require(resolved, change, txn, run.emitter().selection(held))) {
        listener.unreadable(table, "A statement changed its rows, which the binlog lacks.", true);
      }
    } else if (statement instanceof Statement.Irrelevant other
        && other.subject() == Subject.OBJECT) {
      dml.programsChanged(txn);
    } else if (statement instanceof Statement.Irrelevant other
        && other.subject() == Subject.DATABASE) {
      run.tables().invalidateDatabases();
    } else if (statement instanceof Statement.Unknown unknown
        && unknown.mentions().mayTouch(run.scope()::matches, run.scope().databases())) {
      throw new Refusal(
          "Transaction %s holds a statement that Lockstep does not understand and that may touch a captured table; mysqlbinlog shows it. Reset this connector's offsets, which copies every table again without dropping it on the targets."
              .formatted(txn));
    } else if (statement instanceof Statement.DropDatabase drop
        && run.scope().databases().includes(drop.database())) {
      redefined(held, run.tables().inDatabase(drop.database()));
      run.emitter().select(held, run.emitter().selection(held).after(resolved));
      return new Message.Ddl(resolved, null, time, txn, null);
    } else if (statement instanceof Statement.TableDdl ddl) {
      ProjectedDdl projected = project(held, resolved, ddl);
      LoggedStatement left = projected.statement();
      if (handleTableDdl(
              held, Objects.requireNonNullElse(left, resolved), ddl, txn, projected.replayable())
          && left != null) {
        return new Message.Ddl(resolved, databaseCollation(ddl, txn), time, txn, null)
            .with(left, projected.replayable());
      }
    }
    return null;
  }

  private void requireSameDatabases(
      StreamLock.Held held, LoggedStatement resolved, Statement statement)
      throws InterruptedException {
    DatabaseList before = run.scope().databases();
    DatabaseList after =
        StateDatabaseChanges.after(
            before,
            resolved,
            statement,
            () -> run.pool().ask(connection -> new StateDatabases(connection).names()));
    if (!after.equals(before)) {
      // The new list must not apply to any earlier transaction.
      run.emitter().catchUp(held);
      throw new DatabasesChanged(after);
    }
  }

  private void noteObjectChange(
      StreamLock.Held held, LoggedStatement logged, Statement statement, ObjectChanges.Mark mark) {
    DatabaseList captured = run.scope().databases();
    ObjectChanges changes = run.emitter().objectChanges(held);
    if (statement instanceof Statement.Irrelevant other) {
      if (other.subject() == Subject.ACCOUNT) {
        changes = changes.withAccounts(mark);
      } else if (other.subject() == Subject.OBJECT
          && (logged.reaches(captured) || !logged.namesItsDatabases())) {
        changes = changes.withObjects(mark);
      }
    } else if (statement instanceof Statement.DropDatabase drop
        && captured.includes(drop.database())) {
      changes = changes.withObjects(mark);
    } else if (statement instanceof Statement.TableDdl ddl
        && (ddl.kind() == Statement.TableDdl.Kind.DROP || !ddl.renames().isEmpty())
        && ddl.tables().stream().anyMatch(run.scope()::matches)) {
      changes = changes.withTables(mark);
    }
    run.emitter().objectChanges(held, changes);
  }

  /** Moves the selection past the statement, and gives what is left of that. */
  private ProjectedDdl project(
      StreamLock.Held held, LoggedStatement statement, Statement.TableDdl ddl) {
    Selection before = run.emitter().selection(held);
    if (before.isWhole() || !before.isConcernedBy(ddl)) {
      return new ProjectedDdl(statement, true);
    }
    Selection after = before.after(statement);
    run.emitter().select(held, after);
    return ProjectedDdl.of(statement, before.columns(), after.columns(), name -> false);
  }

  /**
   * Invalidates the definitions that the DDL affects, and schedules a new copy where sinks cannot
   * replay it. Returns whether it touches a captured table, or renames something that a captured
   * table's foreign key may refer to.
   */
  private boolean handleTableDdl(
      StreamLock.Held held,
      LoggedStatement statement,
      Statement.TableDdl ddl,
      Position txn,
      boolean whole) {
    TableDefinition before = run.tables().definition(ddl.tables().get(0));
    boolean replayable =
        whole
            && (before == null
                ? ddl.replayable()
                : ParsedDdl.of(statement, before).ddl().replayable());
    List<TableId> captured = ddl.tables().stream().filter(run.scope()::matches).toList();
    Set<TableId> redefined = new HashSet<>(captured);
    List<TableId> children = run.tables().referringTo(ddl.tables());
    redefined.addAll(children);
    boolean renamesParent =
        ddl.changesNames() && (run.tables().renamed(ddl.tables()) || !children.isEmpty());
    if (ddl.kind() == Statement.TableDdl.Kind.TRUNCATE && replayable && !captured.isEmpty()) {
      // The definition stays current, so a table that is truncated all the time holds nothing up.
      run.windows().truncated(held, txn, captured.get(0));
      run.tables().truncated(captured.get(0));
      run.scheduler().retryNow(captured);
      return true;
    }
    redefined(held, redefined);
    boolean reachesOutside =
        captured.size() < ddl.tables().size()
            || (ddl.like() != null && !run.scope().matches(ddl.like()));
    if (!replayable
        || (reachesOutside && ddl.kind() != Statement.TableDdl.Kind.DROP)
        || mayReorderRunningCopy(statement, before)) {
      // A live sink would request this copy, but one that replays the topic later may have no
      // source to ask.
      captured.forEach(run.scheduler()::copyAgain);
    }
    return !captured.isEmpty() || renamesParent;
  }

  private boolean mayReorderRunningCopy(
      LoggedStatement statement, @Nullable TableDefinition before) {
    return before != null
        && run.scheduler().isCopying(before.id())
        && ParsedDdl.of(statement).mayReorderKey(before);
  }

  private void redefined(StreamLock.Held held, Collection<TableId> changed) {
    run.windows().redefined(held, changed);
    run.tables().invalidate(changed);
    run.scheduler().retryNow(changed);
  }

  private @Nullable String databaseCollation(Statement.TableDdl ddl, Position txn)
      throws InterruptedException {
    return ddl.kind() == Statement.TableDdl.Kind.CREATE
            || ddl.kind() == Statement.TableDdl.Kind.ALTER
        ? collations.forStatement(ddl.tables().get(0).database(), txn)
        : null;
  }
}

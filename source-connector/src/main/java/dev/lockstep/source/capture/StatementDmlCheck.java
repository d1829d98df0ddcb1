package dev.lockstep.source.capture;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.ddl.DmlTargets;
import dev.lockstep.common.ddl.LoggedStatement;
import dev.lockstep.common.ddl.Statement;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.table.TableId;
import dev.lockstep.source.plan.SchemaCache;
import dev.lockstep.source.run.RunContext;
import dev.lockstep.source.server.ReplicableTables;
import dev.lockstep.source.server.SourceServer;
import dev.lockstep.source.server.StoredPrograms;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Refuses DML that was logged as a statement, unless it provably changes no captured table.
 *
 * <p>It can see only the server's current triggers, views and functions, and the statement may be
 * older than those. So it notes the server's position at each look-up. If the binlog then shows one
 * of them changing before that position, the judgement may be wrong, and all tables are
 * checksummed.
 */
final class StatementDmlCheck {
  private static final Logger LOG = LoggerFactory.getLogger(StatementDmlCheck.class);
  private static final int MAX_REMEMBERED = 10_000;

  private final RunContext run;

  /** Uncaptured tables that are known to have no trigger. */
  private final Set<TableId> plain = new HashSet<>();

  /** The tables whose triggers were looked up by {@link #judgedAt}. */
  private final Set<TableId> judged = new HashSet<>();

  private @Nullable StoredPrograms programs;
  private @Nullable Position judgedAt;

  StatementDmlCheck(RunContext run) {
    this.run = run;
  }

  /**
   * Refuses the statement, or returns the captured tables that it writes to. Those are set aside
   * already, and need a new copy before they come back.
   */
  List<TableId> require(
      LoggedStatement statement, Statement.DataChange change, Position txn, Selection selection)
      throws InterruptedException {
    boolean opensCaptured = statement.reaches(run.scope().databases());
    if (!opensCaptured
        && (statement.namesItsDatabases()
            || !change.mentions().mayTouch(run.scope()::matches, run.scope().databases()))) {
      return List.of();
    }
    DmlTargets targets = DmlTargets.of(statement, this::mayHaveColumn);
    String danger =
        targets == null
            ? "Lockstep cannot tell which tables it writes to"
            : danger(statement, change, targets, txn, selection);
    if (danger != null) {
      throw new Refusal(
          "Transaction %s changes rows by a statement, so the binlog lacks the rows: its session had binlog_format STATEMENT or MIXED. It may have changed a captured table, since %s. Keep binlog_format=ROW in that session. Then reset this connector's offsets, which copies every table again without dropping it on the targets."
              .formatted(txn, danger));
    }
    return requireNonNull(targets).written().stream().filter(run.scope()::matches).toList();
  }

  /** A table that the stream has seen created has no trigger until the stream shows one. */
  void note(Statement.TableDdl ddl, Position txn) {
    if ((ddl.kind() == Statement.TableDdl.Kind.DROP || !ddl.renames().isEmpty())
        && !Collections.disjoint(judged, ddl.tables())) {
      doubtJudgement(txn);
    }
    if (ddl.kind() == Statement.TableDdl.Kind.CREATE && !ddl.ifNotExists()) {
      remember(ddl.tables().get(0));
    } else if (ddl.kind() == Statement.TableDdl.Kind.DROP || !ddl.renames().isEmpty()) {
      ddl.tables().forEach(plain::remove);
      programs = ddl.renames().isEmpty() ? programs : null;
    }
  }

  /** The transaction may have created, changed or dropped a trigger, a view or a function. */
  void programsChanged(Position txn) {
    plain.clear();
    programs = null;
    doubtJudgement(txn);
  }

  private void doubtJudgement(Position txn) {
    if (judgedAt != null && judgedAt.contains(txn)) {
      LOG.warn(
          "Statement-format DML was passed over by triggers, views and functions as they are after"
              + " transaction {}, which changes one. Checksumming all tables.",
          txn);
      run.scheduler().checksumAll();
    }
    judgedAt = null;
    judged.clear();
  }

  private @Nullable String danger(
      LoggedStatement statement,
      Statement.DataChange change,
      DmlTargets targets,
      Position txn,
      Selection selection)
      throws InterruptedException {
    for (TableId table : targets.written()) {
      if (run.scope().matches(table) && (targets.created() || !isSetAside(table, selection))) {
        return "it writes to " + table;
      }
    }
    List<TableId> unknown =
        targets.written().stream()
            .filter(table -> !targets.created() && !plain.contains(table))
            .toList();
    if (programs == null || !unknown.isEmpty()) {
      Optional<String> reach =
          run.pool().ask(connection -> judge(connection, statement, unknown, txn));
      if (reach.isPresent()) {
        return reach.get();
      }
    }
    if (!statement.settings().usedTemporaryTable()) {
      targets.written().forEach(this::remember);
    }
    return requireNonNull(programs).functionIn(targets.calls(), change.mentions().names());
  }

  /** Asks the server how writing to these tables may have changed another; empty if it cannot. */
  private Optional<String> judge(
      Connection connection, LoggedStatement statement, List<TableId> written, Position txn)
      throws SQLException {
    if (programs == null) {
      programs = new StoredPrograms(connection);
    }
    for (TableId table : written) {
      String reach = programs.reachOf(connection, table, statement.settings());
      if (reach != null) {
        return Optional.of(reach);
      }
    }
    if (judgedAt != null && !judgedAt.contains(txn)) {
      judged.clear();
    }
    judged.addAll(written);
    judgedAt = new SourceServer(connection).head(txn);
    return Optional.empty();
  }

  /** A run reads its backlog before it knows any definition, so the server is asked too. */
  private boolean isSetAside(TableId table, Selection selection) throws InterruptedException {
    return run.tables().isSetAside(table)
        || run.pool()
            .ask(
                connection ->
                    ReplicableTables.read(new Catalog(connection), table)
                            .selected(selection)
                            .obstacle()
                        != null);
  }

  private void remember(TableId table) {
    if (plain.size() == MAX_REMEMBERED) {
      plain.clear();
    }
    plain.add(table);
  }

  private boolean mayHaveColumn(TableId table, String column) {
    SchemaCache.Entry known = run.tables().getIfCurrent(table);
    return known == null
        || known.layout().columns().stream()
            .anyMatch(
                each ->
                    each.name().equalsIgnoreCase(column)
                        || !US_ASCII.newEncoder().canEncode(each.name() + column));
  }
}

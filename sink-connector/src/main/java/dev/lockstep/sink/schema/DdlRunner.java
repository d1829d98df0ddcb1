package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.state.StateTables;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.DatabaseRename;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.diff.Definitions;
import dev.lockstep.sink.mysql.TargetConnections;
import dev.lockstep.sink.mysql.ddl.DdlReplay;
import dev.lockstep.sink.mysql.ddl.Encryption;
import dev.lockstep.sink.state.SinkState;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a statement exactly once, although it commits apart from the checkpoint. The intent is
 * stored first, with a witness: something that the statement changes. After a crash the witness
 * tells whether it ran.
 */
final class DdlRunner {
  private static final Logger LOG = LoggerFactory.getLogger(DdlRunner.class);

  private final TargetConnections target;
  private final Connection connection;
  private final Catalog catalog;
  private final SinkState state;
  private final DatabaseRename rename;
  private final Encryption encryption;

  /** A swap can leave every definition as it was, so one of these is renamed along with it. */
  private final List<TableId> markers;

  DdlRunner(TargetConnections target, SinkState state, DatabaseRename rename, Encryption encryption)
      throws SQLException {
    this.encryption = encryption;
    this.target = target;
    this.connection = target.connection();
    this.catalog = new Catalog(connection);
    this.state = state;
    this.rename = rename;
    StateTables names = target.tables();
    this.markers =
        Stream.of("tick", "tock")
            .map(name -> new TableId(names.database(), names.privateName(name)))
            .toList();
  }

  /** Whether an earlier attempt stored its intent to run this statement. */
  boolean wasBegun(Message.Ddl message) {
    Checkpoint.Intent intent = state.intent();
    return intent != null && intent.txn().equals(message.txn());
  }

  /**
   * A drop can run twice, so it needs no witness. The intent tells a restart why tables are gone.
   */
  void intendToDrop(Message.Ddl message) throws SQLException {
    state.intend(new Checkpoint.Intent(message.txn(), ""));
    state.commit();
  }

  /**
   * Returns whether the statement has taken effect. It has not if that cannot be told after a
   * crash, or if it fails and {@code mayFail}.
   */
  boolean runOnce(Message.Ddl message, TableDdl ddl, boolean mayFail) throws SQLException {
    String preDdlFingerprint = preDdlFingerprint(ddl);
    if (wasBegun(message)) {
      if (!preDdlFingerprint.equals(requireNonNull(state.intent()).preDdlFingerprint())) {
        return true;
      } else if (!ddl.repeatable() && ddl.renames().isEmpty() && ddl.exchangedWith() == null) {
        return false;
      }
    }
    try (Connection session = target.openForDdl()) {
      state.intend(new Checkpoint.Intent(message.txn(), preDdlFingerprint));
      state.commit();
      LOG.info("Running the {} of {} from transaction {}", ddl.kind(), ddl.tables(), message.txn());
      if (ddl.kind() == TableDdl.Kind.RENAME) {
        renameTables(session, ddl);
      } else {
        DdlReplay.run(session, message.statement(), ddl, rename, message.databaseCollation());
      }
      return true;
    } catch (SQLException | Refusal e) {
      if (Failures.isTransient(e)) {
        throw e;
      }
      state.intend(null);
      state.commit();
      if (!(e instanceof SQLException sql)) {
        throw e;
      } else if (encryption.isWaived(targets(ddl).get(0), sql)) {
        return false;
      }
      String what =
          "The %s of %s from transaction %s failed on the target: %s."
              .formatted(ddl.kind(), targets(ddl), message.txn(), Failures.describe(sql));
      if (!mayFail) {
        throw new Refusal(
            what
                + " All before it is applied. Remove the cause, or drop the table on the target to"
                + " have it copied again; then restart the task.");
      }
      LOG.warn("{}", what);
      return false;
    }
  }

  private void renameTables(Connection session, TableDdl ddl) throws SQLException {
    List<String> steps = new ArrayList<>();
    for (TableDdl.Rename step : ddl.renames()) {
      TableId to = rename.apply(step.to());
      new Catalog(session).createDatabaseIfMissing(to.database(), null);
      steps.add(rename.apply(step.from()) + " TO " + to);
    }
    int marker = marker(new Catalog(session));
    steps.add(markers.get(marker) + " TO " + markers.get(1 - marker));
    Queries.execute(session, "SET SESSION foreign_key_checks = 0");
    Queries.execute(session, "RENAME TABLE " + String.join(", ", steps));
  }

  private String preDdlFingerprint(TableDdl ddl) throws SQLException {
    StringBuilder seen = new StringBuilder();
    if (ddl.kind() == TableDdl.Kind.RENAME) {
      if (marker(catalog) == 0 && catalog.definition(markers.get(0)) == null) {
        state.commit();
        Queries.execute(connection, "CREATE TABLE " + markers.get(0) + " (id INT PRIMARY KEY)");
      }
      seen.append(marker(catalog));
    }
    for (TableId table : ddl.tables()) {
      TableDefinition definition = catalog.definition(rename.apply(table));
      // Witnesses are stored, and those of format 1 were taken without the encryption.
      seen.append(
              definition == null ? "absent" : Definitions.withoutEncryption(definition).create())
          .append('\n');
      if (definition != null && table.equals(ddl.exchangedWith())) {
        seen.append(new TableSql(definition).digest(connection, KeyRange.ALL, List.of()));
      }
    }
    return UUID.nameUUIDFromBytes(seen.toString().getBytes(StandardCharsets.UTF_8)).toString();
  }

  private int marker(Catalog seenBy) throws SQLException {
    return seenBy.definition(markers.get(1)) == null ? 0 : 1;
  }

  private List<TableId> targets(TableDdl ddl) {
    return ddl.tables().stream().map(rename::apply).toList();
  }
}

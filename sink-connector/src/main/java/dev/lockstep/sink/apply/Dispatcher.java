package dev.lockstep.sink.apply;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.sequence.Decision;
import dev.lockstep.common.sequence.TransactionSequencer;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.config.OnMismatch;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.inbox.Inbox;
import dev.lockstep.sink.metrics.SinkMetrics;
import dev.lockstep.sink.mysql.TargetConnections;
import dev.lockstep.sink.mysql.write.ChangeWriter;
import dev.lockstep.sink.mysql.write.RowWriter;
import dev.lockstep.sink.schema.AutoIncrements;
import dev.lockstep.sink.schema.DdlApplier;
import dev.lockstep.sink.schema.SchemaReconciler;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.sql.Connection;
import java.sql.SQLException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives each message that the gate lets through its effect. */
final class Dispatcher implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Dispatcher.class);

  private final SinkConfig config;
  private final Connection connection;
  private final SinkState ledger;
  private final TargetTables replicas;
  private final TransactionSequencer gate;
  private final SinkMetrics metrics;

  private final CopyWriterPool lanes;
  private final Batch batch;
  private final ChunkAssembler ranges;
  private final SchemaReconciler schemas;
  private final DdlApplier ddl;
  private final AutoIncrements autoIncrements;
  private final Verifier verifier;
  private final boolean repair;

  private long unitTime;

  Dispatcher(
      ApplyContext context,
      TargetConnections target,
      SinkState ledger,
      TransactionSequencer gate,
      SchemaReconciler schemas)
      throws SQLException {
    this.config = context.config();
    this.connection = target.connection();
    this.ledger = ledger;
    this.replicas = ledger.replicas();
    this.gate = gate;
    this.metrics = context.metrics();
    this.schemas = schemas;
    this.repair = config.onMismatch() == OnMismatch.REPAIR;
    DeadLetters rejections = new DeadLetters(context.deadLetters(), metrics);
    RowWriter rows = new RowWriter(connection, rejections);
    lanes = new CopyWriterPool(target, ledger, rejections, "lockstep-" + config.name() + "-lane");
    batch =
        new Batch(
            connection,
            ledger,
            new ChangeWriter(rows, replicas),
            lanes,
            rejections,
            context.inbox(),
            metrics);
    ranges = new ChunkAssembler(rows, batch, lanes, metrics);
    ddl = new DdlApplier(target, ledger, config.selection(), schemas, config.ddlApproval());
    autoIncrements = new AutoIncrements(connection, replicas);
    verifier =
        new Verifier(target, config.onMismatch(), metrics, "lockstep-" + config.name() + "-verify");
  }

  Batch batch() {
    return batch;
  }

  Verifier verifier() {
    return verifier;
  }

  void apply(Decision verdict, Inbox.Item item) throws SQLException, InterruptedException {
    if (verdict.abandons()) {
      abandon();
    }
    Message message = verdict.message();
    if (message instanceof Message.Change change) {
      change(change, item);
    } else if (message instanceof Message.Rows copied) {
      ranges.add(copied, item.origin());
    } else if (message instanceof Message.RangeEnd) {
      ranges.end();
    } else if (message instanceof Message.Heartbeat beat) {
      unitTime = beat.time();
      metrics.lastHeartbeat().set(System.currentTimeMillis());
      raiseAutoIncrements();
    } else if (message != null && concerns(message)) {
      if (message instanceof Message.Range start) {
        autoIncrements.note(start.view());
      } else if (message instanceof Message.Checksum checksum) {
        autoIncrements.note(checksum.view());
      }
      // This comes first, so that the counter is level once the table is called copied or verified.
      raiseAutoIncrements();
      if (message instanceof Message.Checksum) {
        noteDigests(false);
        batch.commitRows();
      } else if (!isForLanes(message)) {
        settle();
      }
      control(message, verdict.startsOver(), item.offset());
    }
    if (verdict.completes()) {
      batch.complete();
      ledger.appliedUpTo(unitTime);
    }
  }

  private void raiseAutoIncrements() throws SQLException, InterruptedException {
    if (autoIncrements.due()) {
      settle();
      autoIncrements.raise();
    }
  }

  void abandon() throws SQLException {
    batch.abandon();
    ranges.abandon();
    unitTime = 0;
  }

  /** Commits all that is whole, with the outcome of every checksum so far. */
  void settle() throws SQLException, InterruptedException {
    noteDigests(true);
    batch.commit();
  }

  /** Notes the digests that are ready, or waits for {@code all}. */
  void noteDigests(boolean all) throws SQLException, InterruptedException {
    Refusal mismatch = verifier.settle(all);
    if (mismatch != null) {
      abandon();
      batch.commit();
      throw mismatch;
    }
  }

  /** Views of other sinks' tables cost this one nothing, not even a commit. */
  private boolean concerns(Message message) {
    if (message instanceof Message.Range start) {
      TargetTable replica = replicas.of(start.view().table());
      return replica != null && (!replica.progress().whole() || verifier.busy());
    }
    return !(message instanceof Message.Checksum checksum)
        || replicas.of(checksum.view().table()) != null;
  }

  private boolean isForLanes(Message message) {
    return message instanceof Message.Range start
        && lanes.take(requireNonNull(replicas.of(start.view().table())));
  }

  private void control(Message message, boolean startsOver, long offset)
      throws SQLException, InterruptedException {
    Position here = requireNonNull(gate.position());
    if (message instanceof Message.Resume resume) {
      if (startsOver) {
        LOG.warn("The source has begun a new stream, so every table will be replaced in place");
        ledger.startOver("The source began a new stream.");
      }
      schemas.releaseUncaptured(resume.scope());
    } else if (message instanceof Message.Schemas tables) {
      schemas.apply(tables, offset, here, gate.serverUuid());
      batch.touch();
    } else if (message instanceof Message.Ddl statement) {
      ddl.apply(statement, here, gate.serverUuid());
      unitTime = statement.time();
      batch.touch();
    } else if (message instanceof Message.Range start) {
      Message.View view = start.view();
      TargetTable replica = requireNonNull(replicas.of(view.table()));
      if (replica.canUse(view)
          && replica.progress().wants(view.keys(), repair, replica.order(connection))) {
        ranges.begin(replica, view);
      }
    } else if (message instanceof Message.Checksum checksum) {
      TargetTable replica = requireNonNull(replicas.of(checksum.view().table()));
      if (replica.canUse(checksum.view()) && replica.progress().copied()) {
        verifier.begin(replica, checksum);
      }
    } else if (message instanceof Message.Stalled stalled) {
      TargetTable replica = replicas.of(stalled.table());
      if (replica != null) {
        LOG.warn("{}: {}", replica.target(), stalled.reason());
        replica.edit().remark(stalled.reason());
      }
    } else if (message instanceof Message.Recopy recopy
        && (recopy.connector() == null || recopy.connector().equals(config.name()))) {
      for (TableId table : recopy.tables()) {
        TargetTable replica = replicas.of(table);
        if (replica != null) {
          replica.edit().copyAgain("An operator asked for a new copy.");
          // Readers must see that before a lane writes ahead of the checkpoint.
          batch.touch();
        }
      }
    }
  }

  private void change(Message.Change change, Inbox.Item item)
      throws SQLException, InterruptedException {
    unitTime = change.time();
    TargetTable replica = replicas.of(change.table());
    if (replica == null) {
      if (ledger.catalogKnown() && config.selection().filter().matches(change.table())) {
        // The table came about unseen, as by DDL that was kept out of the binlog.
        ledger.forgetCatalog();
      }
      return;
    } else if (!replica.following()) {
      return;
    }
    Layout layout = replica.sql().layout();
    if (!change.fingerprint().equals(layout.fingerprint())) {
      misfit(replica);
      return;
    }
    Row before = change.before() == null ? null : change.before().row(layout);
    Row after = change.after() == null ? null : change.after().row(layout);
    long weight =
        item.weight()
            + (before == null ? 0 : before.weight())
            + (after == null ? 0 : after.weight());
    batch.add(new RowChange(replica, before, after, change.cascades(), item.origin()), weight / 2);
  }

  private void misfit(TargetTable replica) throws SQLException, InterruptedException {
    String what =
        "The source's rows no longer fit the columns of %s, as after DDL with sql_log_bin=0."
            .formatted(replica.target());
    if (!repair && replica.confirmed()) {
      abandon();
      batch.commit();
      throw new Refusal(
          what
              + " Set checksum.on.mismatch=repair, or drop the table on the target, to have it"
              + " copied again; then restart the task.");
    }
    LOG.warn("{} It will be copied again.", what);
    replicas.await(replica, what);
  }

  @Override
  public void close() {
    verifier.close();
    lanes.close();
  }
}

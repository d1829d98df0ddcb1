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
  private final SinkState state;
  private final TargetTables replicas;
  private final TransactionSequencer sequencer;
  private final SinkMetrics metrics;

  private final CopyWriterPool copyWriters;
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
      SinkState state,
      TransactionSequencer sequencer,
      SchemaReconciler schemas)
      throws SQLException {
    this.config = context.config();
    this.connection = target.connection();
    this.state = state;
    this.replicas = state.replicas();
    this.sequencer = sequencer;
    this.metrics = context.metrics();
    this.schemas = schemas;
    this.repair = config.onMismatch() == OnMismatch.REPAIR;
    DeadLetters rejections = new DeadLetters(context.deadLetters(), metrics);
    RowWriter rows = new RowWriter(connection, rejections);
    copyWriters =
        new CopyWriterPool(target, state, rejections, "lockstep-" + config.name() + "-lane");
    batch =
        new Batch(
            connection,
            state,
            new ChangeWriter(rows, replicas),
            copyWriters,
            rejections,
            context.inbox(),
            metrics);
    ranges = new ChunkAssembler(rows, batch, copyWriters, metrics);
    ddl = new DdlApplier(target, state, config.selection(), schemas, config.ddlApproval());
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

  void apply(Decision decision, Inbox.Item item) throws SQLException, InterruptedException {
    if (decision.abandons()) {
      abandon();
    }
    Message message = decision.message();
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
        autoIncrements.note(start.chunk());
      } else if (message instanceof Message.Checksum checksum) {
        autoIncrements.note(checksum.chunk());
      }
      // This comes first, so that the counter is level once the table is called copied or verified.
      raiseAutoIncrements();
      if (message instanceof Message.Checksum) {
        noteDigests(false);
        batch.commitRows();
      } else if (!isForLanes(message)) {
        settle();
      }
      control(message, decision.startsOver(), item.offset());
    }
    if (decision.completes()) {
      batch.complete();
      state.appliedUpTo(unitTime);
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
      TargetTable replica = replicas.of(start.chunk().table());
      return replica != null && (!replica.progress().whole() || verifier.busy());
    }
    return !(message instanceof Message.Checksum checksum)
        || replicas.of(checksum.chunk().table()) != null;
  }

  private boolean isForLanes(Message message) {
    return message instanceof Message.Range start
        && copyWriters.take(requireNonNull(replicas.of(start.chunk().table())));
  }

  private void control(Message message, boolean startsOver, long offset)
      throws SQLException, InterruptedException {
    Position here = requireNonNull(sequencer.position());
    if (message instanceof Message.Resume resume) {
      if (startsOver) {
        LOG.warn("The source has begun a new stream, so every table will be replaced in place");
        state.startOver("The source began a new stream.");
      }
      schemas.releaseUncaptured(resume.scope());
    } else if (message instanceof Message.Schemas tables) {
      schemas.apply(tables, offset, here, sequencer.serverUuid());
      batch.touch();
    } else if (message instanceof Message.Ddl statement) {
      ddl.apply(statement, here, sequencer.serverUuid());
      unitTime = statement.time();
      batch.touch();
    } else if (message instanceof Message.Range start) {
      Message.Chunk chunk = start.chunk();
      TargetTable replica = requireNonNull(replicas.of(chunk.table()));
      if (replica.canUse(chunk)
          && replica.progress().wants(chunk.keys(), repair, replica.order(connection))) {
        ranges.begin(replica, chunk);
      }
    } else if (message instanceof Message.Checksum checksum) {
      TargetTable replica = requireNonNull(replicas.of(checksum.chunk().table()));
      if (replica.canUse(checksum.chunk()) && replica.progress().copied()) {
        verifier.begin(replica, checksum);
      }
    } else if (message instanceof Message.Stalled stalled) {
      TargetTable replica = replicas.of(stalled.table());
      if (replica != null) {
        LOG.warn("{}: {}", replica.target(), stalled.reason());
        replica.editProgress().remark(stalled.reason());
      }
    } else if (message instanceof Message.Recopy recopy
        && (recopy.connector() == null || recopy.connector().equals(config.name()))) {
      for (TableId table : recopy.tables()) {
        TargetTable replica = replicas.of(table);
        if (replica != null) {
          replica.editProgress().copyAgain("An operator asked for a new copy.");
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
      if (state.catalogKnown() && config.selection().filter().matches(change.table())) {
        // The table came about unseen, as by DDL that was kept out of the binlog.
        state.forgetCatalog();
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
    long estimatedBytes =
        item.estimatedBytes()
            + (before == null ? 0 : before.estimatedBytes())
            + (after == null ? 0 : after.estimatedBytes());
    batch.add(
        new RowChange(replica, before, after, change.cascades(), item.origin()),
        estimatedBytes / 2);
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
    replicas.markAwaitingSchema(replica, what);
  }

  @Override
  public void close() {
    verifier.close();
    copyWriters.close();
  }
}

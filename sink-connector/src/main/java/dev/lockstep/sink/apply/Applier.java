package dev.lockstep.sink.apply;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.sequence.CannotResume;
import dev.lockstep.common.sequence.Decision;
import dev.lockstep.common.sequence.SequencerState;
import dev.lockstep.common.sequence.TransactionSequencer;
import dev.lockstep.common.stream.Envelope;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.wire.NewerFormat;
import dev.lockstep.sink.config.OnMismatch;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.config.StopPoint;
import dev.lockstep.sink.inbox.Inbox;
import dev.lockstep.sink.mysql.TargetConnections;
import dev.lockstep.sink.schema.DeferredIndexes;
import dev.lockstep.sink.state.Force;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.TargetTable;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes records from the checkpoint on, until something fails or reading must go back. */
public final class Applier implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Applier.class);
  private static final long IDLE_MILLIS = 100;
  private static final long DIGEST_POLL_MILLIS = 10;
  private static final long CHORES_MILLIS = 100;

  /** Chores begin with a commit, for which all lanes must run empty. */
  private static final long COPYING_CHORES_MILLIS = 1_000;

  /** How long half a transaction may hold locks on the target with no more of it coming. */
  private static final long HALF_OPEN_MILLIS = 10_000;

  private final ApplyContext context;
  private final SinkConfig config;
  private final Inbox inbox;
  private final TargetConnections target;
  private final SinkState state;
  private final TransactionSequencer sequencer;
  private final Dispatcher dispatcher;
  private final Batch batch;
  private final StopPoint stop;
  private final DroppedRecords dropped;
  private final long endAtStart;
  private final Runnable onProgress;
  private long next;
  private long lastApplied;
  private long lastChores;
  private long holeSince;
  private boolean withoutTables;

  public Applier(
      ApplyContext context,
      TargetConnections target,
      Startup.Ready ready,
      TransactionSequencer sequencer,
      Runnable onProgress)
      throws SQLException {
    this.context = context;
    this.config = context.config();
    this.inbox = context.inbox();
    this.target = target;
    this.state = ready.state();
    this.sequencer = sequencer;
    this.dispatcher = new Dispatcher(context, target, state, sequencer, ready.schemas());
    this.batch = dispatcher.batch();
    this.stop = config.stopPoint();
    this.dropped = new DroppedRecords(DroppedRecords.arePossible(config));
    this.endAtStart = ready.topicEnd();
    this.onProgress = onProgress;
    this.next = state.stored().offset();
  }

  /** Returns when the topic must be read again from the checkpoint, with whom to prefer then. */
  public TransactionSequencer.@Nullable Preference run()
      throws SQLException, IOException, InterruptedException {
    inbox.committed(next);
    context.metrics().appliedUpTo().set(state.stored().sourceTime());
    inbox.seek(next);
    long started = next;
    while (true) {
      List<Inbox.Item> items =
          inbox.take(dispatcher.verifier().busy() ? DIGEST_POLL_MILLIS : IDLE_MILLIS);
      for (int i = 0; i < items.size(); i++) {
        target.alive();
        Inbox.Item item = items.get(i);
        if (item.offset() < next) {
          requireTopic();
          return null;
        }
        Decision decision = judge(item);
        if (decision.rewind() != null) {
          dropOpenUnit();
          return decision.rewind();
        }
        apply(decision, item);
      }
      target.alive();
      dispatcher.noteDigests(false);
      if (inbox.isEmpty()) {
        batch.commitRows();
      }
      if (state.stored().offset() > started || (items.isEmpty() && next >= endAtStart)) {
        onProgress.run();
      }
      long pause = batch.copying() ? COPYING_CHORES_MILLIS : CHORES_MILLIS;
      if (System.currentTimeMillis() - lastChores >= pause && !chores(items.isEmpty())) {
        return null;
      }
    }
  }

  private Decision judge(Inbox.Item item) throws SQLException, IOException, InterruptedException {
    Decision decision;
    dropped.read(next, item.offset());
    try {
      if (item.defect() instanceof NewerFormat newer) {
        throw newer.refusal("The record at offset " + item.offset());
      } else if (item.envelope() == null) {
        throw new CannotResume(
            "The record at offset %d is not one that this sink can read: %s. Use the source's converter, and let nothing else write to the topic."
                .formatted(item.offset(), requireNonNull(item.defect()).getMessage()),
            CannotResume.TOPIC_END);
      }
      decision = accept(item.envelope(), item.offset());
    } catch (Refusal refusal) {
      dropOpenUnit();
      requireTopic();
      throw refusal;
    }
    if (sequencer.hole() == null) {
      holeSince = 0;
    } else if (holeSince == 0) {
      holeSince = System.currentTimeMillis();
      requireTopic();
    }
    if (stop.reached(item.offset(), decision, sequencer.position())) {
      arrive();
    }
    return decision;
  }

  /** Asks the gate. A gap that opens after skipped offsets is Connect's doing, not Kafka's. */
  private Decision accept(Envelope envelope, long offset) {
    if (sequencer.position() == null && dropped.precede(envelope)) {
      throw dropped.refusal();
    }
    Decision decision;
    try {
      decision = sequencer.accept(envelope, offset);
    } catch (CannotResume gap) {
      throw dropped.suspected() ? dropped.refusal() : gap;
    }
    if (sequencer.hole() != null && holeSince == 0 && dropped.suspected()) {
      throw dropped.refusal();
    }
    dropped.judged(decision);
    return decision;
  }

  private void apply(Decision decision, Inbox.Item item) throws SQLException, InterruptedException {
    dispatcher.apply(decision, item);
    // A checkpoint inside a pack reads it again, and the gate passes over what it has seen.
    next = item.last() ? item.offset() + 1 : item.offset();
    if (decision.message() != null) {
      lastApplied = System.currentTimeMillis();
    }
    SequencerState resting = sequencer.checkpointableState();
    if (resting != null && !dropped.suspected()) {
      state.advance(next, resting);
    }
    if (batch.due()) {
      batch.commit();
    }
    if (decision.message() instanceof Message.RangeEnd && !batch.copying()) {
      // A lane builds its own. Changes to a table without a key would scan it until then.
      buildIndexes();
    }
  }

  private void buildIndexes() throws SQLException, InterruptedException {
    for (TargetTable replica : state.replicas().all()) {
      if (replica.unindexed() && replica.progress().copied() && !batch.streaming()) {
        dispatcher.settle();
        DeferredIndexes.build(target.connection(), replica);
        batch.commit();
      }
    }
  }

  /** Returns false if reading must go back to the checkpoint. */
  private boolean chores(boolean idle) throws SQLException, IOException, InterruptedException {
    long now = System.currentTimeMillis();
    lastChores = now;
    batch.commit();
    if (holeSince != 0 && now - holeSince > config.gapWaitMillis()) {
      dropOpenUnit();
      if (dropped.suspected()) {
        throw dropped.refusal();
      }
      throw new CannotResume(
          "The stream has a gap after position %s: %s, and no restart of the source has covered it. If the source task is down, restart it and then this task."
              .formatted(sequencer.position(), sequencer.hole()),
          CannotResume.TOPIC_END);
    }
    if (batch.streaming() && inbox.isEmpty() && idle && now - lastApplied > HALF_OPEN_MILLIS) {
      LOG.warn("Rolling back half a transaction, of which no more is coming for now");
      sequencer.abandoned();
      dispatcher.abandon();
    }
    if (idle && !context.topic().looksIntact(state.stored(), next)) {
      requireTopic();
      return false;
    }
    if (config.force()
        && state.force() == Force.ARMED
        && state.catalogKnown()
        && state.stored().offset() >= endAtStart
        && !batch.streaming()) {
      // The sink has resumed without it, so it must not act on some later refusal.
      state.spendForce();
      batch.touch();
      batch.commit();
    }
    buildIndexes();
    if (sequencer.position() != null) {
      context.requester().offer(state, config.onMismatch() == OnMismatch.REPAIR, next);
    }
    context.metrics().count(state.replicas().all());
    warnIfWithoutTables();
    return true;
  }

  private void warnIfWithoutTables() {
    boolean none =
        state.catalogKnown() && state.replicas().all().stream().allMatch(TargetTable::released);
    if (none && !withoutTables) {
      LOG.warn(
          "This sink replicates no table. Check table.include.list and table.exclude.list on the"
              + " sink and the source, and the source's database.include.list. Table patterns must"
              + " match all of db.table, by the source's names.");
    }
    withoutTables = none;
  }

  private void requireTopic() throws SQLException, IOException, InterruptedException {
    batch.commit();
    context.topic().require(state.stored(), next);
  }

  private void dropOpenUnit() throws SQLException, InterruptedException {
    dispatcher.abandon();
    dispatcher.settle();
  }

  /** Commits all before the stop point, says so, and stays there. */
  private void arrive() throws SQLException, InterruptedException {
    dropOpenUnit();
    inbox.halt();
    buildIndexes();
    long uncopied =
        state.replicas().all().stream()
            .filter(replica -> !replica.released() && !replica.progress().copied())
            .count();
    if (!state.catalogKnown() || uncopied > 0) {
      throw new Refusal(
          "The sink has come to its stop before %s, but the topic holds no whole copy of its tables before that point. Choose a later stop, or restore an earlier backup of a target and let it go on."
              .formatted(stop));
    }
    state.note("Arrived: stopped before " + stop);
    state.commit();
    LOG.info(
        "Arrived: stopped before {}, at position {}", stop, state.stored().sequencer().position());
    context.metrics().arrived().set(1);
    while (true) {
      target.alive();
      Thread.sleep(1000);
    }
  }

  @Override
  public void close() {
    dispatcher.close();
  }
}

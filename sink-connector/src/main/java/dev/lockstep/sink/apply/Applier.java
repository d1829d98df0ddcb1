package dev.lockstep.sink.apply;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.sequence.CannotResume;
import dev.lockstep.common.sequence.Decision;
import dev.lockstep.common.sequence.SequencerState;
import dev.lockstep.common.sequence.TransactionSequencer;
import dev.lockstep.common.state.TableState;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.Wait;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.config.StopPoint;
import dev.lockstep.sink.destination.Destination;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.inbox.Inbox;
import dev.lockstep.sink.metrics.SinkMetrics;
import dev.lockstep.sink.schema.SchemaPipeline;
import dev.lockstep.sink.schema.VirtualColumns;
import dev.lockstep.sink.state.Force;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.TargetTable;
import java.io.IOException;
import java.time.InstantSource;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One attempt's loop over the records: it decides when to commit, when to read again and when to
 * stop.
 */
final class Applier {
  private static final Logger LOG = LoggerFactory.getLogger(Applier.class);
  private static final long IDLE_MILLIS = 100;
  private static final long DIGEST_POLL_MILLIS = 10;
  private static final long HOUSEKEEPING_MILLIS = 100;

  /** Longer during a copy: housekeeping commits, and a commit waits for every copy connection. */
  private static final long COPYING_HOUSEKEEPING_MILLIS = 1_000;

  /** How long a partly written unit may hold locks on the target while no more of it arrives. */
  private static final long HALF_OPEN_MILLIS = 10_000;

  private static final long TRIGGER_CHECK_MILLIS = 1_000;

  private final SchemaPipeline schemas;
  private final SinkConfig config;
  private final Inbox inbox;
  private final SinkMetrics metrics;
  private final InstantSource clock;
  private final TopicCheck topic;
  private final RequestPlanner requests;
  private final Destination destination;
  private final TargetSchema schema;
  private final SinkState state;
  private final TransactionSequencer sequencer;
  private final GapDetector gaps;
  private final Batch batch;
  private final Dispatcher dispatcher;
  private final StopPoint stop;
  private final StopSearch stopSearch;
  private final Delay delay;
  private final WholeCopies copies;
  private final IndexBuilds indexes;
  private final long offsetAtStart;
  private final long endAtStart;
  private final long virtualDroppedUntil;
  private long next;
  private long lastApplied;
  private long lastHousekeeping;
  private long lastTriggerCheck;
  private boolean progressed;
  private boolean withoutTables;
  private boolean stopped;
  private TransactionSequencer.@Nullable Preference rewind;

  Applier(
      ApplyContext context,
      Destination destination,
      Startup.Ready ready,
      RequestPlanner requests,
      StopSearch stopSearch,
      WholeCopies copies,
      TransactionSequencer.@Nullable Preference preference,
      long virtualDroppedUntil) {
    this.virtualDroppedUntil = virtualDroppedUntil;
    this.destination = destination;
    this.config = context.config();
    this.inbox = context.inbox();
    this.metrics = context.metrics();
    this.clock = context.clock();
    this.topic = new TopicCheck(context.topic(), config.topic());
    this.requests = requests;
    this.schema = destination.schema();
    this.state = ready.state();
    this.sequencer = new TransactionSequencer(state.committed().sequencer(), preference);
    this.gaps = new GapDetector(sequencer, config, clock);
    this.batch = ready.batch();
    this.schemas = ready.schemas();
    this.dispatcher =
        new Dispatcher(context, destination, state, sequencer, batch, ready.schemas());
    this.stop = config.stopPoint();
    this.stopSearch = stopSearch;
    this.copies = copies;
    this.delay = new Delay(config.delayMillis(), clock);
    this.indexes = new IndexBuilds(schema, state.tables(), batch);
    this.offsetAtStart = state.committed().offset();
    this.endAtStart = ready.topicEnd();
    this.next = offsetAtStart;
  }

  /**
   * Applies the items, which may be none. Returns false if the topic must be read again from the
   * checkpoint.
   */
  boolean step(List<Inbox.Item> taken) throws IOException, InterruptedException {
    if (stopped) {
      return true;
    }
    List<Inbox.Item> items = taken;
    if (delay.holding() && delay.millisLeft() == 0) {
      Delay.Held due = delay.release();
      apply(due.decision(), due.item());
      items = due.following();
    }
    for (int place = 0; place < items.size(); place++) {
      Inbox.Item item = items.get(place);
      if (item.offset() < next) {
        requireTopic();
        return false;
      }
      reserveHeap(item);
      Decision decision = decide(item);
      if (stop.reached(item.offset(), item.writtenAt(), decision, sequencer.position())) {
        return stopAtStopPoint();
      }
      stopSearch.watch(item);
      if (decision.rewind() != null) {
        dropOpenUnit();
        rewind = decision.rewind();
        return false;
      } else if (delay.holds(decision, items, place)) {
        // Nothing may stay locked or reserved for as long as the delay.
        dispatcher.abandon();
        inbox.heap().release();
        state.appliedUpTo(delay.passedTime());
        break;
      }
      apply(decision, item);
      if (!(item.envelope() != null
              && item.envelope().message() instanceof Message.Fragment fragment)
          || fragment.last()) {
        inbox.heap().release();
      }
    }
    dispatcher.noteDigests();
    boolean gathers = batch.gatheringMillis() > 0;
    if (!gathers && (inbox.isEmpty() || delay.holding())) {
      batch.commitIfRowsWait();
    }
    progressed =
        state.committed().offset() > offsetAtStart
            || delay.holding()
            || (items.isEmpty() && next >= endAtStart);
    long pause = batch.copying() ? COPYING_HOUSEKEEPING_MILLIS : HOUSEKEEPING_MILLIS;
    return gathers
        || clock.millis() - lastHousekeeping < pause
        || housekeeping(items.isEmpty() && !delay.holding());
  }

  /** Whether the next step takes no items, since earlier ones wait for their time. */
  boolean delays() {
    return delay.holding();
  }

  /** At the first fragment of a large row, waits until the worker has heap for the whole row. */
  private void reserveHeap(Inbox.Item item) throws InterruptedException {
    if (item.envelope() != null
        && item.envelope().message() instanceof Message.Fragment fragment
        && fragment.index() == 0) {
      Wait wait =
          new Wait(
              "heap for a large row, which another sink of this worker holds", clock.instant());
      try {
        while (!inbox.heap().reserveFor(fragment.rowBytes())) {
          metrics.waits().waiting(this, wait);
          destination.keepAlive();
        }
      } finally {
        metrics.waits().ended(this);
      }
    }
  }

  /** The offset of the next record to apply. */
  long next() {
    return next;
  }

  /** How long the next step may wait for records. */
  long maxWaitMillis() {
    long usual = dispatcher.awaitsDigests() ? DIGEST_POLL_MILLIS : IDLE_MILLIS;
    if (delay.holding()) {
      return Math.min(usual, delay.millisLeft());
    }
    return batch.gathering() ? Math.min(usual, Math.max(1, batch.gatheringMillis())) : usual;
  }

  /** Whether the checkpoint has moved in this attempt, or there was nothing to apply. */
  boolean progressed() {
    return progressed;
  }

  /** The run whose records the sequencer must prefer when the topic is read again, if any. */
  TransactionSequencer.@Nullable Preference rewind() {
    return rewind;
  }

  private Decision decide(Inbox.Item item) throws IOException, InterruptedException {
    boolean inGap = gaps.inGap();
    Decision decision;
    try {
      decision = gaps.accept(item, next);
    } catch (Refusal refusal) {
      dropOpenUnit();
      // A topic that was trimmed or deleted is the better explanation.
      requireTopic();
      if (refusal instanceof CannotResume cannot && cannot.fault() == CannotResume.Fault.DIVERGED) {
        withdrawProofs(
            Message.Notice.Loss.EVIDENT,
            "The source lacks transactions that the target has applied. The sink's task says how"
                + " to go on.");
        batch.commitIfChanged();
      }
      throw refusal;
    }
    if (!inGap && gaps.inGap()) {
      requireTopic();
    }
    return decision;
  }

  /** Any table may hold what the source has lost. Only a clean pass verifies it again. */
  private void withdrawProofs(Message.Notice.Loss loss, String why) {
    for (TargetTable table : state.tables().all()) {
      if (table.takesChanges() && loss == Message.Notice.Loss.EVIDENT) {
        table.editProgress().markDiverged(why);
        table.editProgress().proof().owePass();
      } else if (table.takesChanges() && table.progress().copied()) {
        table.editProgress().withdrawProof(why);
      }
    }
  }

  private void apply(Decision decision, Inbox.Item item) throws InterruptedException {
    if (!copies.ignores(decision.message(), item.offset())) {
      dispatcher.apply(decision, item);
      copies.note(state, decision.message(), item);
    }
    if (item.envelope() != null
        && item.envelope().message() instanceof Message.Notice notice
        && notice.loss() != null) {
      withdrawProofs(notice.loss(), notice.text());
    } else if (decision.message() instanceof Message.Resume resume
        && !resume.serverUuid().equals(state.current().sequencer().serverUuid())) {
      // Equal GTIDs do not prove equal rows: the old server may have issued some of them twice.
      withdrawProofs(
          Message.Notice.Loss.POSSIBLE,
          "The source is another server now. The next checksum pass compares the table with it.");
    }
    // A checkpoint inside a pack keeps the pack's offset. After a restart, the sequencer skips the
    // messages of that pack that it has already seen.
    next = item.last() ? item.offset() + 1 : item.offset();
    if (decision.message() != null || inbox.heap().holds()) {
      lastApplied = clock.millis();
    }
    SequencerState checkpointable = gaps.checkpointableState();
    if (checkpointable != null) {
      state.advance(next, checkpointable);
    }
    if (batch.due()) {
      batch.commitIfChanged();
    }
  }

  private void restoreVirtualColumns() throws InterruptedException {
    for (TargetTable table : state.tables().all()) {
      if (table.departures().virtualDropped()
          && (table.progress().copied() || !table.takesChanges())
          && !batch.streaming()) {
        dispatcher.flush();
        VirtualColumns.restore(schema, table);
        batch.commitIfChanged();
      }
    }
  }

  /** Returns false if the topic must be read again from the checkpoint. */
  private boolean housekeeping(boolean idle) throws IOException, InterruptedException {
    lastHousekeeping = clock.millis();
    destination.keepAlive();
    WholeCopies.noteEnd(state);
    batch.commitIfChanged();
    metrics.wholeCopy().taken(state.committed().wholeCopy());
    if (!batch.streaming() && lastHousekeeping - lastTriggerCheck >= TRIGGER_CHECK_MILLIS) {
      lastTriggerCheck = lastHousekeeping;
      schemas.inspector().checkOtherWriters();
      if (delay.holding()) {
        // The check may have opened a snapshot, and no commit ends it during the delay.
        destination.rollback();
      }
    }
    Refusal gap = delay.holding() ? null : gaps.overdue();
    if (gap != null) {
      dropOpenUnit();
      throw gap;
    }
    if (batch.streaming()
        && inbox.isEmpty()
        && idle
        && lastHousekeeping - lastApplied > HALF_OPEN_MILLIS) {
      LOG.warn("Rolling back half a transaction, of which no more is coming for now");
      sequencer.abandoned();
      dispatcher.abandon();
    }
    if (idle && lastHousekeeping - lastApplied > HALF_OPEN_MILLIS) {
      inbox.heap().release();
    }
    if (idle && !topic.looksIntact(state.committed(), next)) {
      requireTopic();
      return false;
    }
    if (config.force()
        && state.force() == Force.ARMED
        && state.catalogKnown()
        && state.committed().offset() >= endAtStart
        && !batch.streaming()) {
      // The sink has resumed without force, so force must not act on some later refusal.
      state.spendForce();
      batch.commit();
    }
    indexes.advance();
    if (!batch.streaming()) {
      schemas.inspector().inspectSome();
    }
    if (state.committed().offset() > virtualDroppedUntil) {
      restoreVirtualColumns();
    }
    if (sequencer.position() != null) {
      requests.offer(state, next);
    }
    metrics.count(state.tables().all());
    warnIfWithoutTables();
    return true;
  }

  private void warnIfWithoutTables() {
    boolean none =
        state.catalogKnown() && state.tables().all().stream().noneMatch(TargetTable::replicated);
    if (none && !withoutTables) {
      LOG.warn(
          "This sink replicates no table. Check table.include.list and table.exclude.list on the"
              + " sink and the source, and the source's database.include.list. Table patterns must"
              + " match all of db.table, by the source's names.");
    }
    withoutTables = none;
  }

  private void requireTopic() throws IOException, InterruptedException {
    batch.commitIfChanged();
    topic.require(state.committed(), next);
  }

  private void dropOpenUnit() throws InterruptedException {
    dispatcher.abandon();
    dispatcher.flush();
  }

  /**
   * Commits everything before the stop point, reports the arrival and takes no more records.
   * Returns false if the topic must be read again instead.
   */
  private boolean stopAtStopPoint() throws IOException, InterruptedException {
    dropOpenUnit();
    inbox.halt();
    indexes.finishAll();
    restoreVirtualColumns();
    for (TargetTable table : state.tables().all()) {
      if (table.replicated() && table.progress().saveFailure() != null) {
        throw new Refusal(
            "The sink has come to its stop before %s, but %s does not have the source's rows of that point, and the sink cannot go back for them. Build a new target for that point, or remove the stop.before setting and see to the table. %s"
                .formatted(stop, table.target(), table.reason()));
      }
    }
    if (!state.catalogKnown()
        || state.tables().all().stream()
            .anyMatch(
                table -> table.replicated() && table.progress().state() == TableState.COPYING)) {
      if (copies.fallBack(state, topic.require(state.committed(), next).start())) {
        LOG.info("The stop lies within a recopy. Reading again from the whole copy before it.");
        batch.commit();
        return false;
      }
      throw new Refusal(
          "The sink has come to its stop before %s, but the topic holds no whole copy of its tables before that point. The topic goes back only as far as its last whole copy. Choose a later stop, or restore an earlier backup of a target and let it go on."
              .formatted(stop));
    }
    state.note("Arrived: stopped before " + stop);
    batch.commit();
    LOG.info(
        "Arrived: stopped before {}, at position {}",
        stop,
        state.committed().sequencer().position());
    metrics.arrived().set(1);
    stopped = true;
    return true;
  }
}

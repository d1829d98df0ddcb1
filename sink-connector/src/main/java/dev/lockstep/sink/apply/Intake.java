package dev.lockstep.sink.apply;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.sequence.CannotResume;
import dev.lockstep.common.sequence.Decision;
import dev.lockstep.common.sequence.SequencerState;
import dev.lockstep.common.sequence.StreamReader;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.TopicExtent;
import dev.lockstep.common.stream.Wait;
import dev.lockstep.sink.destination.Destination;
import dev.lockstep.sink.inbox.DroppedRecords;
import dev.lockstep.sink.inbox.HeapBudget;
import dev.lockstep.sink.inbox.Inbox;
import dev.lockstep.sink.state.SinkState;
import java.io.IOException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes one attempt's records through the {@link StreamReader}, with heap for each large row, and
 * moves the checkpoint past those that are applied. Before it throws because records are missing,
 * it commits the units that are whole.
 */
final class Intake {
  private static final Logger LOG = LoggerFactory.getLogger(Intake.class);

  /** How long a partly written unit may hold locks on the target while no more of it arrives. */
  private static final long HALF_OPEN_MILLIS = 10_000;

  private final ApplyContext context;
  private final Destination destination;
  private final SinkState state;
  private final Batch batch;
  private final Dispatcher dispatcher;
  private final StreamReader reader;
  private final DroppedRecords dropped;
  private final HeapBudget.Share heap;
  private long next;
  private long lastApplied;

  Intake(ApplyContext context, Startup.Ready ready, StreamReader reader, Dispatcher dispatcher) {
    this.context = context;
    this.destination = ready.destination();
    this.state = ready.state();
    this.batch = ready.batch();
    this.dispatcher = dispatcher;
    this.reader = reader;
    this.dropped = new DroppedRecords(DroppedRecords.arePossible(context.config()));
    this.heap = context.inbox().heap();
    this.next = state.committed().offset();
  }

  /** The offset of the next record to apply. */
  long next() {
    return next;
  }

  /** Whether the consumer has gone back by itself, so that the attempt must seek again. */
  boolean wentBackTo(Inbox.Item item) throws IOException, InterruptedException {
    if (item.offset() >= next) {
      return false;
    }
    requireTopic();
    return true;
  }

  /** If the decision is to rewind, the open unit has been dropped. */
  Decision decide(Inbox.Item item) throws IOException, InterruptedException {
    if (item.message() instanceof Message.Fragment fragment && fragment.index() == 0) {
      reserveHeap(fragment);
    }
    boolean wasInGap = reader.inGap();
    Decision decision;
    try {
      decision = dropped.accept(reader, item, next);
    } catch (Refusal refusal) {
      dispatcher.dropOpenUnit();
      // A topic that was trimmed or deleted is the better explanation.
      requireTopic();
      if (refusal instanceof CannotResume cannot && cannot.fault() == CannotResume.Fault.DIVERGED) {
        dispatcher.withdrawProofs(
            Message.Notice.Loss.EVIDENT,
            "The source lacks transactions that the target has applied. The sink's task says how"
                + " to go on.");
        batch.commitIfChanged();
      }
      throw refusal;
    }
    if (!wasInGap && reader.inGap()) {
      requireTopic();
    } else if (decision.rewinds()) {
      dispatcher.dropOpenUnit();
    }
    return decision;
  }

  /** Waits until the worker has heap for the whole row that this fragment begins. */
  private void reserveHeap(Message.Fragment first) throws InterruptedException {
    Wait wait =
        new Wait(
            "heap for a large row, which another sink of this worker holds",
            context.clock().instant());
    try {
      while (!heap.reserveFor(first.rowBytes())) {
        context.metrics().waits().waiting(this, wait);
        destination.keepAlive();
      }
    } finally {
      context.metrics().waits().ended(this);
    }
  }

  /** Moves past an item that has been applied, and commits if the batch is full. */
  void advancePast(Inbox.Item item, Decision decision) throws InterruptedException {
    // A checkpoint inside a pack keeps the pack's offset. After a restart, the sequencer skips the
    // messages of that pack that it has already seen.
    next = item.last() ? item.offset() + 1 : item.offset();
    if (decision.message() != null || heap.holds()) {
      lastApplied = context.clock().millis();
    }
    SequencerState checkpointable = dropped.suspected() ? null : reader.checkpointableState();
    if (checkpointable != null) {
      state.advance(next, checkpointable);
    }
    if (batch.due()) {
      batch.commitIfChanged();
    }
    if (!(item.message() instanceof Message.Fragment fragment) || fragment.last()) {
      heap.free();
    }
  }

  /** Throws if a gap has lasted longer than {@code gap.wait.ms}. */
  void requireNoLastingGap() throws InterruptedException {
    try {
      reader.requireNoLastingGap();
    } catch (CannotResume gap) {
      dispatcher.dropOpenUnit();
      throw dropped.explain(gap);
    }
  }

  /**
   * Gives up the locks and heap of a unit whose rest does not come, and looks whether the silence
   * is that of a lost topic. Returns false if the topic must be read again from the checkpoint.
   */
  boolean idle() throws IOException, InterruptedException {
    if (context.clock().millis() - lastApplied > HALF_OPEN_MILLIS) {
      if (batch.streaming() && context.inbox().isEmpty()) {
        LOG.warn("Rolling back half a transaction, of which no more is coming for now");
        reader.abandoned();
        dispatcher.abandon();
      }
      heap.free();
    }
    // This extent may be some seconds old, so only the broker's own answer is refused.
    TopicExtent seen = context.topic().takeLastSeen();
    if (seen == null
        || (seen.topicId().equals(state.committed().topicId()) && seen.start() <= next)) {
      return true;
    }
    requireTopic();
    return false;
  }

  /** Commits, and returns the topic's extent, or throws unless reading can go on. */
  TopicExtent requireTopic() throws IOException, InterruptedException {
    batch.commitIfChanged();
    return state.committed().requireIn(context.config().topic(), context.topic().extent(), next);
  }
}

package dev.lockstep.sink.apply;

import dev.lockstep.common.sequence.Decision;
import dev.lockstep.common.sequence.StreamReader;
import dev.lockstep.sink.inbox.Inbox;
import java.io.IOException;
import java.util.List;

/**
 * One attempt's loop over the records. Each goes through the {@link Intake}, past the {@link
 * StopGate} and the {@link DelayGate}, to the {@link Dispatcher}.
 */
final class Applier {
  private static final long IDLE_MILLIS = 100;
  private static final long DIGEST_POLL_MILLIS = 10;

  /** What the attempts of one task hand on to each other. */
  record Lasting(
      StreamReader reader,
      RequestPlanner requests,
      StopSearch stopSearch,
      WholeCopies copies,
      LinkMeter link) {}

  private final Inbox inbox;
  private final Startup.Ready ready;
  private final Batch batch;
  private final RequestPlanner requests;
  private final LinkMeter link;
  private final Dispatcher dispatcher;
  private final Intake intake;
  private final StopGate stop;
  private final DelayGate delay;
  private final Housekeeping housekeeping;
  private final long offsetAtStart;
  private boolean progressed;

  Applier(ApplyContext context, Startup.Ready ready, Lasting lasting, long virtualDroppedUntil) {
    lasting.reader().restartAt(ready.state().committed().sequencer());
    this.inbox = context.inbox();
    this.ready = ready;
    this.batch = ready.batch();
    this.requests = lasting.requests();
    this.link = lasting.link();
    this.dispatcher = new Dispatcher(context, ready, lasting);
    this.intake = new Intake(context, ready, lasting.reader(), dispatcher);
    this.stop = new StopGate(context, lasting.stopSearch(), lasting.copies(), lasting.reader());
    this.delay = new DelayGate(context.config().delayMillis(), context.clock());
    this.housekeeping = new Housekeeping(context, ready, dispatcher, virtualDroppedUntil);
    this.offsetAtStart = intake.next();
  }

  /**
   * Applies the items, which may be none. Returns false if the topic must be read again from the
   * checkpoint.
   */
  boolean step(List<Inbox.Item> taken) throws IOException, InterruptedException {
    if (stop.arrived()) {
      return true;
    }
    List<Inbox.Item> items = taken;
    DelayGate.Held due = delay.takeIfDue();
    if (due != null) {
      apply(due.item(), due.decision());
      items = due.following();
    }
    for (int place = 0; place < items.size(); place++) {
      Inbox.Item item = items.get(place);
      if (intake.wentBackTo(item)) {
        return false;
      }
      Decision decision = intake.decide(item);
      if (stop.stopsAt(item, decision)) {
        return arrive();
      } else if (decision.rewinds()) {
        return false;
      } else if (delay.holds(decision, items, place)) {
        rest(decision);
        break;
      }
      apply(item, decision);
    }
    return endStep(items.isEmpty());
  }

  private void apply(Inbox.Item item, Decision decision) throws InterruptedException {
    dispatcher.apply(decision, item);
    intake.advancePast(item, decision);
  }

  private boolean arrive() throws IOException, InterruptedException {
    dispatcher.dropOpenUnit();
    inbox.halt();
    housekeeping.finishTables();
    return stop.arrive(ready.state(), batch, intake);
  }

  /** Nothing may stay locked or reserved for as long as the delay holds a record. */
  private void rest(Decision held) {
    dispatcher.abandon();
    inbox.heap().free();
    ready.state().appliedUpTo(DelayGate.sourceTime(held) - 1);
  }

  /** Commits unless more rows are about to come, and does what is due by the clock. */
  private boolean endStep(boolean idle) throws IOException, InterruptedException {
    dispatcher.noteDigests();
    boolean gathers = batch.gatheringMillis() > 0;
    if (!gathers && (inbox.isEmpty() || delay.holding())) {
      batch.commitIfRowsWait();
    }
    progressed =
        ready.state().committed().offset() > offsetAtStart
            || delay.holding()
            || (idle && intake.next() >= ready.topicEnd());
    if (gathers || !housekeeping.isDue()) {
      return true;
    }
    if (!delay.holding()) {
      intake.requireNoLastingGap();
      if (idle && !intake.idle()) {
        return false;
      }
    }
    housekeeping.run(delay.holding());
    link.measureIfDue(ready.destination());
    requests.offer(ready.state(), intake.next());
    return true;
  }

  /** Whether the next step takes no items, since earlier ones wait for their time. */
  boolean delays() {
    return delay.holding();
  }

  /** The offset of the next record to apply. */
  long next() {
    return intake.next();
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
}

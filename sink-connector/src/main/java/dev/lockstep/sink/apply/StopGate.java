package dev.lockstep.sink.apply;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.sequence.Decision;
import dev.lockstep.common.sequence.StreamReader;
import dev.lockstep.common.state.TableState;
import dev.lockstep.sink.config.StopPoint;
import dev.lockstep.sink.inbox.Inbox;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.TargetTable;
import java.io.IOException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Lets records pass until the sink's {@link StopPoint}, and then leaves the target complete. */
final class StopGate {
  private static final Logger LOG = LoggerFactory.getLogger(StopGate.class);

  private final ApplyContext context;
  private final StopPoint stop;
  private final StopSearch search;
  private final WholeCopies copies;
  private final StreamReader reader;
  private boolean arrived;

  StopGate(ApplyContext context, StopSearch search, WholeCopies copies, StreamReader reader) {
    this.context = context;
    this.stop = context.config().stopPoint();
    this.search = search;
    this.copies = copies;
    this.reader = reader;
  }

  /** Whether the record that the reader has just accepted lies at or past the stop. */
  boolean stopsAt(Inbox.Item item, Decision decision) {
    // A new stream stands for all that happened until its first record was written.
    long time = decision.startsOver() ? item.writtenAt() : decision.time();
    if (stop.passed(item.offset() + 1, time, reader.position())
        || (stop.txn() != null && stop.txn().equals(decision.begins()))) {
      return true;
    }
    search.watch(item);
    return false;
  }

  boolean arrived() {
    return arrived;
  }

  /**
   * Reports the arrival, once all before the stop is committed. Returns false if the topic must be
   * read again instead, because the stop lies within a recopy.
   */
  boolean arrive(SinkState state, Batch batch, Intake intake)
      throws IOException, InterruptedException {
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
      if (copies.fallBack(state, intake.requireTopic().start())) {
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
    context.metrics().arrived().set(1);
    arrived = true;
    return true;
  }
}

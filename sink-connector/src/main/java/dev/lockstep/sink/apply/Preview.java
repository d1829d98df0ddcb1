package dev.lockstep.sink.apply;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.sequence.Decision;
import dev.lockstep.common.sequence.SequencerState;
import dev.lockstep.common.sequence.StreamReader;
import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.stream.Envelope;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.Selections;
import dev.lockstep.common.wire.ControlMessages;
import dev.lockstep.sink.inbox.Inbox;
import dev.lockstep.sink.tables.TargetTable;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads the backlog once before a shaped sink takes its first tables from it. The sink's settings
 * go by today's names. If a column was called {@code secret} before it became the excluded {@code
 * password}, replaying that time would write its values to the target and its binlog.
 */
final class Preview {
  private static final Logger LOG = LoggerFactory.getLogger(Preview.class);

  private final ControlMessages messages = new ControlMessages();
  private final long end;
  private final StreamReader reader;

  /** The selection after the messages that the apply loop will take, which leaves out repeats. */
  private Selection applied;

  /** The selection after all messages, also those beyond a gap at which the sink will stop. */
  private Selection unsequenced;

  private long next;
  private long usableFrom;

  Preview(ApplyContext context, Startup.Ready ready) {
    reader = new StreamReader(context.config().gapWaitMillis(), context.clock());
    reader.restartAt(ready.state().committed().sequencer());
    applied = ready.state().selected();
    unsequenced = applied;
    next = ready.state().committed().offset();
    end = ready.topicEnd();
  }

  static boolean isNeeded(Startup.Ready ready) {
    return !ready.state().selected().isWhole()
        && ready.state().committed().offset() < ready.topicEnd()
        && !ready.state().catalogKnown()
        && ready.state().tables().all().stream().noneMatch(TargetTable::takesChanges);
  }

  /**
   * Returns null until the backlog is read. Then it returns the offset from which nothing is shown
   * that comes to be withheld later.
   */
  @Nullable Long read(List<Inbox.Item> items) {
    for (Inbox.Item item : items) {
      Envelope envelope = item.envelope();
      if (envelope != null) {
        applied = follow(applied, accept(envelope, item.offset()), item.offset());
        unsequenced = follow(unsequenced, messages.whole(envelope), item.offset());
      }
      next = item.offset() + 1;
    }
    // The topic's last offset may be a transaction's marker, which no consumer is given.
    if (next < (items.isEmpty() && next > 0 ? end - 1 : end)) {
      return null;
    } else if (usableFrom > 0) {
      LOG.warn(
          "Before offset {}, the topic has columns or rows that this sink withholds under other"
              + " names. The sink takes its tables only from there on.",
          usableFrom);
    }
    return usableFrom;
  }

  /** Where the apply loop would stop or go back, the preview joins the stream again. */
  private @Nullable Message accept(Envelope envelope, long offset) {
    try {
      Decision decision = reader.accept(envelope, offset);
      if (!decision.rewinds()) {
        return decision.message();
      }
    } catch (Refusal e) {
      LOG.debug("The sink will stop at offset {}", offset, e);
    }
    reader.restartAt(SequencerState.EMPTY);
    return null;
  }

  private Selection follow(Selection before, @Nullable Message message, long offset) {
    if (!(message instanceof Message.Schemas || message instanceof Message.Ddl)) {
      return before;
    }
    Selection after = Selections.after(before, message, table -> true);
    usableFrom = after.isNarrowerThan(before) ? offset : usableFrom;
    return after;
  }
}

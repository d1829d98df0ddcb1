package dev.lockstep.sink.apply;

import dev.lockstep.common.shape.Selection;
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
  private Selection selection;
  private long next;
  private long usableFrom;

  Preview(Startup.Ready ready) {
    selection = ready.state().selected();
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
      Selection before = selection;
      Message message = item.envelope() == null ? null : messages.whole(item.envelope());
      if (message instanceof Message.Schemas || message instanceof Message.Ddl) {
        selection = Selections.after(selection, message, table -> true);
      }
      usableFrom = selection.isNarrowerThan(before) ? item.offset() : usableFrom;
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
}

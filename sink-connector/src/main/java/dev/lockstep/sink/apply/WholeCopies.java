package dev.lockstep.sink.apply;

import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.sequence.Copies;
import dev.lockstep.common.stream.Message;
import dev.lockstep.sink.inbox.Inbox;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.Progress;
import dev.lockstep.sink.tables.TargetTable;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the checkpoint's {@link Copies}. When this sink copies all its tables from their first rows
 * on, the records that it takes would serve a new sink too, together with the schema record before
 * them. One instance lasts across a task's attempts.
 */
final class WholeCopies {
  /** The offset of the last heartbeat or start of a run that this task has applied; -1 if none. */
  private long joinable = -1;

  private long recopiesIgnoredFrom = Long.MAX_VALUE;

  /**
   * For a rescue whose stop lies in the middle of a recopy: has it read again from the whole copy
   * before that one, and pass the recopy by. Returns false if there is no such copy.
   */
  boolean fallBack(SinkState state, long topicStart) {
    Checkpoint checkpoint = state.current();
    Copies.Start whole = checkpoint.wholeCopy();
    Copies.Start underWay = state.copies() == null ? null : state.copies().underWay();
    if (!checkpoint.rescue()
        || whole == null
        || whole.offset() < topicStart
        || underWay == null
        || underWay.offset() >= recopiesIgnoredFrom) {
      return false;
    }
    recopiesIgnoredFrom = underWay.offset();
    state.forgetSourceTime();
    state.join(checkpoint.topic(), checkpoint.topicId(), whole.offset());
    return true;
  }

  /** Whether the message is the recopy that {@link #fallBack} passes by. */
  boolean ignores(@Nullable Message message, long offset) {
    return offset >= recopiesIgnoredFrom && message instanceof Message.Recopy;
  }

  /** Takes each message once it has been applied. */
  void note(SinkState state, @Nullable Message message, Inbox.Item item) {
    if (message instanceof Message.Heartbeat || message instanceof Message.Resume) {
      joinable = item.offset();
    } else if (message instanceof Message.Schemas schemas
        && schemas.complete()
        && schemas.earlyAt() == null
        && state.catalogKnown()) {
      // The source writes a heartbeat just before such a record.
      listedAt(
          state,
          new Copies.Start(
              joinable >= 0 && joinable < item.offset() ? joinable : item.offset() - 1,
              item.writtenAt()));
    } else if (message instanceof Message.Recopy && state.copies() != null) {
      listedAt(state, state.copies().listed());
    }
  }

  private static void listedAt(SinkState state, Copies.Start listed) {
    noteEnd(state);
    Copies before = state.copies() == null ? new Copies(listed, null, null) : state.copies();
    boolean begins = allTables(state, table -> !table.copied() && table.rowsCopied() == 0);
    state.copies(new Copies(listed, begins ? listed : before.underWay(), before.whole()));
  }

  /** Notes the end of the copy that was under way, if it has ended. */
  static void noteEnd(SinkState state) {
    Copies copies = state.copies();
    if (copies != null && copies.underWay() != null && allTables(state, Progress::copied)) {
      state.copies(new Copies(copies.listed(), null, copies.underWay()));
    }
  }

  /** A table that is set aside would not hold up a new sink either. */
  private static boolean allTables(SinkState state, Predicate<Progress> condition) {
    return state.tables().all().stream()
        .filter(table -> table.replicated() && !table.progress().isSetAside())
        .map(TargetTable::progress)
        .allMatch(condition);
  }
}

package dev.lockstep.sink.apply;

import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.sequence.Copies;
import dev.lockstep.common.stream.Message;
import dev.lockstep.sink.inbox.Inbox;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.Progress;
import dev.lockstep.sink.tables.TargetTable;
import java.util.function.Predicate;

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

  /** Whether a recopy at this offset is one that {@link #fallBack} passes by. */
  boolean ignoresRecopyAt(long offset) {
    return offset >= recopiesIgnoredFrom;
  }

  /** Notes a heartbeat or the start of a run, at which a new sink can join the stream. */
  void noteJoinable(Inbox.Item item) {
    joinable = item.offset();
  }

  /** Notes a schema record that has been applied. */
  void noteSchemas(SinkState state, Message.Schemas schemas, Inbox.Item item) {
    if (schemas.complete() && schemas.earlyAt() == null && state.catalogKnown()) {
      // The source writes a heartbeat just before such a record.
      long offset = joinable >= 0 && joinable < item.offset() ? joinable : item.offset() - 1;
      listedAt(state, new Copies.Start(offset, item.writtenAt()));
    }
  }

  static void noteRecopy(SinkState state) {
    if (state.copies() != null) {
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

  /** Tables that are set aside do not count, since a new sink would not wait for them either. */
  private static boolean allTables(SinkState state, Predicate<Progress> condition) {
    return state.tables().all().stream()
        .filter(table -> table.replicated() && !table.progress().isSetAside())
        .map(TargetTable::progress)
        .allMatch(condition);
  }
}

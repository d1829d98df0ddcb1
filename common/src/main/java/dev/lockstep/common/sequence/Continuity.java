package dev.lockstep.common.sequence;

import dev.lockstep.common.position.FileId;
import dev.lockstep.common.position.GtidSet;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.Message;

/**
 * Checks that a new run continues the history that the target has applied.
 *
 * @param serverUuid the server that {@code applied} came from
 * @param movedAt the offset of the record that last moved {@code applied}
 * @param offset the offset of {@code resume}
 */
record Continuity(
    Position applied, String serverUuid, long movedAt, Message.Resume resume, long offset) {

  /**
   * Returns true. Throws if the server lacks applied transactions, or the run begins past the
   * applied position.
   */
  boolean checkSameStream() {
    if (!serverHasApplied()) {
      throw serverLacksApplied();
    }
    if (!applied.contains(resume.position())) {
      throw new CannotResume(
          CannotResume.Fault.STREAM,
          "The stream has a gap at offset %d: the source resumed after %s, and the target has applied only %s; missing: %s."
              .formatted(offset, resume.position(), applied, beyond(resume.position(), applied)),
          offset);
    }
    return true;
  }

  /**
   * Returns whether the applied position is still valid in the new stream. Throws if the stream
   * comes from an unrelated server, or from one that has lost applied transactions.
   */
  boolean checkNewStream() {
    boolean shared = applied instanceof GtidSet set && !set.isEmpty() && serverHasApplied();
    if (!sameServer() && !shared) {
      throw new CannotResume(
          CannotResume.Fault.STREAM,
          "A new stream begins at offset %d, from server %s. The target holds the data of server %s at %s, which that server does not continue. Check that the right source writes to this topic."
              .formatted(offset, resume.serverUuid(), serverUuid, applied),
          offset);
    }
    if (sameKind() && !serverHasApplied()) {
      throw serverLacksApplied();
    }
    return sameKind();
  }

  /**
   * Throws if a run shows that the server has lost applied transactions, even though it has given
   * their GTIDs or offsets to others since. Those others lie in a new binlog file, because a server
   * begins one whenever it starts. So a run must have passed the whole applied position by the time
   * that it is in a later file than {@code movedIn}, and can find nothing new in an earlier one.
   *
   * @param movedIn as {@link SequencerState#movedIn}
   * @param file the run's file
   * @param from the run's position before the record at {@code offset}
   * @param to its position after that record
   */
  static void checkSameBinlog(
      Position applied,
      String serverUuid,
      FileId movedIn,
      FileId file,
      Position from,
      Position to,
      long offset) {
    Position more = file.follows(movedIn) ? applied : to;
    Position less = file.follows(movedIn) ? from : applied;
    if (lacksOwn(serverUuid, less, more)) {
      throw new CannotResume(
          CannotResume.Fault.DIVERGED,
          "The target has diverged from the source: server %s has lost the end of its binlog (%s) after the stream had read it, as in a crash with sync_binlog=0. What it has under those ids now are other transactions. The stream is refused at offset %d."
              .formatted(serverUuid, beyond(more, less), offset),
          CannotResume.TOPIC_END);
    }
  }

  /** A replica fetches again what it has lost, so only its own GTIDs can change their meaning. */
  private static boolean lacksOwn(String serverUuid, Position less, Position more) {
    if (more instanceof GtidSet all && less instanceof GtidSet some) {
      return all.minus(some).origins().stream().anyMatch(of -> of.uuid().equals(serverUuid));
    }
    return more.isSameKindAs(less) && !less.contains(more);
  }

  private CannotResume serverLacksApplied() {
    return new CannotResume(
        CannotResume.Fault.DIVERGED,
        "The target has diverged from the source: server %s lacks transactions that the target has applied (%s), as after %s. The stream is refused at offset %d."
            .formatted(
                resume.serverUuid(),
                beyond(applied, resume.head()),
                sameServer()
                    ? "a restore from a backup, a reset of its binlog or a crash with sync_binlog=0"
                    : "a failover to a replica that was behind",
                offset),
        offset);
  }

  private boolean sameKind() {
    return applied.isSameKindAs(resume.head());
  }

  private boolean serverHasApplied() {
    if (!sameKind()) {
      return false;
    }
    // The run read the server's head before the applied position last moved, and its Resume reached
    // the topic late. That head may lack transactions that the server has by now.
    boolean headIsStale = movedAt >= resume.topicEnd();
    return sameServer()
        ? headIsStale || resume.head().contains(applied)
        : applied.isGtids() && resume.head().contains(applied);
  }

  private boolean sameServer() {
    return resume.serverUuid().equals(serverUuid);
  }

  private static String beyond(Position more, Position less) {
    return more instanceof GtidSet all && less instanceof GtidSet some
        ? all.minus(some).toString()
        : less + " to " + more;
  }
}

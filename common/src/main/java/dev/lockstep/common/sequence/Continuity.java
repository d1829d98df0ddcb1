package dev.lockstep.common.sequence;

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
      throw new CannotResume(
          "The target has diverged from the source: server %s lacks transactions that the target has applied (%s), as after a failover to a replica that was behind. The stream is refused at offset %d."
              .formatted(resume.serverUuid(), beyond(applied, resume.head()), offset),
          offset);
    }
    if (!applied.contains(resume.position())) {
      throw new CannotResume(
          "The stream has a gap at offset %d: the source resumed after %s, and the target has applied only %s; missing: %s. Reset the source's offsets and start this sink past the gap, or set them back to the target's position."
              .formatted(offset, resume.position(), applied, beyond(resume.position(), applied)),
          offset);
    }
    return true;
  }

  /**
   * Returns whether the applied position is still valid in the new stream. Throws if the stream
   * comes from an unrelated server.
   */
  boolean checkNewStream() {
    boolean shared = applied instanceof GtidSet set && !set.isEmpty() && serverHasApplied();
    if (!sameServer() && !shared) {
      throw new CannotResume(
          "A new stream begins at offset %d, from server %s. The target holds the data of server %s at %s, which that server does not continue. Check that the right source writes to this topic."
              .formatted(offset, resume.serverUuid(), serverUuid, applied),
          offset);
    }
    return serverHasApplied();
  }

  private boolean serverHasApplied() {
    if (applied instanceof GtidSet != resume.head() instanceof GtidSet) {
      return false;
    }
    // The run read the server's head before the applied position last moved, and its Resume reached
    // the topic late. That head may lack transactions that the server has by now.
    boolean headIsStale = movedAt >= resume.topicEnd();
    return sameServer()
        ? headIsStale || resume.head().contains(applied)
        : applied instanceof GtidSet && resume.head().contains(applied);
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

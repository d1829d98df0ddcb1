package dev.lockstep.common.sequence;

import dev.lockstep.common.position.GtidSet;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.Message;

/** Whether a run that begins at {@code offset} carries on the history that the target holds. */
record Continuity(
    Position applied, String serverUuid, long movedAt, Message.Resume resume, long offset) {

  /** Returns true, or throws. */
  boolean checkSameStream() {
    if (!serverHasOurs()) {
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

  /** Returns whether the new stream's positions compare with ours. Throws if it is unrelated. */
  boolean checkNewStream() {
    boolean shared = applied instanceof GtidSet set && !set.isEmpty() && serverHasOurs();
    if (!sameServer() && !shared) {
      throw new CannotResume(
          "A new stream begins at offset %d, from server %s. The target holds the data of server %s at %s, which that server does not continue. Check that the right source writes to this topic."
              .formatted(offset, resume.serverUuid(), serverUuid, applied),
          offset);
    }
    return serverHasOurs();
  }

  private boolean serverHasOurs() {
    if (applied instanceof GtidSet != resume.head() instanceof GtidSet) {
      return false;
    }
    // A record that was slow to land tells of the server as it was before our latest transactions.
    boolean outdated = movedAt >= resume.topicEnd();
    return sameServer()
        ? outdated || resume.head().contains(applied)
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

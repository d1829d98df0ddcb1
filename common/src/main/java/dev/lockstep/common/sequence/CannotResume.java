package dev.lockstep.common.sequence;

import dev.lockstep.common.Refusal;

/**
 * A refusal to go on from the checkpoint, which {@code force} overcomes by starting over. The
 * sink's apply loop adds the offer of {@code force} to the message, since only the target can tell
 * which tables would be dropped.
 */
public final class CannotResume extends Refusal {
  private static final long serialVersionUID = 1L;

  /** As {@link #restartAt}: nothing in the backlog is usable, so read from the topic's end. */
  public static final long TOPIC_END = Long.MAX_VALUE;

  private final long restartAt;

  public CannotResume(String problem, long restartAt) {
    super(problem);
    this.restartAt = restartAt;
  }

  /** The offset to read from after starting over. */
  public long restartAt() {
    return restartAt;
  }
}

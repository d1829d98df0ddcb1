package dev.lockstep.common.sequence;

import dev.lockstep.common.Refusal;

/**
 * A refusal to go on from the checkpoint, which {@code force} overcomes by starting over. The
 * supervisor adds that offer, since only the target can tell what it would drop.
 */
public final class CannotResume extends Refusal {
  private static final long serialVersionUID = 1L;

  /** There is nothing in the backlog to start over from. */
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

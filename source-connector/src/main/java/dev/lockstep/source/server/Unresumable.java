package dev.lockstep.source.server;

import dev.lockstep.common.Refusal;
import dev.lockstep.source.binlog.event.Unreplicable;

/**
 * A refusal of the stored offset itself, which {@code force} overrides by starting a new stream. An
 * error while checking the offset is never reported as this.
 */
public final class Unresumable extends Refusal {
  private static final long serialVersionUID = 1L;

  private final boolean historyLost;

  /** {@code problem} should name any remedy short of a new stream. */
  public Unresumable(String problem) {
    this(problem, false);
  }

  Unresumable(String problem, boolean historyLost) {
    super(problem + " " + Unreplicable.FORCE_OFFER);
    this.historyLost = historyLost;
  }

  /** Whether the server that the stream was read from has lost a part that was read. */
  public boolean historyLost() {
    return historyLost;
  }
}

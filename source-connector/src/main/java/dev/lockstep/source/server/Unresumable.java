package dev.lockstep.source.server;

import dev.lockstep.common.Refusal;
import dev.lockstep.source.binlog.event.Unreplicable;

/**
 * A refusal of the stored offset itself, which {@code force} overcomes with a new stream. A failure
 * to check the offset is never one.
 */
public final class Unresumable extends Refusal {
  private static final long serialVersionUID = 1L;

  /** {@code problem} names the gentler ways out. */
  public Unresumable(String problem) {
    super(problem + " " + Unreplicable.FORCE_OFFER);
  }
}

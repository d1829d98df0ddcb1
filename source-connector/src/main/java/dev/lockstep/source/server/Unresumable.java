package dev.lockstep.source.server;

import dev.lockstep.common.Refusal;

/**
 * A refusal of the stored offset itself, which {@code force} overcomes with a new stream. A failure
 * to check the offset is never one.
 */
public final class Unresumable extends Refusal {
  private static final long serialVersionUID = 1L;

  /** Ends every message that offers {@code force} on the source. */
  public static final String FORCE_OFFER =
      "As a last resort, reset the connector's offsets or set force=true. That drops the stored"
          + " position and begins a new stream: every target's rows are replaced by this server's,"
          + " so rows that only a target has are deleted.";

  /** {@code problem} names the gentler ways out. */
  public Unresumable(String problem) {
    super(problem + " " + FORCE_OFFER);
  }
}

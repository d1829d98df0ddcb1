package dev.lockstep.common.stream;

/**
 * How far a sink is from its target. The source spaces its checksums by it.
 *
 * @param commitMillis how long it takes the sink to write and commit a batch of changes
 */
public record Link(long roundTripMillis, long commitMillis) {
  /** The link to a target that is too near to matter. */
  public static final Link NEAR = new Link(0, 0);
}

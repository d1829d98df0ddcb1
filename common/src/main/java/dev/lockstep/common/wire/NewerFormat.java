package dev.lockstep.common.wire;

import dev.lockstep.common.Refusal;

/**
 * Something stored or sent is in a format that only a later version reads. It is not damaged, so
 * the way out is an upgrade, and never {@code force}.
 */
public final class NewerFormat extends IllegalArgumentException {
  private static final long serialVersionUID = 1L;

  /** Begins the name of a field or a record kind that a reader may skip. */
  public static final String IGNORABLE_PREFIX = "x-";

  NewerFormat(String evidence) {
    super(evidence);
  }

  /** Throws if {@code version} is above {@code latestKnown}. */
  public static void requireAtMost(int latestKnown, long version) {
    if (version > latestKnown) {
      throw new NewerFormat(
          "it has format version %d, and this release reads up to version %d"
              .formatted(version, latestKnown));
    }
  }

  /**
   * The refusal that stops the task; {@code what} names the record or state that it could not read.
   */
  public Refusal refusal(String what) {
    return new Refusal(
        "%s was written by a later release of Lockstep: %s. Nothing is lost: upgrade this connector's plugin, then restart the task."
            .formatted(what, getMessage()));
  }
}

package dev.lockstep.publish.read;

import dev.lockstep.common.Refusal;

/** The refusal for a stream that does not continue what was published. */
public final class Gap {
  private Gap() {}

  public static Refusal refusal(String problem) {
    return new Refusal(
        problem
            + " Nothing past that point was published. To go on without what is missing: stop this"
            + " connector, set start.from=latest, reset its offsets and resume it. With"
            + " snapshot.mode=initial it then publishes every row again; a row that was deleted"
            + " meanwhile gets no delete event.");
  }
}

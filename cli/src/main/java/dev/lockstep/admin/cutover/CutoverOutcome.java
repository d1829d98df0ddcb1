package dev.lockstep.admin.cutover;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** How a cut-over has ended, unless it has failed. */
public sealed interface CutoverOutcome {
  interface Visitor<T> {
    /** Nothing was changed: it was a dry run, the plan has a problem, or the operator declined. */
    T notBegun(Plan plan);

    T finishedEarlier(String newSide);

    T moved(Moved moved);
  }

  <T> T accept(Visitor<T> visitor);

  record NotBegun(Plan plan) implements CutoverOutcome {
    @Override
    public <T> T accept(Visitor<T> visitor) {
      return visitor.notBegun(plan);
    }
  }

  record FinishedEarlier(String newSide) implements CutoverOutcome {
    @Override
    public <T> T accept(Visitor<T> visitor) {
      return visitor.finishedEarlier(newSide);
    }
  }

  /**
   * The application belongs on the new side.
   *
   * @param pause how long writes paused; null if the pause began in an earlier, interrupted run
   * @param reverse null unless the old side follows the new one
   */
  record Moved(
      String source,
      String sink,
      String oldSide,
      String newSide,
      @Nullable Duration pause,
      @Nullable ReverseNames reverse)
      implements CutoverOutcome {
    @Override
    public <T> T accept(Visitor<T> visitor) {
      return visitor.moved(this);
    }
  }
}

package dev.lockstep.admin.cutover;

import dev.lockstep.admin.check.Plan;
import dev.lockstep.admin.follow.Succession;
import java.time.Duration;
import java.util.List;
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
   * @param sinks the sinks that have moved
   */
  record Moved(
      String oldSide,
      String newSide,
      @Nullable Duration pause,
      List<String> sinks,
      Succession succession)
      implements CutoverOutcome {
    @Override
    public <T> T accept(Visitor<T> visitor) {
      return visitor.moved(this);
    }
  }
}

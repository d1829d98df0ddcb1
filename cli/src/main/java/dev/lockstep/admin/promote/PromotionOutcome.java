package dev.lockstep.admin.promote;

import dev.lockstep.admin.check.Plan;
import java.util.List;

/** How a promotion has ended, unless it has failed. */
public sealed interface PromotionOutcome {
  interface Visitor<T> {
    /** Nothing was changed: it was a dry run, the plan has a problem, or the operator declined. */
    T notBegun(Plan plan);

    T finishedEarlier(String primary);

    T promoted(Promoted promoted);
  }

  <T> T accept(Visitor<T> visitor);

  record NotBegun(Plan plan) implements PromotionOutcome {
    @Override
    public <T> T accept(Visitor<T> visitor) {
      return visitor.notBegun(plan);
    }
  }

  record FinishedEarlier(String primary) implements PromotionOutcome {
    @Override
    public <T> T accept(Visitor<T> visitor) {
      return visitor.finishedEarlier(primary);
    }
  }

  /**
   * The application belongs on the new primary.
   *
   * @param complete how far each sink of the new primary had come
   * @param further the sinks of other targets that have commits which the new primary lacks
   * @param rejoinSinks the stopped sinks by which the old primary can become a target
   */
  record Promoted(
      String primary,
      String oldPrimary,
      boolean oldPrimaryFenced,
      List<SinkPosition> complete,
      List<SinkPosition> further,
      List<String> rejoinSinks)
      implements PromotionOutcome {
    @Override
    public <T> T accept(Visitor<T> visitor) {
      return visitor.promoted(this);
    }
  }
}

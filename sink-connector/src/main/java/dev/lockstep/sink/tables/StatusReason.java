package dev.lockstep.sink.tables;

import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Chooses the most pressing thing to say about a table in {@code table_status.reason}. */
final class StatusReason {
  private StatusReason() {}

  /** Returns null if there is nothing to explain. */
  static @Nullable String of(Progress table, @Nullable String caveat) {
    String otherWriter = table.proof().otherWriter();
    int differing = table.work().differing().size();
    if (table.phase() instanceof Phase.SetAside aside) {
      return "Set aside. " + aside.why();
    } else if (table.saveFailure() != null) {
      return table.saveFailure();
    } else if (table.reconciling()) {
      return firstOf(otherWriter, table.remark(), caveat);
    } else if (table.proof().divergence() != null) {
      return table.proof().divergence();
    } else if (table.work().anyFailed()) {
      return "A range differs again after its repair. Either something else writes to the table, or"
          + " the target computes one of its generated columns otherwise than the source"
          + " did. Remove the cause, then restart the task.";
    } else if (differing > 0) {
      return differing
          + " key range(s) differ from the source."
          + (otherWriter == null ? "" : " " + otherWriter);
    }
    return firstOf(table.remark(), otherWriter, caveat);
  }

  private static @Nullable String firstOf(@Nullable String... texts) {
    return Stream.of(texts).filter(Objects::nonNull).findFirst().orElse(null);
  }
}

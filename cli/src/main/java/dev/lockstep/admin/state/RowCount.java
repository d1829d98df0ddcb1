package dev.lockstep.admin.state;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Locale;

/** The rows that a target table holds: counted, or else InnoDB's estimate. */
public record RowCount(long rows, boolean exact) {
  private static final MathContext TWO_DIGITS = new MathContext(2);

  /** An estimate is marked and rounded, so that it does not pass for a count. */
  public String text() {
    return exact
        ? String.format(Locale.ROOT, "%,d", rows)
        : String.format(Locale.ROOT, "~%,d", new BigDecimal(rows, TWO_DIGITS).longValue());
  }
}

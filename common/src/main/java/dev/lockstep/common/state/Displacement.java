package dev.lockstep.common.state;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * What a sink did to a row that it has saved in {@code displaced_rows}, and why. The constants'
 * names are stored, in lower case.
 */
public record Displacement(Action action, Cause cause) {
  /** What became of the row on the target. */
  public enum Action {
    DELETED,
    OVERWRITTEN,
    /** The target had deleted the row, and the sink has brought the source's back. */
    ADDED
  }

  /** What is known of which server's row is the newer. */
  public enum Cause {
    /** The sink had applied all of the source's changes, so only the target had changed the row. */
    OWN,
    /** The sink had missed changes of the source, so the row may merely be old. */
    MISSED,
    /** A change of the source met the row, and is the newer. */
    CONFLICT,
    /** The source has inserted another row under its key. */
    REUSED,
    /** The table was saved whole, before DDL destroyed its rows or columns. */
    DDL
  }

  /** A row that an earlier version has saved has no cause. */
  public static Displacement parse(String action, @Nullable String cause) {
    return new Displacement(
        Action.valueOf(action.toUpperCase(Locale.ROOT)),
        cause == null ? Cause.MISSED : Cause.valueOf(cause.toUpperCase(Locale.ROOT)));
  }

  public static String stored(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }
}

package dev.lockstep.sink.tables;

/**
 * Why a table is copied again, which decides whether the rows that the copy displaces are saved.
 */
public enum CopyCause {
  /**
   * Nothing accounts for the difference, as after a gap in the stream. The target may hold the only
   * copy of a row.
   */
  UNKNOWN,
  /**
   * The sink could not follow a change of the source, such as a cascade. A copy that is under way
   * begins again as it was; any other saves what it displaces.
   */
  MISSED_CHANGE,
  /**
   * Any difference is explained: by the source's own DDL, or because a routine recopy or a rescue
   * builds the table again. Nothing is saved, unless the table {@linkplain Progress#mayHoldOwnRows
   * may hold rows of its own}.
   */
  EXPLAINED,
  /** An operator has asked to have the rows overwritten. */
  CONSENT;

  /** Returns what a new copy for this cause finds in the table. */
  OldRows oldRowsOf(Progress table) {
    return switch (this) {
      case UNKNOWN -> OldRows.OWN;
      case MISSED_CHANGE -> table.oldRows();
      case EXPLAINED -> table.mayHoldOwnRows() ? OldRows.OWN : OldRows.DISPOSABLE;
      case CONSENT -> OldRows.DISPOSABLE;
    };
  }
}

package dev.lockstep.common.sql;

import dev.lockstep.common.Refusal;

/** A statement departs from the grammar that its reader knows. The message quotes none of it. */
public final class MalformedSql extends Refusal {
  private static final long serialVersionUID = 1L;

  public MalformedSql(String how) {
    super(how);
  }

  public static MalformedSql unknownGrammar() {
    return new MalformedSql("it is not in the known grammar");
  }
}

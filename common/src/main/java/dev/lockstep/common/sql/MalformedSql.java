package dev.lockstep.common.sql;

/** A statement departs from the grammar that is known here. It never leaves this package. */
public final class MalformedSql extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public MalformedSql() {
    super(null, null, false, false);
  }
}

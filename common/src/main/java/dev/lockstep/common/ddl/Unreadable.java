package dev.lockstep.common.ddl;

/** A statement departs from the grammar that is known here. It never leaves this package. */
final class Unreadable extends RuntimeException {
  private static final long serialVersionUID = 1L;

  Unreadable() {
    super(null, null, false, false);
  }
}

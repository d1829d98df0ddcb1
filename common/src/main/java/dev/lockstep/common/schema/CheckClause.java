package dev.lockstep.common.schema;

import dev.lockstep.common.table.Names;

/** A {@code CONSTRAINT name CHECK (condition)} of a CREATE TABLE. */
record CheckClause(Fragment clause) {
  private static final int OPEN = 3;

  String name() {
    return clause.get(1).value();
  }

  Fragment condition() {
    return clause.inside(OPEN);
  }

  CheckClause named(String other) {
    return other.equals(name())
        ? this
        : new CheckClause(Fragment.of("CONSTRAINT " + Names.quote(other) + " " + clause.from(2)));
  }

  CheckClause withCondition(String condition) {
    return new CheckClause(clause.withInside(OPEN, condition));
  }

  @Override
  public String toString() {
    return clause.toString();
  }
}

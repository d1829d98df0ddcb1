package dev.lockstep.common.schema;

/** A {@code CONSTRAINT name CHECK (condition)} of a CREATE TABLE. */
record CheckClause(Fragment clause) {
  private static final int OPEN = 3;

  String name() {
    return clause.get(1).value();
  }

  Fragment condition() {
    return clause.inside(OPEN);
  }

  CheckClause withCondition(String condition) {
    return new CheckClause(clause.withInside(OPEN, condition));
  }

  @Override
  public String toString() {
    return clause.toString();
  }
}

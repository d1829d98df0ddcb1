package dev.lockstep.common.schema;

import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.Names;

/** A {@code CONSTRAINT name CHECK (condition)} of a CREATE TABLE. */
public record CheckClause(TokenSpan clause) {
  private static final int OPEN = 3;

  public String name() {
    return clause.get(1).value();
  }

  public TokenSpan condition() {
    return clause.inside(OPEN);
  }

  public CheckClause named(String other) {
    return other.equals(name())
        ? this
        : new CheckClause(TokenSpan.of("CONSTRAINT " + Names.quote(other) + " " + clause.from(2)));
  }

  public CheckClause withCondition(String condition) {
    return new CheckClause(clause.withInside(OPEN, condition));
  }

  @Override
  public String toString() {
    return clause.toString();
  }
}

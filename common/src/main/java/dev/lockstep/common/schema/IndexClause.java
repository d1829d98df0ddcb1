package dev.lockstep.common.schema;

import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.KeyPart;
import dev.lockstep.common.table.Names;
import java.util.List;

/** An index of a CREATE TABLE, the primary key included. */
public record IndexClause(TokenSpan clause) {

  public boolean isPrimary() {
    return clause.at(0, "PRIMARY");
  }

  public boolean isUnique() {
    return isPrimary() || clause.at(0, "UNIQUE");
  }

  public boolean isFullText() {
    return clause.at(0, "FULLTEXT");
  }

  public String name() {
    return isPrimary() ? "PRIMARY" : clause.get(clause.find("(") - 1).value();
  }

  /** The clause under another name. The primary key keeps its own. */
  public String named(String other) {
    int open = clause.find("(");
    return isPrimary()
        ? toString()
        : clause.slice(0, open - 1) + " " + Names.quote(other) + " " + clause.from(open);
  }

  public List<TokenSpan> parts() {
    return clause.inside(clause.find("(")).items();
  }

  public IndexClause withParts(List<String> parts) {
    return new IndexClause(clause.withInside(clause.find("("), String.join(",", parts)));
  }

  /** Its columns; none if it indexes an expression. */
  public List<KeyPart> columns() {
    List<TokenSpan> parts = parts();
    if (parts.stream().anyMatch(part -> part.at(0, "("))) {
      return List.of();
    }
    return parts.stream()
        .map(
            part ->
                new KeyPart(
                    part.get(0).value(),
                    part.at(1, "(") ? Integer.parseInt(part.get(2).value()) : 0,
                    part.find("DESC") >= 0))
        .toList();
  }

  public boolean mentions(String column) {
    return parts().stream().anyMatch(part -> part.usesColumn(column));
  }

  public boolean isVisible() {
    return clause.find("INVISIBLE") < 0;
  }

  /**
   * What a comparison of two indexes covers: kind, parts and parser, but not name or visibility.
   */
  public String signature() {
    int open = clause.find("(");
    TokenSpan options = clause.from(clause.skip(open));
    int parser = options.find("WITH", "PARSER");
    return Canonical.of(clause.slice(0, 1))
        + " "
        + Canonical.of(clause.inside(open))
        + (parser < 0 ? "" : " parser " + options.get(parser + 2).value());
  }

  public boolean hasPartsOf(IndexClause other) {
    return columns().equals(other.columns()) && isUnique() == other.isUnique();
  }

  public String drop() {
    return isPrimary() ? "DROP PRIMARY KEY" : "DROP KEY " + Names.quote(name());
  }

  @Override
  public String toString() {
    return clause.toString();
  }

  /** Whether it is a B-tree whose first part is the column. */
  boolean startsWith(String column) {
    return !clause.isAny(0, "FULLTEXT", "SPATIAL") && parts().get(0).slice(0, 1).mentions(column);
  }
}

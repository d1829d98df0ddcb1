package dev.lockstep.common.shape;

import dev.lockstep.common.table.Names;
import java.util.List;
import java.util.stream.Stream;

/**
 * A row filter's predicate. It is data: Lockstep evaluates it, and no server ever sees it. Its
 * components' names are part of the format.
 *
 * @param column empty for AND and OR, which have {@code parts}
 */
public record Condition(
    Operator operator, String column, List<Literal> values, List<Condition> parts) {
  /** An equality is an IN with one value. */
  public enum Operator {
    AND,
    OR,
    IN,
    NOT_IN,
    LESS,
    AT_MOST,
    GREATER,
    AT_LEAST,
    IS_NULL,
    IS_NOT_NULL
  }

  /** A value as it was typed, without its quotes. */
  public record Literal(Kind kind, String text) {
    /** How it was typed. */
    public enum Kind {
      NUMBER,
      TEXT,
      HEX
    }
  }

  /** The comparisons, at any depth. */
  private Stream<Condition> leaves() {
    return parts.isEmpty() ? Stream.of(this) : parts.stream().flatMap(Condition::leaves);
  }

  public List<String> columns() {
    return leaves().map(Condition::column).distinct().toList();
  }

  public boolean mentions(String name) {
    return leaves().anyMatch(leaf -> leaf.column.equalsIgnoreCase(name));
  }

  /** Whether a row can come to match when a value of it becomes NULL. */
  public boolean asksForNull() {
    return leaves().anyMatch(leaf -> leaf.operator == Operator.IS_NULL);
  }

  /** Whether it applies this operator to the column. */
  public boolean tests(String name, Operator test) {
    return leaves().anyMatch(leaf -> leaf.operator == test && leaf.column.equalsIgnoreCase(name));
  }

  /** Text that two conditions share only if they are equal. */
  String canonical() {
    return operator
        + Names.quote(column)
        + values.stream().map(value -> value.kind() + Names.quote(value.text())).toList()
        + parts.stream().map(Condition::canonical).toList();
  }
}

package dev.lockstep.common.shape;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.lockstep.common.TableRefusal;
import dev.lockstep.common.shape.Condition.Literal;
import dev.lockstep.common.shape.Condition.Operator;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.value.BitType;
import dev.lockstep.common.value.Collation;
import dev.lockstep.common.value.ColumnType;
import dev.lockstep.common.value.DecimalType;
import dev.lockstep.common.value.EnumType;
import dev.lockstep.common.value.IntegerType;
import dev.lockstep.common.value.JsonType;
import dev.lockstep.common.value.OpaqueType;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.value.StringType;
import dev.lockstep.common.value.TemporalType;
import dev.lockstep.common.value.WireType;
import dev.lockstep.common.value.YearType;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Evaluates a {@link Condition} on the rows of one layout. A comparison with NULL never holds. */
final class RowMatcher {
  private static final String NO_TIME = "0000-00-00 00:00:00.000000";
  private static final Pattern DATE =
      Pattern.compile("[0-9]{4}-[0-9]{2}-[0-9]{2}( [0-9]{2}:[0-9]{2}:[0-9]{2}(\\.[0-9]{1,6})?)?");

  private final Layout layout;

  RowMatcher(Layout layout) {
    this.layout = layout;
  }

  /** Throws {@link TableRefusal} if the condition does not suit the columns. */
  Predicate<Row> of(Condition condition) {
    if (condition.operator() == Operator.AND || condition.operator() == Operator.OR) {
      List<Predicate<Row>> parts = condition.parts().stream().map(this::of).toList();
      return condition.operator() == Operator.AND
          ? row -> parts.stream().allMatch(part -> part.test(row))
          : row -> parts.stream().anyMatch(part -> part.test(row));
    }
    int column =
        layout.positionsOf(List.of(condition.column())).stream()
            .findFirst()
            .orElseThrow(() -> unsuited(condition, "which the stream's table lacks"));
    ColumnType type = layout.type(column);
    if (type instanceof JsonType
        || type instanceof OpaqueType
        || (type instanceof StringType text && text.kind() == StringType.Kind.BLOB)) {
      throw unsuited(condition, "whose values may be large");
    } else if (condition.operator() == Operator.IS_NULL
        || condition.operator() == Operator.IS_NOT_NULL) {
      boolean wanted = condition.operator() == Operator.IS_NULL;
      return row -> (row.get(column) == null) == wanted;
    }
    Predicate<Object> holds = onValues(condition, type);
    return row -> row.get(column) != null && holds.test(requireNonNull(row.get(column)));
  }

  private Predicate<Object> onValues(Condition condition, ColumnType type) {
    if (type instanceof YearType
        && condition.values().stream()
            .map(literal -> number(condition, literal))
            .anyMatch(year -> year.signum() > 0 && year.compareTo(BigDecimal.valueOf(100)) < 0)) {
      throw unsuited(condition, "which needs a year of four digits");
    } else if (type instanceof IntegerType
        || type instanceof DecimalType
        || type instanceof YearType
        || type instanceof BitType) {
      return compared(
          condition,
          literal -> number(condition, literal),
          value ->
              new BigDecimal(
                  type instanceof BitType ? Long.toUnsignedString((Long) value) : value.toString()),
          BigDecimal::compareTo);
    } else if (type instanceof TemporalType temporal && temporal.kind() != TemporalType.Kind.TIME) {
      return compared(
          condition,
          literal -> date(condition, literal),
          value -> padded((String) value),
          String::compareTo);
    } else if (type instanceof EnumType members) {
      if (condition.operator() != Operator.IN && condition.operator() != Operator.NOT_IN) {
        throw unsuited(condition, "whose labels can be tested only with =, <> and IN");
      }
      return compared(
          condition,
          literal -> label(condition, members, literal),
          value -> members.label((Long) value),
          String::compareTo);
    } else if (type instanceof StringType text
        && (text.wireType() == WireType.STRING || text.collation().equals(Collation.BINARY))) {
      return compared(
          condition,
          literal -> bytes(condition, literal),
          value -> value instanceof String string ? string.getBytes(UTF_8) : (byte[]) value,
          Arrays::compareUnsigned);
    }
    throw unsuited(condition, "whose type " + type.signature() + " a filter cannot compare");
  }

  private <T> Predicate<Object> compared(
      Condition condition,
      Function<Literal, T> ofLiteral,
      Function<Object, T> ofValue,
      Comparator<T> order) {
    TreeSet<T> values =
        condition.values().stream()
            .map(ofLiteral)
            .collect(Collectors.toCollection(() -> new TreeSet<>(order)));
    if (values.isEmpty()) {
      throw unsuited(condition, "and compares it with nothing");
    }
    Predicate<T> holds =
        switch (condition.operator()) {
          case IN -> values::contains;
          case NOT_IN -> value -> !values.contains(value);
          case LESS -> value -> order.compare(value, values.first()) < 0;
          case AT_MOST -> value -> order.compare(value, values.first()) <= 0;
          case GREATER -> value -> order.compare(value, values.first()) > 0;
          default -> value -> order.compare(value, values.first()) >= 0;
        };
    return value -> holds.test(ofValue.apply(value));
  }

  private BigDecimal number(Condition condition, Literal literal) {
    if (literal.kind() == Literal.Kind.HEX
        || !RowFilterParser.NUMBER.matcher(literal.text()).matches()) {
      throw unsuited(condition, "which needs a number");
    }
    return new BigDecimal(literal.text());
  }

  private String date(Condition condition, Literal literal) {
    if (literal.kind() != Literal.Kind.TEXT || !DATE.matcher(literal.text()).matches()) {
      throw unsuited(condition, "which needs a date such as '2030-01-31' or '2030-01-31 09:30:00'");
    }
    return padded(literal.text());
  }

  private static String padded(String date) {
    return date + NO_TIME.substring(date.length());
  }

  private String label(Condition condition, EnumType type, Literal literal) {
    if (literal.kind() != Literal.Kind.TEXT || !type.labels().contains(literal.text())) {
      throw unsuited(
          condition, "which needs one of its labels, in quotes and in the same letter case");
    }
    return literal.text();
  }

  private byte[] bytes(Condition condition, Literal literal) {
    return switch (literal.kind()) {
      case TEXT -> literal.text().getBytes(UTF_8);
      case HEX -> HexFormat.of().parseHex(literal.text());
      case NUMBER -> throw unsuited(condition, "which needs text in quotes");
    };
  }

  private TableRefusal unsuited(Condition condition, String why) {
    return new TableRefusal(
        "The row.filter of %s names %s, %s. Correct the filter."
            .formatted(layout.table(), Names.quote(condition.column()), why));
  }
}

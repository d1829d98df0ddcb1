package dev.lockstep.common.value;

import dev.lockstep.common.value.ColumnType.Effort;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Makes the SQL expressions that put dates, times and binary strings into one JSON document.
 *
 * <p>Only a column can be a TIMESTAMP, a BIT, a BINARY or a BLOB of a given size. So such values
 * pass through the columns of a JSON_TABLE, which the document's expression must {@link #select}
 * from.
 */
final class JsonScalars {
  private static final Pattern BINARY = Pattern.compile("base64:type(\\d{1,3}):");
  private static final Pattern TIME = Pattern.compile("(-?)(\\d{2,3})(:.*)");

  private static final String ZERO_TIMESTAMP = "0000-00-00 00:00:00.000000";
  private static final String FIRST_TIMESTAMP = "1970-01-01 00:00:01.000000";
  private static final String LAST_TIMESTAMP = "2038-01-19 03:14:07.999999";

  /**
   * A condition that is true on a server which stores a TIME in JSON correctly. MySQL 8 splits the
   * hours into days of 32 hours, and then counts each day as 24. So 40:00:00 becomes 32:00:00, and
   * no more than 631 hours can be stored.
   */
  private static final String KEEPS_HOURS = "JSON_ARRAY(TIME'32:00:00') LIKE '[\"32%'";

  private static final int MOST_HOURS_ON_MYSQL_8 = 631;

  private static final int SQL_VARBINARY = 15;
  private static final int SQL_BIT = 16;
  private static final int SQL_TINYBLOB = 249;
  private static final int SQL_MEDIUMBLOB = 250;
  private static final int SQL_LONGBLOB = 251;
  private static final int SQL_BLOB = 252;
  private static final int SQL_BINARY = 254;

  private static final int LONGEST_BINARY = 255;
  private static final int LONGEST_VARBINARY = 65_535;

  /** A value, and the number of the column that gives it its type. */
  private record Cell(int column, Consumer<SqlText> value) {}

  private final List<String> columnTypes = new ArrayList<>();
  private final List<Cell> cells = new ArrayList<>();
  private boolean mayDiffer;

  /**
   * The expression for the value that prints as this JSON string, given without its quotes. It is
   * null if no expression can make the value, which then stays a string.
   */
  @Nullable Consumer<SqlText> expression(JsonMark mark, String printed) {
    Consumer<SqlText> expression =
        switch (mark) {
          case DATE -> cast(printed, "DATE");
          case DATETIME -> cast(printed, "DATETIME(6)");
          case TIME -> time(printed);
          case TIMESTAMP -> timestamp(printed);
          case BINARY -> binary(printed);
          case NONE, DECIMAL, SIGNED, UNSIGNED -> throw JsonDocument.malformed();
        };
    mayDiffer |= expression == null;
    return expression;
  }

  Effort effort() {
    return mayDiffer ? Effort.OWN_STATEMENT : cells.isEmpty() ? Effort.LITERAL : Effort.SUBQUERY;
  }

  /** Writes the document's expression, inside a subquery if a value needs a column. */
  void select(SqlText out, Consumer<SqlText> document) {
    if (cells.isEmpty()) {
      document.accept(out);
      return;
    }
    StringJoiner names = new StringJoiner(",");
    StringJoiner columns = new StringJoiner(",");
    for (int i = 0; i < columnTypes.size(); i++) {
      names.add("c" + i);
      columns.add("c" + i + " " + columnTypes.get(i) + " PATH '$.c" + i + "' ERROR ON ERROR");
    }
    document.accept(out.append("(SELECT "));
    out.append(" FROM (SELECT JSON_ARRAYAGG(JSON_ARRAY(" + names + ")) cells FROM JSON_TABLE(");
    String open = "JSON_ARRAY(";
    for (Cell cell : cells) {
      cell.value().accept(out.append(open + "JSON_OBJECT('c" + cell.column() + "',"));
      open = "),";
    }
    out.append(")),'$[*]' COLUMNS(" + columns + ")) typing) typed)");
  }

  private Consumer<SqlText> throughColumn(String type, Consumer<SqlText> value) {
    if (!columnTypes.contains(type)) {
      columnTypes.add(type);
    }
    int column = columnTypes.indexOf(type);
    String expression = "JSON_EXTRACT(typed.cells,'$[" + cells.size() + "][" + column + "]')";
    cells.add(new Cell(column, value));
    return out -> out.append(expression);
  }

  private static Consumer<SqlText> cast(String text, String type) {
    return out -> out.append("CAST(").string(text).append(" AS " + type + ")");
  }

  private Consumer<SqlText> time(String printed) {
    Matcher parts = TIME.matcher(printed);
    if (!parts.matches()) {
      throw JsonDocument.malformed();
    }
    int hours = Integer.parseInt(parts.group(2));
    Consumer<SqlText> asItIs = cast(printed, "TIME(6)");
    if (hours < 32) {
      return asItIs;
    }
    int days = (hours - 8) / 24;
    mayDiffer |= hours > MOST_HOURS_ON_MYSQL_8;
    Consumer<SqlText> onMySql8 =
        hours > MOST_HOURS_ON_MYSQL_8
            ? out -> out.string('"' + printed + '"')
            : cast(parts.group(1) + (hours + 8 * days) + parts.group(3), "TIME(6)");
    return out -> {
      asItIs.accept(out.append("IF(" + KEEPS_HOURS + ",CAST("));
      onMySql8.accept(out.append(" AS JSON),CAST("));
      out.append(" AS JSON))");
    };
  }

  /**
   * Returns null for a time outside TIMESTAMP's range in UTC. A document can hold such a time,
   * because it stores the local time of the session that made it.
   */
  private @Nullable Consumer<SqlText> timestamp(String printed) {
    boolean inRange =
        printed.equals(ZERO_TIMESTAMP)
            || (printed.compareTo(FIRST_TIMESTAMP) >= 0 && printed.compareTo(LAST_TIMESTAMP) <= 0);
    return inRange ? throughColumn("TIMESTAMP(6)", out -> out.string(printed)) : null;
  }

  private @Nullable Consumer<SqlText> binary(String printed) {
    Matcher head = BINARY.matcher(printed);
    if (!head.lookingAt()) {
      throw JsonDocument.malformed();
    }
    byte[] bytes = Base64.getDecoder().decode(printed.substring(head.end()).replace("\\n", ""));
    int length = bytes.length;
    Consumer<SqlText> value = out -> out.bytes(bytes);
    return switch (Integer.parseInt(head.group(1))) {
      case SQL_VARBINARY -> {
        // Without the cast, a value that is sent in a variable would become a MEDIUMBLOB.
        mayDiffer |= length > LONGEST_VARBINARY;
        yield length > LONGEST_VARBINARY
            ? value
            : out -> out.append("CAST(").bytes(bytes).append(" AS BINARY(" + length + "))");
      }
      case SQL_TINYBLOB -> throughColumn("TINYBLOB", value);
      case SQL_BLOB -> throughColumn("BLOB", value);
      case SQL_MEDIUMBLOB -> throughColumn("MEDIUMBLOB", value);
      case SQL_LONGBLOB -> throughColumn("LONGBLOB", value);
      case SQL_BINARY ->
          length == 0 || length > LONGEST_BINARY
              ? null
              : throughColumn("BINARY(" + length + ")", value);
      case SQL_BIT ->
          length == 0 || length > Long.BYTES
              ? null
              : throughColumn(
                  "BIT(" + 8 * length + ")",
                  out -> out.append(new BigInteger(1, bytes).toString()));
      default -> null;
    };
  }
}

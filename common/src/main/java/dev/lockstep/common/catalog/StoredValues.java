package dev.lockstep.common.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.TableRefusal;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.schema.ColumnClause;
import dev.lockstep.common.sql.Token.Kind;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Collation;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/**
 * Recovers the labels and defaults that the server prints with loss: text goes through utf8mb3, and
 * a FLOAT keeps six digits. No row is read, so an empty table gives the same answer as a full one.
 */
final class StoredValues {
  private static final Set<String> SURVIVE_UNICODE =
      Set.of("utf8mb4", "utf8mb3", "utf16", "utf16le", "utf32", "ucs2", "latin1", "binary");
  private static final Pattern SAME_IN_EVERY_CHARSET = Pattern.compile("[\\w ,.-]*");

  /**
   * A recursive CTE takes its column types from its non-recursive members, and storing a number in
   * an ENUM or a SET picks a label. Before 9.x the type survives only if a NULL comes first. The
   * second column proves that it did.
   */
  private static final String LABELS =
      """
      WITH RECURSIVE labels (n, label) AS (
        SELECT 0, NULL
        UNION ALL SELECT 0, %s FROM %s WHERE FALSE
        UNION ALL SELECT n + 1, %s FROM labels WHERE n < %s)
      SELECT /*+ SET_VAR(cte_max_recursion_depth = 65536) */
        HEX(label), CAST(label AS UNSIGNED) = %3$s
      FROM (SELECT n - 1 AS n, label FROM labels WHERE n > 0) numbered ORDER BY n\
      """;

  /** The outer join gives one row; the LIMIT makes it a real one, for which DEFAULT is not NULL. */
  private static final String DEFAULT =
      "SELECT %s FROM (SELECT t.%s AS c FROM (SELECT 1) one LEFT JOIN %s t ON FALSE LIMIT 1) u";

  private final Connection connection;
  private final TableId table;

  StoredValues(Connection connection, TableId table) {
    this.connection = connection;
    this.table = table;
  }

  ColumnClause exact(ColumnClause column) throws SQLException {
    return withExactDefault(withExactLabels(column));
  }

  private ColumnClause withExactLabels(ColumnClause column) throws SQLException {
    TokenSpan type = column.type();
    if (!type.at(0, "enum") && !type.at(0, "set")) {
      return column;
    }
    List<TokenSpan> printed = type.inside(1).items();
    boolean doubtful = printed.stream().anyMatch(label -> isDoubtful(label, column));
    // A label with bytes that are not UTF-8 prints cut short, which nothing in its text shows.
    boolean utf8 = column.collation() != null && column.collation().charset().startsWith("utf8");
    if (!doubtful && !utf8) {
      return column;
    }
    String number = type.at(0, "set") ? "1 << n" : "n + 1";
    // A SET that repeats labels may have more of them than a value has bits. No value shows those.
    int readable = type.at(0, "set") ? Math.min(printed.size(), Long.SIZE) : printed.size();
    List<String> stored =
        Queries.list(
            connection,
            LABELS.formatted(Names.quote(column.name()), table, number, readable),
            row -> row.getBoolean(2) ? row.getString(1) : "?");
    if (stored.size() != printed.size() || stored.contains("?")) {
      if (doubtful) {
        throw unreadable("labels", column);
      }
      return column;
    }
    StringJoiner labels = new StringJoiner(",");
    for (int i = 0; i < printed.size(); i++) {
      TokenSpan label = printed.get(i);
      labels.add(
          isDoubtful(label, column) || (utf8 && label.get(0).kind() == Kind.STRING)
              ? literal(label, stored.get(i))
              : label.toString());
    }
    return column.withType(type.withInside(1, labels.toString()));
  }

  private ColumnClause withExactDefault(ColumnClause column) throws SQLException {
    TokenSpan clause = column.attributes().get(ColumnClause.DEFAULT);
    if (clause == null || clause.get(1).kind() != Kind.STRING) {
      return column;
    }
    TokenSpan printed = clause.from(1);
    String exact;
    if (column.type().at(0, "float")) {
      double stored = Double.parseDouble(storedDefault(column, "CAST(DEFAULT(u.c) AS DOUBLE)"));
      double shown = (float) Double.parseDouble(printed.get(0).value());
      exact = Double.compare(stored, shown) == 0 ? printed.toString() : "'" + stored + "'";
    } else if (isDoubtful(printed, column)) {
      exact = literal(printed, storedDefault(column, "HEX(DEFAULT(u.c))"));
    } else {
      return column;
    }
    return column.with(ColumnClause.DEFAULT, TokenSpan.of("DEFAULT " + exact));
  }

  private String storedDefault(ColumnClause column, String expression) throws SQLException {
    String value =
        Queries.string(
            connection, DEFAULT.formatted(expression, Names.quote(column.name()), table));
    if (value == null) {
      throw unreadable("default", column);
    }
    return value;
  }

  private static boolean isDoubtful(TokenSpan literal, ColumnClause column) {
    if (literal.get(0).kind() != Kind.STRING) {
      return false;
    }
    String text = literal.get(0).value();
    Collation collation = column.collation();
    return text.contains("?")
        || text.contains("\uFFFD")
        || (collation != null
            && !SURVIVE_UNICODE.contains(collation.charset())
            && !SAME_IN_EVERY_CHARSET.matcher(text).matches());
  }

  private static String literal(TokenSpan printed, String storedHex) {
    String printedHex = HexFormat.of().formatHex(printed.get(0).value().getBytes(UTF_8));
    return printedHex.equalsIgnoreCase(storedHex) ? printed.toString() : "0x" + storedHex;
  }

  private Refusal unreadable(String what, ColumnClause column) {
    return new TableRefusal(
        ("The server does not reveal the exact %s of %s in %s, so the table cannot be recreated."
                + " Use plain ASCII there, or leave the table out with table.exclude.list.")
            .formatted(what, Names.quote(column.name()), table));
  }
}

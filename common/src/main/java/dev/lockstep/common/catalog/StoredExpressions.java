package dev.lockstep.common.catalog;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.TableRefusal;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.schema.CheckClause;
import dev.lockstep.common.schema.ColumnClause;
import dev.lockstep.common.schema.IndexClause;
import dev.lockstep.common.sql.Token;
import dev.lockstep.common.sql.Token.Kind;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableId;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/**
 * Recovers expressions that hold string literals. SHOW CREATE TABLE converts such literals, and
 * prints bytes that are not UTF-8 in a form that does not read back. {@code information_schema} has
 * the stored text, escaped as a string and with one character for each byte.
 */
final class StoredExpressions {
  private static final String OF_COLUMN =
      "SELECT %s FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?"
          + " AND COLUMN_NAME = ?";
  private static final String OF_INDEX =
      "SELECT EXPRESSION FROM information_schema.STATISTICS WHERE TABLE_SCHEMA = ?"
          + " AND TABLE_NAME = ? AND INDEX_NAME = ? AND SEQ_IN_INDEX = ?";
  private static final String OF_CHECK =
      "SELECT CHECK_CLAUSE FROM information_schema.CHECK_CONSTRAINTS WHERE CONSTRAINT_SCHEMA = ?"
          + " AND CONSTRAINT_NAME = ?";

  private final Connection connection;
  private final TableId table;

  StoredExpressions(Connection connection, TableId table) {
    this.connection = connection;
    this.table = table;
  }

  ColumnClause exact(ColumnClause column) throws SQLException {
    boolean generated = column.has(ColumnClause.GENERATED);
    String attribute = generated ? ColumnClause.GENERATED : ColumnClause.DEFAULT;
    TokenSpan clause = column.attributes().get(attribute);
    int open = clause == null ? -1 : clause.find("(");
    if (clause == null || open < 0 || !hasString(clause.inside(open))) {
      return column;
    }
    String name = column.name();
    String query = OF_COLUMN.formatted(generated ? "GENERATION_EXPRESSION" : "COLUMN_DEFAULT");
    String stored = read(name, query, table.database(), table.name(), name);
    return column.with(attribute, clause.withInside(open, stored));
  }

  IndexClause exact(IndexClause index) throws SQLException {
    String name = index.name();
    List<String> parts = new ArrayList<>();
    for (TokenSpan part : index.parts()) {
      if (hasString(part)) {
        String stored =
            read(name, OF_INDEX, table.database(), table.name(), name, parts.size() + 1);
        parts.add(part.withInside(0, stored).toString());
      } else {
        parts.add(part.toString());
      }
    }
    return index.withParts(parts);
  }

  CheckClause exact(CheckClause check) throws SQLException {
    return hasString(check.condition())
        ? check.withCondition(read(check.name(), OF_CHECK, table.database(), check.name()))
        : check;
  }

  private static boolean hasString(TokenSpan expression) {
    return expression.tokens().stream().anyMatch(token -> token.kind() == Kind.STRING);
  }

  private String read(String owner, String query, Object... arguments) throws SQLException {
    String escaped = Queries.string(connection, query, arguments);
    TokenSpan quoted = TokenSpan.of("'" + escaped + "'");
    if (escaped == null || quoted.size() != 1 || !ISO_8859_1.newEncoder().canEncode(escaped)) {
      throw unreadable(owner);
    }
    String bytes = quoted.get(0).value();
    TokenSpan expression = TokenSpan.of(bytes);
    StringBuilder text = new StringBuilder();
    int copied = 0;
    for (int i = 1; i < expression.size(); i++) {
      Token token = expression.get(i);
      if (token.kind() == Kind.STRING && needsHex(expression.get(i - 1), token.value())) {
        text.append(bytes, copied, token.start()).append(" 0x");
        text.append(HexFormat.of().formatHex(token.value().getBytes(ISO_8859_1)));
        copied = token.end();
      }
    }
    String rest = text.append(bytes, copied, bytes.length()).toString();
    if (!isUtf8(rest)) {
      throw unreadable(owner);
    }
    return decode(rest);
  }

  private static boolean needsHex(Token before, String bytes) {
    boolean introducer = before.kind() == Kind.WORD && before.value().startsWith("_");
    boolean readable =
        before.value().startsWith("_utf8") ? isUtf8(bytes) : bytes.chars().allMatch(c -> c < 0x80);
    return introducer && !readable;
  }

  private static boolean isUtf8(String bytes) {
    return new String(decode(bytes).getBytes(UTF_8), ISO_8859_1).equals(bytes);
  }

  private static String decode(String bytes) {
    return new String(bytes.getBytes(ISO_8859_1), UTF_8);
  }

  private Refusal unreadable(String owner) {
    return new TableRefusal(
        ("The server does not reveal the exact expression of %s in %s, so the table cannot be"
                + " recreated. Write its literals in hexadecimal, or leave the table out with"
                + " table.exclude.list.")
            .formatted(Names.quote(owner), table));
  }
}

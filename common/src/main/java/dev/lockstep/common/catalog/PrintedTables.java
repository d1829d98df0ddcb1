package dev.lockstep.common.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.common.mysql.MultiStatements;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.Sessions;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.TableId;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The texts that SHOW CREATE TABLE prints. */
final class PrintedTables {
  private static final int NO_SUCH_DATABASE = 1049;
  private static final int NO_SUCH_TABLE = 1146;

  /** Sending statements together takes this many round trips. */
  private static final int TRIPS_TOGETHER = 3;

  private final Connection connection;
  private final Map<TableId, String> ahead = new HashMap<>();

  PrintedTables(Connection connection) {
    this.connection = connection;
  }

  /** See {@link Catalog#readAhead}. */
  void readAhead(List<TableId> tables) throws SQLException {
    ahead.clear();
    if (tables.size() <= TRIPS_TOGETHER) {
      return;
    }
    try {
      List<String> statements = tables.stream().map(PrintedTables::statement).toList();
      List<List<String>> texts = MultiStatements.run(connection, statements, PrintedTables::text);
      for (int i = 0; i < tables.size(); i++) {
        ahead.put(tables.get(i), texts.get(i).get(0));
      }
    } catch (SQLException e) {
      // Each table is now read alone, so that the error is that of one table.
      if (Sessions.isClosed(connection)) {
        throw e;
      }
    }
  }

  /** Returns null if there is no such base table. */
  @Nullable String read(TableId table) throws SQLException {
    String text = ahead.remove(table);
    try {
      if (text == null) {
        text = Queries.list(connection, statement(table), PrintedTables::text).get(0);
      }
    } catch (SQLException e) {
      if (e.getErrorCode() == NO_SUCH_TABLE
          || e.getErrorCode() == NO_SUCH_DATABASE
          || isView(table, e)) {
        return null;
      }
      throw e;
    }
    return text.startsWith("CREATE TABLE ") ? text : null;
  }

  /** The AUTO_INCREMENT counter in such a text. The server prints none until it has passed 1. */
  static BigInteger counter(String text) {
    TokenSpan all = TokenSpan.of(text);
    TokenSpan options = all.from(all.skip(all.find("(")));
    int at = options.find("AUTO_INCREMENT", "=");
    return at < 0 ? BigInteger.ONE : new BigInteger(options.get(at + 2).value());
  }

  private static String statement(TableId table) {
    return "SHOW CREATE TABLE " + table;
  }

  private static String text(ResultSet row) throws SQLException {
    return new String(row.getBytes(2), UTF_8);
  }

  /** Showing a view fails without the SHOW VIEW privilege. */
  private boolean isView(TableId table, SQLException failure) {
    try {
      return "VIEW"
          .equals(
              Queries.string(
                  connection,
                  "SELECT TABLE_TYPE FROM information_schema.TABLES"
                      + " WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?",
                  table.database(),
                  table.name()));
    } catch (SQLException e) {
      failure.addSuppressed(e);
      return false;
    }
  }
}

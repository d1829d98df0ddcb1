package dev.lockstep.common.mysql;

import com.mysql.cj.NativeSession;
import com.mysql.cj.exceptions.CJException;
import com.mysql.cj.jdbc.JdbcConnection;
import com.mysql.cj.jdbc.exceptions.SQLExceptionsMapping;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/** Sends several statements in one packet. A session accepts that only during such a call. */
public final class MultiStatements {
  private MultiStatements() {}

  /** Returns the rows of each statement that has a result set. The first error ends them all. */
  public static <T> List<List<T>> run(
      Connection connection, List<String> statements, Queries.RowMapper<T> mapper)
      throws SQLException {
    List<List<T>> results = new ArrayList<>();
    allow(connection, true);
    try (Statement statement = connection.createStatement()) {
      statement.setEscapeProcessing(false);
      boolean hasRows = statement.execute(String.join(";", statements));
      for (int i = 0; i < statements.size(); i++, hasRows = statement.getMoreResults()) {
        if (hasRows) {
          results.add(rows(statement.getResultSet(), mapper));
        }
      }
    } finally {
      if (!Sessions.isClosed(connection)) {
        allow(connection, false);
      }
    }
    return results;
  }

  private static void allow(Connection connection, boolean several) throws SQLException {
    NativeSession session = (NativeSession) connection.unwrap(JdbcConnection.class).getSession();
    try {
      if (several) {
        session.enableMultiQueries();
      } else {
        session.disableMultiQueries();
      }
    } catch (CJException e) {
      throw SQLExceptionsMapping.translateException(e);
    }
  }

  private static <T> List<T> rows(ResultSet result, Queries.RowMapper<T> mapper)
      throws SQLException {
    List<T> rows = new ArrayList<>();
    while (result.next()) {
      rows.add(mapper.map(result));
    }
    return rows;
  }
}

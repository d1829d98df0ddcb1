package dev.lockstep.common.mysql;

import com.mysql.cj.conf.PropertyKey;
import com.mysql.cj.conf.RuntimeProperty;
import com.mysql.cj.jdbc.JdbcConnection;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Runs small statements with bound parameters. A statement without arguments is sent as it is, so
 * the driver does not interpret a question mark or a brace in it.
 */
public final class Queries {
  private Queries() {}

  @FunctionalInterface
  public interface RowMapper<T> {
    T map(ResultSet row) throws SQLException;
  }

  public static void execute(Connection connection, String sql, @Nullable Object... args)
      throws SQLException {
    run(connection, sql, args).close();
  }

  /** Returns the number of rows matched, changed or not. */
  public static int update(Connection connection, String sql, @Nullable Object... args)
      throws SQLException {
    try (Statement statement = run(connection, sql, args)) {
      return statement.getUpdateCount();
    }
  }

  /** The first column of the first row; null if it is NULL or there is no row. */
  public static @Nullable String string(Connection connection, String sql, @Nullable Object... args)
      throws SQLException {
    try (Statement statement = run(connection, sql, args);
        ResultSet rows = statement.getResultSet()) {
      return rows.next() ? rows.getString(1) : null;
    }
  }

  public static <T> List<T> list(
      Connection connection, String sql, RowMapper<T> mapper, @Nullable Object... args)
      throws SQLException {
    try (Statement statement = run(connection, sql, args);
        ResultSet rows = statement.getResultSet()) {
      List<T> result = new ArrayList<>();
      while (rows.next()) {
        result.add(mapper.map(rows));
      }
      return result;
    }
  }

  private static Statement run(Connection connection, String sql, @Nullable Object[] args)
      throws SQLException {
    Statement statement =
        args.length == 0 ? connection.createStatement() : connection.prepareStatement(sql);
    try {
      if (statement instanceof PreparedStatement prepared) {
        for (int i = 0; i < args.length; i++) {
          prepared.setObject(i + 1, args[i]);
        }
        prepared.execute();
      } else {
        statement.setEscapeProcessing(false);
        statement.execute(sql);
      }
      return statement;
    } catch (SQLException | RuntimeException e) {
      statement.close();
      throw e;
    }
  }

  /**
   * Sends the statement's bytes unchanged, for a session whose {@code character_set_client} is not
   * the driver's.
   */
  public static void executeBytes(Connection connection, byte[] statement) throws SQLException {
    sendBytes(connection, statement, sql -> run(connection, sql, new Object[0])).close();
  }

  /** One of the driver's methods that run a statement. */
  @FunctionalInterface
  public interface Sender<T> {
    T send(String sql) throws SQLException;
  }

  /** The driver takes only strings, so each byte passes through it as one ISO 8859-1 character. */
  public static <T> T sendBytes(Connection connection, byte[] statement, Sender<T> sender)
      throws SQLException {
    RuntimeProperty<String> encoding =
        connection
            .unwrap(JdbcConnection.class)
            .getPropertySet()
            .getStringProperty(PropertyKey.characterEncoding);
    String usual = encoding.getValue();
    encoding.setValue(StandardCharsets.ISO_8859_1.name());
    try {
      return sender.send(new String(statement, StandardCharsets.ISO_8859_1));
    } finally {
      encoding.setValue(usual);
    }
  }
}

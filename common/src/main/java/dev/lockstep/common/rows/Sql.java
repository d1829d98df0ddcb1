package dev.lockstep.common.rows;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.util.ByteArrayBuilder;
import com.mysql.cj.NativeSession;
import com.mysql.cj.exceptions.MysqlErrorNumbers;
import com.mysql.cj.jdbc.JdbcConnection;
import com.mysql.cj.jdbc.exceptions.PacketTooBigException;
import dev.lockstep.common.Refusal;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.value.Collation;
import dev.lockstep.common.value.SqlText;
import java.io.ByteArrayInputStream;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * One statement, which can be sent any number of times. A large value is streamed into a session
 * variable by a server-side prepared statement, and the statement names that variable. So only each
 * value by itself has to fit {@code max_allowed_packet}, and results always come in the text
 * protocol.
 */
public final class Sql implements SqlText {
  /** Takes the row at which a result stands. */
  public interface RowHandler {
    void row(ResultSet result) throws SQLException;
  }

  private static final String VARIABLE = "@lockstep_";

  /**
   * A value over {@link #MEDIUM_VALUE} bytes goes into a session variable if it would make the
   * statement longer than this. The server takes it in far sooner than it parses a binary literal,
   * which pays for the round trips.
   */
  private static final int LONG_TEXT = 64 * 1024;

  private static final int MEDIUM_VALUE = 16 * 1024;

  private final ByteArrayBuilder text = new ByteArrayBuilder();
  private final List<byte[]> large = new ArrayList<>();
  private final List<String> unchecked = new ArrayList<>();
  private int warnings;

  @Override
  public Sql append(String sql) {
    text.write(sql.getBytes(UTF_8));
    return this;
  }

  @Override
  public Sql append(long number) {
    return append(Long.toString(number));
  }

  /** Has a part of the statement written here. */
  public Sql write(Consumer<Sql> part) {
    part.accept(this);
    return this;
  }

  @Override
  public Sql string(String value) {
    if (value.length() > LARGE) {
      return append("CONVERT(").bytes(value.getBytes(UTF_8)).append(" USING utf8mb4)");
    }
    // Both calls return the same string when there is nothing to escape.
    String escaped = value.replace("\\", "\\\\").replace("'", "''");
    text.append('\'');
    text.write(escaped.getBytes(UTF_8));
    text.append('\'');
    return this;
  }

  @Override
  public Sql bytes(byte[] value) {
    if (value.length > MEDIUM_VALUE && (long) text.size() + value.length > LONG_TEXT) {
      append(VARIABLE).append(large.size());
      large.add(value);
    } else {
      append("_binary'").escaped(value).append("'");
    }
    return this;
  }

  /**
   * No byte of a UTF-8 character looks like a quote or a backslash, so these alone need doubling.
   */
  private Sql escaped(byte[] value) {
    int from = 0;
    for (int i = 0; i < value.length; i++) {
      if (value[i] == '\'' || value[i] == '\\') {
        text.write(value, from, i + 1 - from);
        from = i;
      }
    }
    text.write(value, from, value.length - from);
    return this;
  }

  /**
   * The literal may raise a warning, so a separate SET assigns it to a variable and the statement
   * itself raises none.
   */
  @Override
  public Sql unchecked(byte[] value, Collation collation) {
    String variable = VARIABLE + "text" + unchecked.size();
    unchecked.add(
        variable
            + "=_"
            + collation.charset()
            + " x'"
            + HexFormat.of().formatHex(value)
            + "' COLLATE "
            + collation);
    return append(variable);
  }

  /** Runs the statement and returns how many rows it matched. */
  public long update(Connection connection) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.setEscapeProcessing(false);
      long rows = Queries.sendBytes(connection, prepare(connection), statement::executeLargeUpdate);
      warnings = session(connection).getProtocol().getWarningCount();
      // Another statement would wipe the warnings before the caller could read them.
      if (warnings == 0) {
        release(connection);
      }
      return rows;
    } catch (SQLException e) {
      refuseIfTooLarge(e);
      throw e;
    }
  }

  /** How many warnings and notes the last {@link #update} raised. */
  public int warnings() {
    return warnings;
  }

  public void query(Connection connection, RowHandler handler) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.setEscapeProcessing(false);
      statement.setFetchSize(Integer.MIN_VALUE);
      try (ResultSet rows =
          Queries.sendBytes(connection, prepare(connection), statement::executeQuery)) {
        while (rows.next()) {
          handler.row(rows);
        }
      }
      release(connection);
    } catch (SQLException e) {
      refuseIfTooLarge(e);
      throw e;
    }
  }

  public <T> List<T> list(Connection connection, Queries.RowMapper<T> mapper) throws SQLException {
    List<T> rows = new ArrayList<>();
    query(connection, result -> rows.add(mapper.map(result)));
    return rows;
  }

  /**
   * Sends the large values and returns the text. Sizes are checked first, because a server answers
   * an oversized packet by hanging up, which looks like a transient error.
   */
  private byte[] prepare(Connection connection) throws SQLException {
    int limit = packetLimit(connection);
    int framing = 16;
    requireFit(text.size() + framing, limit, "A statement");
    for (byte[] value : large) {
      requireFit(value.length, limit, "A value");
    }
    if (!large.isEmpty()) {
      try (PreparedStatement statement =
          connection.unwrap(JdbcConnection.class).serverPrepareStatement(assigningLarge("?"))) {
        for (int i = 0; i < large.size(); i++) {
          statement.setBinaryStream(i + 1, new ByteArrayInputStream(large.get(i)));
        }
        statement.execute();
      }
    }
    if (!unchecked.isEmpty()) {
      Queries.execute(connection, "SET " + String.join(",", unchecked));
    }
    byte[] bytes = text.toByteArray();
    // The builder may have emptied itself, and a statement that fails can be sent again.
    text.reset();
    text.write(bytes);
    return bytes;
  }

  private void release(Connection connection) throws SQLException {
    if (!large.isEmpty()) {
      Queries.execute(connection, assigningLarge("NULL"));
    }
  }

  private String assigningLarge(String value) {
    return IntStream.range(0, large.size())
        .mapToObj(i -> VARIABLE + i + "=" + value)
        .collect(Collectors.joining(",", "SET ", ""));
  }

  private static void requireFit(int bytes, int limit, String what) {
    if (bytes > limit) {
      throw new Refusal(tooLarge(what + " of " + bytes + " bytes"));
    }
  }

  private static void refuseIfTooLarge(SQLException e) {
    if (e instanceof PacketTooBigException
        || e.getErrorCode() == MysqlErrorNumbers.ER_NET_PACKET_TOO_LARGE
        || e.getErrorCode() == MysqlErrorNumbers.ER_WARN_ALLOWED_PACKET_OVERFLOWED) {
      // The cause is left out, so that it cannot be taken for a lost connection and retried.
      throw new Refusal(tooLarge("A row"));
    }
  }

  static String tooLarge(String what) {
    return what
        + " exceeds the server's max_allowed_packet. Raise it there, as with SET PERSIST"
        + " max_allowed_packet = 1073741824, then restart the task. "
        + Refusal.IF_MANAGED;
  }

  /** The session's max_allowed_packet. */
  public static int packetLimit(Connection connection) throws SQLException {
    return session(connection)
        .getServerSession()
        .getServerVariable("max_allowed_packet", Integer.MAX_VALUE);
  }

  private static NativeSession session(Connection connection) throws SQLException {
    return (NativeSession) connection.unwrap(JdbcConnection.class).getSession();
  }
}

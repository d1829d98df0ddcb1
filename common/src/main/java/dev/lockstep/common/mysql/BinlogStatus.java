package dev.lockstep.common.mysql;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.position.GtidSet;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.List;

/** Reads a server's UUID and how far its binlog reaches. */
public final class BinlogStatus {
  public static final String NO_BINLOG =
      "The source keeps no binlog (log_bin is OFF). Restart it without skip-log-bin.";

  private BinlogStatus() {}

  public static String serverUuid(Connection connection) throws SQLException {
    return requireNonNull(Queries.string(connection, "SELECT @@server_uuid"));
  }

  public static GtidSet executed(Connection connection) throws SQLException {
    return GtidSet.parse(
        requireNonNull(Queries.string(connection, "SELECT @@global.gtid_executed")));
  }

  /**
   * Reads the binlog's end. A snapshot that was opened before this call sees no transaction past
   * that position.
   */
  public static FilePosition end(Connection connection) throws SQLException {
    List<FilePosition> end =
        Queries.list(
            connection,
            statusQuery(connection),
            row -> new FilePosition(row.getString(1), row.getLong(2)));
    if (end.isEmpty()) {
      throw new Refusal(NO_BINLOG);
    }
    return end.get(0);
  }

  public static String statusQuery(Connection connection) throws SQLException {
    DatabaseMetaData server = connection.getMetaData();
    boolean before82 =
        server.getDatabaseMajorVersion() == 8 && server.getDatabaseMinorVersion() < 2;
    return before82 ? "SHOW MASTER STATUS" : "SHOW BINARY LOG STATUS";
  }
}

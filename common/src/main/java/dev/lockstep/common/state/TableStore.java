package dev.lockstep.common.state;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.state.TableStatus.Standing;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.wire.Json;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.List;

/**
 * One sink's rows of {@code table_status} and {@code table_detail}. The primary key of {@code
 * table_status} allows one owner for each table.
 */
public final class TableStore {
  private static final String BY_NAME = " WHERE table_schema = ? AND table_name = ?";

  /**
   * A table that is set aside or released is always {@code diverged}, so the server need not parse
   * any other table's detail to tell its standing.
   */
  private static final String STATUSES =
      """
      SELECT s.table_schema, s.table_name, IFNULL(source_schema, s.table_schema),
        IFNULL(source_table, s.table_name), state, reason, rows_copied, rows_estimated,
        rows_verified, last_verified_at, mismatches, repairs, replicated,
        detail->'$.progress.setAside' IS NOT NULL AS set_aside,
        detail->>'$.released' = 'true' AS out_of_scope,
        detail->>'$.progress.copies' AS copies,
        detail->>'$.progress.passOpen' = 'false' AS pass_closed,
        (SELECT force_state FROM %s c WHERE c.connector = s.connector) = ? AS sink_released
      FROM %s s LEFT JOIN %s d ON d.table_schema = s.table_schema AND d.table_name = s.table_name
        AND IF(? OR state = 'diverged', JSON_VALID(detail), FALSE)
      WHERE connector = ? ORDER BY 1, 2
      """;

  /** A table's JSON in {@code table_detail}, which is empty if that row is missing. */
  public record Stored(TableId target, boolean replicated, String detail) {}

  private final Connection connection;
  private final SinkIdentity sink;
  private final TableId statuses;
  private final TableId details;

  TableStore(Connection connection, SinkIdentity sink) {
    this.connection = connection;
    this.sink = sink;
    this.statuses = StateTable.STATUS.of(sink);
    this.details = StateTable.DETAIL.of(sink);
  }

  /** The sink's tables, those that it has released too. */
  public List<TableId> names() throws SQLException {
    String query = "SELECT table_schema, table_name FROM " + statuses + " WHERE connector = ?";
    return Queries.list(connection, query, row -> name(row, 1), sink.connector());
  }

  public List<Stored> details() throws SQLException {
    return Queries.list(
        connection,
        "SELECT table_schema, table_name, replicated, IFNULL(detail, '') FROM %s LEFT JOIN %s USING (table_schema, table_name) WHERE connector = ?"
            .formatted(statuses, details),
        row -> new Stored(name(row, 1), row.getBoolean(3), row.getString(4)),
        sink.connector());
  }

  /** The columns that the target's owner has added to the table, which the source lacks. */
  public List<String> ownColumns(TableId target) throws SQLException {
    String query =
        "SELECT IF(JSON_VALID(detail), detail->'$.own.columns', NULL) FROM " + details + BY_NAME;
    String names = Queries.string(connection, query, target.database(), target.name());
    return names == null ? List.of() : List.of(Json.read(names, String[].class));
  }

  /**
   * The sink must have a checkpoint. Only with {@code inDetail} does every table get its {@link
   * TableStatus.Detail}.
   */
  public List<TableStatus> statuses(boolean inDetail) throws SQLException {
    try {
      return Queries.list(
          connection,
          STATUSES.formatted(StateTable.CHECKPOINT.of(sink), statuses, details),
          row -> status(row, inDetail),
          CheckpointRow.RELEASED,
          inDetail,
          sink.connector());
    } catch (SQLException e) {
      if (e.getErrorCode() == MysqlErrorNumbers.ER_NO_SUCH_TABLE) {
        throw sink.damaged("one of its tables is missing");
      }
      throw e;
    }
  }

  private static TableStatus status(ResultSet row, boolean inDetail) throws SQLException {
    LocalDateTime verified = row.getObject("last_verified_at", LocalDateTime.class);
    return new TableStatus(
        name(row, 1),
        name(row, 3),
        TableState.parse(row.getString("state")),
        standing(row),
        row.getString("reason"),
        row.getLong("rows_copied"),
        row.getLong("rows_estimated"),
        row.getLong("rows_verified"),
        verified == null ? null : verified.toInstant(ZoneOffset.UTC),
        row.getLong("mismatches"),
        row.getLong("repairs"),
        inDetail
            ? new TableStatus.Detail(row.getLong("copies"), !row.getBoolean("pass_closed"))
            : TableStatus.Detail.UNREAD);
  }

  /** {@link #releaseAll} leaves the details alone, so they still say which tables were in scope. */
  private static Standing standing(ResultSet row) throws SQLException {
    if (row.getBoolean("replicated")) {
      return row.getBoolean("set_aside") ? Standing.SET_ASIDE : Standing.REPLICATED;
    }
    boolean withSink = row.getBoolean("sink_released") && !row.getBoolean("out_of_scope");
    return withSink ? Standing.RELEASED_WITH_SINK : Standing.RELEASED;
  }

  /** Reads a table's name from this column and the next. */
  static TableId name(ResultSet row, int column) throws SQLException {
    return new TableId(row.getString(column), row.getString(column + 1));
  }

  /** Makes this sink the table's owner, unless another sink replicates it: then it refuses. */
  public void claim(TableId target) throws SQLException {
    if (!insert(target) && !(delete(statuses, target, " AND NOT replicated") && insert(target))) {
      String query = "SELECT connector FROM " + statuses + BY_NAME + " FOR SHARE";
      throw sink.notTheOwner(
          target,
          String.valueOf(Queries.string(connection, query, target.database(), target.name())));
    }
  }

  private boolean insert(TableId target) throws SQLException {
    try {
      Queries.execute(
          connection,
          "INSERT INTO " + statuses + " (connector, table_schema, table_name) VALUES (?, ?, ?)",
          sink.connector(),
          target.database(),
          target.name());
      return true;
    } catch (SQLException e) {
      if (e.getErrorCode() == MysqlErrorNumbers.ER_DUP_ENTRY) {
        return false;
      }
      throw e;
    }
  }

  /** Writes both rows of a table that this sink has {@linkplain #claim claimed}. */
  public void update(TableStatus status, String detail) throws SQLException {
    TableId target = status.target();
    int own =
        Queries.update(
            connection,
            "UPDATE "
                + statuses
                + " SET state = ?, reason = ?, rows_copied = ?, rows_estimated = ?,"
                + " rows_verified = ?, last_verified_at = ?, mismatches = ?, repairs = ?,"
                + " source_schema = ?, source_table = ?, replicated = ?, updated_at = NOW(3)"
                + BY_NAME
                + " AND connector = ?",
            status.state().toString(),
            status.reason(),
            status.rowsCopied(),
            status.rowsEstimated(),
            status.rowsVerified(),
            StateTable.dateTime(status.lastVerified()),
            status.mismatches(),
            status.repairs(),
            status.source().database(),
            status.source().name(),
            status.replicated(),
            target.database(),
            target.name(),
            sink.connector());
    if (own != 1) {
      throw sink.damaged("its row for " + target + " in table_status is gone");
    }
    Queries.execute(
        connection,
        "INSERT INTO "
            + details
            + " (table_schema, table_name, detail) VALUES (?, ?, ?)"
            + " ON DUPLICATE KEY UPDATE detail = VALUES(detail)",
        target.database(),
        target.name(),
        detail);
  }

  public void delete(TableId target) throws SQLException {
    delete(statuses, target, "");
    delete(details, target, "");
  }

  private boolean delete(TableId from, TableId target, String condition) throws SQLException {
    String statement = "DELETE FROM " + from + BY_NAME + condition;
    return Queries.update(connection, statement, target.database(), target.name()) > 0;
  }

  boolean isEmpty() throws SQLException {
    String query = "SELECT 1 FROM " + statuses + " WHERE connector = ? LIMIT 1";
    return Queries.string(connection, query, sink.connector()) == null;
  }

  void releaseAll() throws SQLException {
    Queries.execute(
        connection,
        "UPDATE "
            + statuses
            + " SET replicated = FALSE, state = 'diverged', reason = 'Its sink was released.',"
            + " updated_at = NOW(3) WHERE connector = ? AND replicated",
        sink.connector());
  }

  void deleteAll() throws SQLException {
    Queries.execute(
        connection,
        "DELETE FROM %s WHERE (table_schema, table_name) IN (SELECT table_schema, table_name FROM %s WHERE connector = ?)"
            .formatted(details, statuses),
        sink.connector());
    Queries.execute(
        connection, "DELETE FROM " + statuses + " WHERE connector = ?", sink.connector());
  }
}

package dev.lockstep.common.state;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.Slices;
import dev.lockstep.common.state.TableStatus.Standing;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.wire.Json;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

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

  private static final String WRITE_STATUSES =
      """
      INSERT INTO %s (connector, table_schema, table_name, state, reason, rows_copied,
        rows_estimated, rows_verified, last_verified_at, mismatches, repairs, source_schema,
        source_table, replicated) VALUES %s
      ON DUPLICATE KEY UPDATE state = VALUES(state), reason = VALUES(reason),
        rows_copied = VALUES(rows_copied), rows_estimated = VALUES(rows_estimated),
        rows_verified = VALUES(rows_verified), last_verified_at = VALUES(last_verified_at),
        mismatches = VALUES(mismatches), repairs = VALUES(repairs),
        source_schema = VALUES(source_schema), source_table = VALUES(source_table),
        replicated = VALUES(replicated), updated_at = NOW(3)
      """;

  private static final String WRITE_DETAILS =
      "INSERT INTO %s (table_schema, table_name, detail) VALUES %s ON DUPLICATE KEY UPDATE detail ="
          + " VALUES(detail)";

  static final int ROWS_PER_STATEMENT = 200;

  /** In characters. It keeps a statement well within a small {@code max_allowed_packet}. */
  private static final int DETAIL_PER_STATEMENT = 200_000;

  /** What to store of a table: its status, and its JSON for {@code table_detail}. */
  public record Update(TableStatus status, String detail) {}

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

  /** Makes this sink the tables' owner, unless another sink replicates one: then it refuses. */
  public void claim(List<TableId> targets) throws SQLException {
    for (List<TableId> some : Slices.of(targets, ROWS_PER_STATEMENT)) {
      if (!insert(some)) {
        for (TableId target : some) {
          claimIfFree(target);
        }
      }
    }
  }

  private void claimIfFree(TableId target) throws SQLException {
    List<TableId> one = List.of(target);
    if (!insert(one) && !(delete(statuses, target, " AND NOT replicated") && insert(one))) {
      String query = "SELECT connector FROM " + statuses + BY_NAME + " FOR SHARE";
      throw sink.notTheOwner(
          target,
          String.valueOf(Queries.string(connection, query, target.database(), target.name())));
    }
  }

  /** Returns false, and inserts no row, if any of the tables has one. */
  private boolean insert(List<TableId> targets) throws SQLException {
    try {
      ValueRows rows = new ValueRows();
      targets.forEach(target -> rows.add(sink.connector(), target.database(), target.name()));
      Queries.execute(
          connection,
          "INSERT INTO " + statuses + " (connector, table_schema, table_name) VALUES " + rows.sql(),
          rows.values());
      return true;
    } catch (SQLException e) {
      if (e.getErrorCode() == MysqlErrorNumbers.ER_DUP_ENTRY) {
        return false;
      }
      throw e;
    }
  }

  /** Writes both rows of each table, which this sink must have {@linkplain #claim claimed}. */
  public void update(List<Update> tables) throws SQLException {
    List<Update> some = new ArrayList<>();
    long characters = 0;
    for (Update table : tables) {
      characters += table.detail().length();
      if (!some.isEmpty()
          && (some.size() == ROWS_PER_STATEMENT || characters > DETAIL_PER_STATEMENT)) {
        write(some);
        some.clear();
        characters = table.detail().length();
      }
      some.add(table);
    }
    if (!some.isEmpty()) {
      write(some);
    }
  }

  private void write(List<Update> tables) throws SQLException {
    lockOwnRows(tables.stream().map(table -> table.status().target()).toList());
    ValueRows statusRows = new ValueRows();
    ValueRows detailRows = new ValueRows();
    for (Update table : tables) {
      TableStatus status = table.status();
      TableId target = status.target();
      statusRows.add(
          sink.connector(),
          target.database(),
          target.name(),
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
          status.replicated());
      detailRows.add(target.database(), target.name(), table.detail());
    }
    Queries.execute(
        connection, WRITE_STATUSES.formatted(statuses, statusRows.sql()), statusRows.values());
    Queries.execute(
        connection, WRITE_DETAILS.formatted(details, detailRows.sql()), detailRows.values());
  }

  /** The index is forced, since a scan would lock other sinks' rows too. */
  private void lockOwnRows(List<TableId> targets) throws SQLException {
    ValueRows names = ValueRows.ofNames(targets);
    String query =
        "SELECT table_schema, table_name FROM %s FORCE INDEX (PRIMARY) WHERE connector = ? AND (table_schema, table_name) IN (%s) FOR UPDATE"
            .formatted(statuses, names.sql());
    Set<TableId> own =
        Set.copyOf(
            Queries.list(
                connection, query, row -> name(row, 1), names.valuesAfter(sink.connector())));
    for (TableId target : targets) {
      if (!own.contains(target)) {
        throw sink.damaged("its row for " + target + " in table_status is gone");
      }
    }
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

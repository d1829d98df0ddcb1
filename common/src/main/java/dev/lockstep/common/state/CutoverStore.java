package dev.lockstep.common.state;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.table.TableId;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;

/** One sink's row in the table {@code cutover}, which the first cut-over creates. */
public final class CutoverStore {
  /** {@code detail} is the JSON that a rerun of the cut-over needs. */
  public record Entry(CutoverStep step, String detail) {}

  private final Connection connection;
  private final SinkIdentity sink;
  private final TableId table;

  CutoverStore(Connection connection, SinkIdentity sink) {
    this.connection = connection;
    this.sink = sink;
    this.table = StateTable.CUTOVER.of(sink);
  }

  public void create() throws SQLException {
    StateTable.CUTOVER.create(connection, sink);
  }

  /** A row past FENCING counts only while the sink is released: its name may be in use again. */
  public Optional<Entry> read() throws SQLException {
    try {
      return Queries.list(
              connection,
              "SELECT step, j.detail FROM %s j JOIN %s USING (connector) WHERE connector = ? AND (step = 'FENCING' OR force_state = ?)"
                  .formatted(table, StateTable.CHECKPOINT.of(sink)),
              row -> new Entry(CutoverStep.valueOf(row.getString(1)), row.getString(2)),
              sink.connector(),
              CheckpointRow.RELEASED)
          .stream()
          .findAny();
    } catch (SQLException e) {
      if (e.getErrorCode() != MysqlErrorNumbers.ER_NO_SUCH_TABLE) {
        throw e;
      }
      return Optional.empty();
    }
  }

  public void write(CutoverStep step, String detail) throws SQLException {
    Queries.execute(
        connection,
        "REPLACE INTO " + table + " VALUES (?, ?, ?, NOW(3))",
        sink.connector(),
        step.name(),
        detail);
  }

  public void delete() throws SQLException {
    try {
      Queries.execute(
          connection, "DELETE FROM " + table + " WHERE connector = ?", sink.connector());
    } catch (SQLException e) {
      if (e.getErrorCode() != MysqlErrorNumbers.ER_NO_SUCH_TABLE) {
        throw e;
      }
    }
  }
}

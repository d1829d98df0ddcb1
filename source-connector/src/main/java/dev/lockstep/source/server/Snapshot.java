package dev.lockstep.source.server;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.mysql.BinlogStatus;
import dev.lockstep.common.mysql.MultiStatements;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.position.GtidSet;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.table.TableId;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An open snapshot's watermarks. The statements that read them and open it go to the server in one
 * packet, so the watermarks lie as close together at any distance from the source.
 *
 * @param visible a position that the snapshot includes; null if commits in flight left that unknown
 * @param end a position past which it sees nothing
 */
public record Snapshot(@Nullable Position visible, FilePosition end) {
  /**
   * Opens a snapshot that holds the tables' metadata locks until {@link #close}. They are taken
   * before {@code end} is read, so any DDL that a read could see lies before it.
   *
   * @param commitMillis without GTIDs, how long to give the commits in flight to become visible
   */
  public static Snapshot open(
      Connection connection, List<TableId> tables, boolean byGtid, int commitMillis)
      throws SQLException {
    String status = BinlogStatus.statusQuery(connection);
    List<String> statements = new ArrayList<>(List.of(DeadWorkerGuard.LIMIT_IDLING));
    if (byGtid) {
      statements.add("SELECT @@global.gtid_executed");
    } else {
      String pause = "DO SLEEP(" + commitMillis + " / 1000)";
      Collections.addAll(statements, status, CommitLocks.HOLDERS, pause, CommitLocks.HOLDERS);
    }
    statements.add("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
    tables.forEach(table -> statements.add("SELECT 1 FROM " + table + " LIMIT 0"));
    statements.add(status);

    List<List<List<String>>> results = MultiStatements.run(connection, statements, Snapshot::cells);
    FilePosition end = position(results.get(results.size() - 1));
    if (byGtid) {
      return new Snapshot(GtidSet.parse(results.get(0).get(0).get(0)), end);
    }
    boolean drained = Collections.disjoint(commits(results.get(1)), commits(results.get(2)));
    return new Snapshot(drained ? position(results.get(0)) : null, end);
  }

  /** Lets go of the connection's snapshot and its locks. */
  public static void close(Connection connection) throws SQLException {
    Queries.execute(connection, "COMMIT");
    Queries.execute(connection, DeadWorkerGuard.ALLOW_IDLING);
  }

  private static FilePosition position(List<List<String>> status) {
    if (status.isEmpty()) {
      throw new Refusal(BinlogStatus.NO_BINLOG);
    }
    return new FilePosition(status.get(0).get(0), Long.parseLong(status.get(0).get(1)));
  }

  private static Set<String> commits(List<List<String>> locks) {
    return CommitLocks.withoutOwn(new HashSet<>(locks.stream().map(row -> row.get(0)).toList()));
  }

  private static List<String> cells(ResultSet row) throws SQLException {
    List<String> cells = new ArrayList<>();
    for (int i = 1; i <= row.getMetaData().getColumnCount(); i++) {
      cells.add(row.getString(i));
    }
    return cells;
  }
}

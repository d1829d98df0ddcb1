package dev.lockstep.sink.mysql.ddl;

import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.destination.TargetSchema.NewTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Tables that several sessions create side by side, since each CREATE TABLE waits for the disk. */
public final class ParallelCreation {

  private final Queue<NewTable> left;

  public ParallelCreation(List<NewTable> tables) {
    left = new ConcurrentLinkedQueue<>(tables);
  }

  /** Creates tables until none is left, and returns those that the target has accepted. */
  public List<TableId> work(Connection connection) throws SQLException {
    List<TableId> created = new ArrayList<>();
    try (SessionVariables session = new SessionVariables(connection)) {
      TableDdlStatements.acceptDefinitions(session);
      for (NewTable table = left.poll(); table != null; table = left.poll()) {
        if (tryCreate(connection, table)) {
          created.add(table.definition().id());
        }
      }
    } finally {
      // If this session has failed, the others need not go on.
      left.clear();
    }
    return created;
  }

  private static boolean tryCreate(Connection connection, NewTable table) throws SQLException {
    try {
      TableDdlStatements.createAccepted(connection, table.definition(), table.autoIncrement());
      return true;
    } catch (SQLException e) {
      if (Failures.isTransient(e)) {
        throw e;
      }
      return false;
    }
  }
}

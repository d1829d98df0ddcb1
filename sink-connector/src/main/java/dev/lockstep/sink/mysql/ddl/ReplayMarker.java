package dev.lockstep.sink.mysql.ddl;

import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableId;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * An empty table in the state database that is renamed along with each RENAME TABLE. A swap can
 * leave every definition as it was, and then only the marker shows that the statement ran.
 */
public final class ReplayMarker {
  private final TableId tick;
  private final TableId tock;

  public ReplayMarker(SinkIdentity sink) {
    this.tick = new TableId(sink.stateDatabase(), sink.privateName("tick"));
    this.tock = new TableId(sink.stateDatabase(), sink.privateName("tock"));
  }

  /** Which of its two names it has, as 0 or 1. Creates it if it is missing, which commits. */
  public int side(Connection connection) throws SQLException {
    Catalog catalog = new Catalog(connection);
    if (catalog.definition(tock) != null) {
      return 1;
    }
    if (catalog.definition(tick) == null) {
      Queries.execute(connection, "CREATE TABLE " + tick + " (id INT PRIMARY KEY)");
    }
    return 0;
  }

  /** Renames the tables and the marker in one statement. */
  public void renameWith(Connection session, List<TableDdl.Rename> renames, RenameRules rename)
      throws SQLException {
    List<String> steps = new ArrayList<>();
    for (TableDdl.Rename step : renames) {
      TableId to = rename.apply(step.to());
      TableDdlStatements.createDatabaseIfMissing(session, to.database(), null);
      steps.add(rename.apply(step.from()) + " TO " + to);
    }
    steps.add(side(session) == 0 ? tick + " TO " + tock : tock + " TO " + tick);
    Queries.execute(session, "SET SESSION foreign_key_checks = 0");
    Queries.execute(session, "RENAME TABLE " + String.join(", ", steps));
  }
}

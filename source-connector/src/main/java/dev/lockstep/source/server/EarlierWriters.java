package dev.lockstep.source.server;

import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Grants;
import dev.lockstep.common.mysql.Problem;
import dev.lockstep.common.mysql.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * Finds the writers that a change of the binlog's settings has not reached. A session keeps the
 * values that it began with, and an open transaction keeps the events that it has made so far. A
 * stream that began now would meet their events.
 */
public final class EarlierWriters {
  private static final int NAMED = 10;

  private static final String CHANGED =
      """
      SELECT VARIABLE_NAME FROM performance_schema.variables_info WHERE VARIABLE_SOURCE = 'DYNAMIC'
        AND VARIABLE_NAME IN
          ('binlog_format', 'binlog_row_image', 'binlog_row_value_options', 'binlog_row_metadata')
      """;

  private static final String SESSIONS =
      """
      SELECT CONCAT(PROCESSLIST_ID, ' (', CONCAT_WS('@', PROCESSLIST_USER, PROCESSLIST_HOST), ')')
      FROM performance_schema.variables_by_thread own
      JOIN performance_schema.global_variables server USING (VARIABLE_NAME)
      JOIN performance_schema.threads USING (THREAD_ID)
      WHERE VARIABLE_NAME = ? AND own.VARIABLE_VALUE <> server.VARIABLE_VALUE
        AND PROCESSLIST_ID <> CONNECTION_ID()
        AND PROCESSLIST_COMMAND NOT IN ('Daemon', 'Binlog Dump', 'Binlog Dump GTID')
      ORDER BY PROCESSLIST_ID
      """;

  /** InnoDB gives a transaction's start in the system's time zone, and in whole seconds. */
  private static final String TRANSACTIONS =
      """
      SELECT trx_mysql_thread_id FROM information_schema.INNODB_TRX
      WHERE trx_rows_modified > 0 AND CONVERT_TZ(trx_started, 'SYSTEM', @@time_zone) <=
        (SELECT SET_TIME FROM performance_schema.variables_info WHERE VARIABLE_NAME = ?)
      ORDER BY 1
      """;

  private EarlierWriters() {}

  static boolean areVisibleTo(Grants grants) {
    return grants.has("PROCESS", null) && grants.has("SELECT", "performance_schema");
  }

  /** Finds none for an account that may not see other sessions. */
  public static List<Problem> problems(Connection connection) throws SQLException {
    List<Problem> problems = new ArrayList<>();
    if (!areVisibleTo(Grants.of(connection))) {
      return problems;
    }
    for (String setting : Queries.list(connection, CHANGED, row -> row.getString(1))) {
      boolean global = setting.equals("binlog_row_metadata");
      List<String> writers =
          global
              ? lastingTransactions(connection, setting)
              : Queries.list(connection, SESSIONS, row -> row.getString(1), setting);
      if (!writers.isEmpty()) {
        problems.add(
            new Problem(
                Endpoint.HOSTNAME,
                (global
                        ? "These sessions of the source have a transaction from before %s was"
                            + " changed: %s. Wait until they commit."
                        : "These sessions of the source do not have its new %s: %s. Have them"
                            + " reconnect.")
                    .formatted(setting, listed(writers))));
      }
    }
    return problems;
  }

  /**
   * A busy server always has transactions from the very second of the change, so they get two
   * seconds to end. InnoDB refreshes its list only after 100 ms without a reader.
   */
  private static List<String> lastingTransactions(Connection connection, String setting)
      throws SQLException {
    for (int looks = 1; ; looks++) {
      Queries.execute(connection, "DO SLEEP(0.2)");
      List<String> open = Queries.list(connection, TRANSACTIONS, row -> row.getString(1), setting);
      if (open.isEmpty() || looks == 10) {
        return open;
      }
    }
  }

  private static String listed(List<String> writers) {
    return writers.size() <= NAMED
        ? String.join(", ", writers)
        : String.join(", ", writers.subList(0, NAMED))
            + " and %d more".formatted(writers.size() - NAMED);
  }
}

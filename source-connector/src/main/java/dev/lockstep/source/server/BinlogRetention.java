package dev.lockstep.source.server;

import dev.lockstep.common.mysql.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** How many seconds the source keeps a binlog file after its last write; NaN if not known. */
public final class BinlogRetention {
  public static final double NEVER_EXPIRES = Double.POSITIVE_INFINITY;

  private BinlogRetention() {}

  public static double read(Connection connection) throws SQLException {
    String rdsTable =
        "SELECT 1 FROM information_schema.TABLES WHERE TABLE_SCHEMA = 'mysql' AND TABLE_NAME ="
            + " 'rds_configuration'";
    if (Queries.string(connection, rdsTable) != null) {
      return ofRds(
          Queries.list(
              connection,
              "SELECT value FROM mysql.rds_configuration WHERE name = 'binlog retention hours'",
              row -> Objects.requireNonNullElse(row.getString(1), "0")));
    }
    return of(
        new SourceServer(connection)
            .variables(
                "binlog_expire_logs_seconds",
                "expire_logs_days",
                "binlog_expire_logs_auto_purge",
                "binlog_space_limit",
                "basedir",
                "aurora_version",
                "version"));
  }

  /** Without a retention, which the table holds as NULL, RDS purges a file as soon as it can. */
  private static double ofRds(List<String> hours) {
    return hours.size() == 1 && hours.get(0).matches("\\d{1,9}")
        ? (double) Duration.ofHours(Long.parseLong(hours.get(0))).toSeconds()
        : Double.NaN;
  }

  static double of(Map<String, String> variables) {
    boolean purgedByProvider =
        variables.containsKey("aurora_version")
            || variables.getOrDefault("basedir", "").startsWith("/rdsdbbin")
            || variables.getOrDefault("version", "").matches(".*-(google|azure).*");
    // Percona Server also purges by size.
    if (purgedByProvider || number(variables, "binlog_space_limit") > 0) {
      return Double.NaN;
    } else if ("OFF".equals(variables.get("binlog_expire_logs_auto_purge"))) {
      return NEVER_EXPIRES;
    }
    double seconds = number(variables, "binlog_expire_logs_seconds");
    double days = number(variables, "expire_logs_days");
    if (seconds > 0) {
      return seconds;
    }
    return days > 0 ? days * (double) Duration.ofDays(1).toSeconds() : NEVER_EXPIRES;
  }

  private static double number(Map<String, String> variables, String name) {
    return Double.parseDouble(variables.getOrDefault(name, "0"));
  }
}

package dev.lockstep.testbed.crash;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.source.server.BinlogRetention;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The source's metrics report no margin that is not known. */
class BinlogMarginIT {
  private static final List<String> GAUGES =
      List.of("binlog-margin-seconds", "binlog-margin-bytes", "unstored-binlog-bytes");

  @Test
  void followsTheRetentionThatIsInForceAndIsNaNWithoutAMeasurement() throws SQLException {
    try (MySqlServer source = MySqlServer.start();
        Pipeline pipeline = Pipeline.on(source, Shared.target())) {
      assertThat(retentionWith(source, "binlog_expire_logs_seconds = 600")).isEqualTo(600);
      if (source.value("SELECT VERSION()").startsWith("8.0")) {
        source.execute("SET GLOBAL binlog_expire_logs_seconds = 0");
        assertThat(retentionWith(source, "expire_logs_days = 2")).isEqualTo(2 * 86_400);
      }
      assertThat(retentionWith(source, "binlog_expire_logs_auto_purge = OFF")).isInfinite();

      // As on Amazon RDS, where the server's own variables do not decide.
      source.execute(
          "SET sql_log_bin = 0",
          "SET GLOBAL binlog_expire_logs_seconds = 0",
          "CREATE TABLE mysql.rds_configuration (name VARCHAR(100), value VARCHAR(100))",
          "INSERT INTO mysql.rds_configuration VALUES ('binlog retention hours', '2')");
      pipeline.sql("CREATE TABLE t (id INT PRIMARY KEY)").start().awaitVerified();
      pipeline.await("the margin is measured", () -> gauge(pipeline, GAUGES.get(0)) > 0);
      assertThat(gauge(pipeline, GAUGES.get(0)))
          .isBetween(7000.0, (double) Duration.ofHours(2).toSeconds());

      source.execute(
          "SET sql_log_bin = 0", "REVOKE REPLICATION CLIENT ON *.* FROM lockstep_source");
      // A session keeps the global privileges that it began with.
      source
          .column(
              "SELECT id FROM information_schema.processlist WHERE user = 'lockstep_source' AND"
                  + " command NOT LIKE 'Binlog%'")
          .forEach(id -> source.execute("KILL " + id));
      pipeline.await(
          "the failed measurement shows",
          () -> GAUGES.stream().allMatch(name -> Double.isNaN(gauge(pipeline, name))));
    }
  }

  private static double retentionWith(MySqlServer source, String setting) throws SQLException {
    source.execute("SET GLOBAL " + setting);
    try (Connection connection = source.connect(Account.SOURCE)) {
      return BinlogRetention.read(connection);
    }
  }

  private static double gauge(Pipeline pipeline, String name) {
    String bean = "lockstep:type=source,connector=" + pipeline.sourceConnector().name();
    return pipeline.worker().jmx().number(bean, name);
  }
}

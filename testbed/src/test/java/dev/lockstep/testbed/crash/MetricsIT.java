package dev.lockstep.testbed.crash;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.lockstep.testbed.Connector;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.monitoring.Exporter;
import dev.lockstep.testbed.monitoring.MetricsPage;
import dev.lockstep.testbed.proxy.TcpProxy;
import dev.lockstep.testbed.workload.Numbers;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;

class MetricsIT {
  private final Pipeline pipeline = Pipeline.create();
  private final Side source = new Side("source", pipeline.sourceConnector());
  private final Side sink = new Side("sink", pipeline.sink().connector());

  private final class Side {
    private final String type;
    private final Connector connector;
    private final String bean;
    private final Set<String> risen = new TreeSet<>();

    Side(String type, Connector connector) {
      this.type = type;
      this.connector = connector;
      bean = "lockstep:type=%s,connector=%s".formatted(type, connector.name());
    }

    Map<String, Object> values() {
      return pipeline.worker().jmx().beans(bean).values().stream().findAny().orElse(Map.of());
    }

    void reaches(double least, String... names) {
      for (String name : names) {
        pipeline.await(
            "%s of the %s reaches %s".formatted(name, type, least),
            () -> values().get(name) instanceof Double value && value >= least);
        risen.add(name);
      }
    }

    void rises(String... names) {
      reaches(Double.MIN_VALUE, names);
    }

    void isZero(String... names) {
      for (String name : names) {
        pipeline.await(name + " is 0", () -> Double.valueOf(0).equals(values().get(name)));
      }
    }
  }

  @Test
  void everyDocumentedMetricExistsMovesAndIsScraped() throws Exception {
    try (pipeline;
        TcpProxy sourceLink = TcpProxy.to(pipeline.source().port());
        TcpProxy targetLink = TcpProxy.to(Shared.target().port())) {
      new Topics(pipeline.kafka()).create(pipeline.topic() + "-dead");
      pipeline
          .sourceConfig("database.port", sourceLink.port())
          .sinkConfig("database.port", targetLink.port())
          .sinkConfig("checksum.on.mismatch", "repair")
          .sinkConfig("errors.tolerance", "all")
          .sinkConfig("errors.deadletterqueue.topic.name", pipeline.topic() + "-dead");
      copy();
      verifyAndRepair();
      fallBehind(sourceLink, targetLink);
      waitForALock();
      rejectARow();
      arrive();

      for (Side side : List.of(source, sink)) {
        List<String> documented = MetricsPage.attributes().get(side.type);
        assertThat(side.values()).containsOnlyKeys(documented);
        assertThat(side.risen).containsExactlyInAnyOrderElementsOf(documented);
        MetricsPage.assertScraped(side.type, side.connector);
      }
      failTheSource();
      assertThat(pipeline.worker().log())
          .contains(
              "Topic '%s' can lose acknowledged records when a broker fails, because of [replication.factor=1"
                  .formatted(pipeline.topic()));
    }
  }

  private void copy() throws SQLException, IOException {
    pipeline.sql("CREATE TABLE t (id INT PRIMARY KEY, v INT)");
    Numbers.fill(pipeline.source(), pipeline.database() + ".t", 2000, "n, 0");
    pipeline
        .sourceConfig("copy.rows.per.second", 10)
        .sourceConfig("checksum.interval.ms", 0)
        .start();
    source.rises("tables-to-copy", "rows-copied-total", "rows-copied-rate");
    sink.rises("tables-copying", "rows-copied-total", "rows-copied-rate");
    sink.isZero("tables-copied", "tables-verified", "tables-diverged", "arrived");
    // While the oldest proof's age is infinite.
    MetricsPage.assertScraped(sink.type, sink.connector);

    String waiting =
        "SELECT 1 FROM information_schema.processlist WHERE state LIKE 'Waiting for table%'";
    try (Connection connection = pipeline.source().connect();
        Statement statement = connection.createStatement()) {
      statement.execute("USE " + pipeline.database());
      statement.execute("LOCK TABLES t WRITE");
      pipeline.await("a chunk is being read", () -> !pipeline.source().query(waiting).isEmpty());
      statement.execute("ALTER TABLE t ALTER v SET DEFAULT 1");
    }
    source.rises("void-views-total");

    pipeline.sourceConnector().reconfigure("copy.rows.per.second", 0);
    sink.reaches(100, "copy-percent");
    sink.rises("tables-copied", "whole-copy-age-seconds");
    sink.isZero("tables-copying", "mismatches-total", "repairs-total");
    source.isZero("tables-to-copy");
  }

  private void verifyAndRepair() {
    pipeline.sourceConnector().reconfigure("checksum.interval.ms", 200);
    source.rises("checksum-passes-total", "rows-checksummed-total", "rows-checksummed-rate");
    sink.rises("checksum-passes-total", "tables-verified", "oldest-proof-age-seconds");
    pipeline.targetSql("UPDATE t SET v = 9 WHERE id = 7");
    sink.rises("mismatches-total", "repairs-total");
    pipeline.awaitVerified().sourceConnector().reconfigure("checksum.interval.ms", 0);
  }

  private void fallBehind(TcpProxy sourceLink, TcpProxy targetLink) {
    pipeline.await(
        "the stored offset trails",
        () -> {
          pipeline.sql("UPDATE t SET v = v + 1 WHERE id = 1");
          return source.values().get("unstored-binlog-bytes") instanceof Double n && n > 0;
        });
    source.risen.add("unstored-binlog-bytes");
    source.rises("binlog-margin-bytes", "rows-changed-total", "rows-changed-rate");
    source.reaches((double) Duration.ofDays(29).toSeconds(), "binlog-margin-seconds");
    sink.rises("topic-margin-records", "rows-changed-total", "rows-changed-rate");
    source.rises("heartbeat-age-seconds");

    targetLink.stall();
    pipeline.sql("UPDATE t SET v = v + 1");
    sink.reaches(2000, "backlog-records");
    sourceLink.stall();
    for (Side side : List.of(source, sink)) {
      side.reaches(4, "lag-seconds", "heartbeat-age-seconds");
    }
    sourceLink.cut();
    source.rises("waiting-seconds");
    for (TcpProxy link : List.of(sourceLink, targetLink)) {
      link.cut();
      link.flow();
    }
    for (Side side : List.of(source, sink)) {
      side.rises("retries-total");
      pipeline.await("the lag falls", () -> (Double) side.values().get("lag-seconds") < 4);
    }
    pipeline.awaitEqual();
  }

  private void waitForALock() throws SQLException {
    try (Connection connection = Shared.target().connect();
        Statement statement = connection.createStatement()) {
      statement.execute("LOCK TABLES " + pipeline.sink().database() + ".t READ");
      pipeline.sql("UPDATE t SET v = v + 1 WHERE id = 1");
      sink.rises("waiting-seconds");
    }
  }

  private void rejectARow() {
    pipeline.targetSql("ALTER TABLE t ADD CONSTRAINT positive CHECK (v >= 0)");
    pipeline.sql("INSERT INTO t VALUES (0, -1)");
    sink.rises("rejected-rows-total", "tables-diverged");
    pipeline.awaitCaughtUp().targetSql("ALTER TABLE t DROP CHECK positive");
  }

  private void arrive() {
    pipeline.sink().connector().stop();
    pipeline.sinkConfig("stop.before.offset", pipeline.checkpoint().number("kafka_offset"));
    pipeline.sinkConfig("apply.delay.ms", 1).startSink();
    sink.rises("arrived", "delay-seconds");
  }

  /** A failed task's own metrics vanish, but those that the alert on a failure needs remain. */
  private void failTheSource() {
    pipeline
        .sql("SET binlog_format = STATEMENT", "DELETE FROM t WHERE id = 1")
        .awaitSourceFailure();
    Awaitility.await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(
            () ->
                assertThat(Shared.exporter().scrape(source.connector.name()))
                    .extracting(Exporter.Sample::name, sample -> sample.labels().get("status"))
                    .containsExactlyInAnyOrder(
                        tuple("lockstep_connector", null),
                        tuple("kafka_connect_connector_task_status", "failed")));
  }
}

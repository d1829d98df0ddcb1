package dev.lockstep.testbed.copy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.LocalInfile;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.kafka.Jmx;
import dev.lockstep.testbed.process.Ports;
import dev.lockstep.testbed.proxy.TcpProxy;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.values.RandomTables;
import dev.lockstep.testbed.workload.Numbers;
import dev.lockstep.testbed.workload.Workload;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** On a target that allows LOAD DATA LOCAL, and whose buffer pool holds little. */
class SeveralConnectionsIT {
  private static final int ROWS = 120_000;
  private static MySqlServer target;

  @BeforeAll
  static void start() {
    target =
        MySqlServer.start(
            "--local-infile=ON",
            "--innodb-buffer-pool-size=8M",
            "--innodb-buffer-pool-chunk-size=1M");
  }

  @AfterAll
  static void stop() {
    target.close();
  }

  @Test
  void copiesOneTableOnSeveralConnectionsAndThenReadsAheadOfItsChanges() {
    try (TcpProxy link = TcpProxy.to(Shared.source().port());
        Pipeline pipeline = Pipeline.on(Shared.source(), target)) {
      // The source reads side by side while reads take longer than sending, as they do from afar.
      link.delay(Duration.ofMillis(20));
      pipeline.sourceConfig("database.port", link.port()).sourceConfig("checksum.interval.ms", 0);
      String table = pipeline.database() + ".big";
      // Earlier tests may have filled it.
      pipeline.sql("TRUNCATE performance_schema.events_statements_summary_by_digest");
      pipeline.sql("CREATE TABLE big (id INT PRIMARY KEY, k INT, filler CHAR(200), KEY (k))");
      Numbers.fill(pipeline.source(), table, ROWS, "2 * n, n % 1000, REPEAT('x', 200)");
      try (Workload writes =
          Workload.of(
              pipeline.source(),
              1,
              Duration.ofMillis(5),
              random ->
                  "REPLACE INTO %s VALUES (%d, NULL, 'new')"
                      .formatted(table, random.nextInt(2 * ROWS)))) {
        pipeline.startSource().await("the copy is in the topic", () -> hasSentTheCopy(pipeline));
        writes.awaitMore(1);
      }
      assertThat(statements(pipeline.source(), "^SELECT.*`" + pipeline.database() + "`.*OFFSET"))
          .isPositive();
      // The sink starts late, so the next chunk is always at hand while it writes one.
      pipeline.startSink().await("several connections load rows", () -> loadingSessions() > 1);
      pipeline.awaitCopied();

      String probes = "lock_wait_timeout=1.*`" + pipeline.sink().database() + "`";
      pipeline.await(
          "the sink reads ahead",
          () -> {
            pipeline.sql("UPDATE big SET k = k + 1 WHERE id % 400 = 0").awaitCaughtUp();
            return statements(target, probes) > 0;
          });
      pipeline.awaitEqual();
    }
  }

  @Test
  void loadsEveryTypeAndCharsetExactly() {
    try (Pipeline pipeline = Pipeline.on(Shared.source(), target)) {
      RandomTables random = new RandomTables(Long.getLong("values.seed", 1), pipeline.source());
      List<String> statements = new ArrayList<>(List.of(RandomTables.SESSION));
      for (int i = 0; i < Integer.getInteger("values.tables", 30); i++) {
        RandomTables.Table table = random.keyless("t" + i);
        statements.addAll(List.of(table.create(), table.insert(120)));
      }
      pipeline.sql(statements.toArray(String[]::new));
      pipeline.sql(
          "CREATE TABLE traps (id INT PRIMARY KEY, t TEXT, b BIT(8), y YEAR, e ENUM('2', '1'), s"
              + " SET('2', '1'), j JSON, raw BLOB)");
      Numbers.fill(
          pipeline.source(),
          pipeline.database() + ".traps",
          200,
          "n, ELT(1 + n % 6, 'NULL', '\\\\N', 'a\\tb\\n"
              + "', '\\0\\r"
              + "\\\\', ''), 5, 0, 1, 1, '[\"\\\\t\"]', x'ff5c'");

      pipeline.start().awaitVerified().awaitEqual();

      assertThat(statements(target, "^LOAD.*`" + pipeline.sink().database() + "`.`traps`"))
          .isEqualTo(1);
      assertThat(statements(target, "^REPLACE.*`" + pipeline.sink().database() + "`.`traps`"))
          .isZero();
    }
  }

  @Test
  void loadsTheDocumentsThatNeedNoExpressionAndDeletesNothing() {
    try (Pipeline pipeline = Pipeline.on(Shared.source(), target)) {
      pipeline.sql("CREATE TABLE docs (id INT PRIMARY KEY, j JSON)");
      Numbers.fill(
          pipeline.source(),
          pipeline.database() + ".docs",
          200,
          "n, IF(n % 50 = 0, JSON_ARRAY(DATE'2024-02-29'), JSON_ARRAY(n))");

      pipeline.start().awaitVerified().awaitEqual();

      String docs = ".*`" + pipeline.sink().database() + "`.`docs`";
      assertThat(statements(target, "^LOAD" + docs)).isEqualTo(1);
      assertThat(statements(target, "^REPLACE" + docs, "sum_rows_affected")).isEqualTo(4);
      assertThat(statements(target, "^DELETE" + docs)).isZero();
    }
  }

  @Test
  void aTableWithoutAKeyHasEachRowOnceThoughItsCopyBreaksOffBetweenParts() throws SQLException {
    try (Pipeline pipeline = Pipeline.on(Shared.source(), target);
        Connection blocker = target.connect()) {
      String create = "CREATE TABLE log (n INT, filler TEXT, UNIQUE (n)) COLLATE utf8mb4_bin";
      String log = pipeline.sink().database() + ".log";
      target.execute("CREATE DATABASE " + pipeline.sink().database());
      pipeline.sql(create).targetSql(create);
      Numbers.fill(pipeline.source(), pipeline.database() + ".log", 2_000, "n, REPEAT('x', 5000)");
      // Only the last part waits for this row, which is never committed.
      blocker.setAutoCommit(false);
      Queries.execute(blocker, "INSERT INTO " + log + " VALUES (1990, '')");
      pipeline.start();
      pipeline.await(
          "a part is committed", () -> !"0".equals(target.value("SELECT COUNT(*) FROM " + log)));

      pipeline.sink().connector().stop();
      blocker.rollback();
      pipeline.startSink().awaitEqual();
    }
  }

  @Test
  void smallTablesShareCommits() {
    int tables = 30;
    try (Pipeline pipeline = Pipeline.on(Shared.source(), target)) {
      for (int i = 0; i < tables; i++) {
        pipeline.sql(
            "CREATE TABLE t%d (id INT PRIMARY KEY)".formatted(i),
            "INSERT INTO t%d VALUES (1)".formatted(i));
      }
      pipeline.sourceConfig("checksum.interval.ms", 0).startSource();
      pipeline.await("the copy is in the topic", () -> hasSentTheCopy(pipeline));
      // A copy connection checks the checkpoint before each of its commits.
      String checks = "`?checkpoint`? .* FOR SHARE$";
      long before = statements(target, checks);

      pipeline.sinkConfig("max.connections", 3).startSink().awaitEqual();

      assertThat(statements(target, checks) - before).isBetween(1L, tables - 1L);
    }
  }

  @Test
  void aServerThatAsksForAFileNeverGetsIt(@TempDir Path directory) throws Exception {
    String table = target.freshDatabase("_infile") + ".t";
    target.execute("CREATE TABLE " + table + " (line TEXT)");
    String load =
        "LOAD DATA LOCAL INFILE '%s' INTO TABLE %s"
            .formatted(Files.writeString(directory.resolve("private"), "from the disk"), table);
    Endpoint endpoint =
        Endpoint.of(
            new AbstractConfig(
                Endpoint.define(new ConfigDef()),
                Map.of(
                    Endpoint.HOSTNAME,
                    Ports.HOST,
                    Endpoint.PORT,
                    target.port(),
                    Endpoint.USER,
                    "root")));
    try (Connection connection = endpoint.connect()) {
      LocalInfile.load(connection, load, "from memory".getBytes(UTF_8));
      assertThatThrownBy(() -> Queries.execute(connection, load)).isInstanceOf(SQLException.class);
    }
    assertThat(target.column("SELECT line FROM " + table)).containsExactly("from memory");
  }

  @Test
  void readsBackARowThatAnotherConnectionWroteAfterItsSnapshot() throws SQLException {
    TableId table = new TableId(target.freshDatabase("_snapshot"), "t");
    target.execute("CREATE TABLE " + table + " (id INT PRIMARY KEY)");
    try (Connection main = target.connect()) {
      TableSql sql = new TableSql(new Catalog(main).definition(table));
      Queries.execute(main, "START TRANSACTION WITH CONSISTENT SNAPSHOT");
      target.execute("INSERT INTO " + table + " VALUES (1)");

      assertThat(sql.countExact(main, new Row(1L), List.of())).isEqualTo(1);
    }
  }

  private static boolean hasSentTheCopy(Pipeline pipeline) {
    String bean = "lockstep:type=source,connector=" + pipeline.sourceConnector().name();
    Jmx jmx = pipeline.worker().jmx();
    return jmx.number(bean, "rows-copied-total") > 0 && jmx.number(bean, "tables-to-copy") == 0;
  }

  private static int loadingSessions() {
    return Integer.parseInt(
        target.value(
            "SELECT COUNT(*) FROM"
                + " performance_schema.events_statements_summary_by_thread_by_event_name WHERE"
                + " event_name = 'statement/sql/load' AND count_star > 0"));
  }

  private static long statements(MySqlServer server, String pattern) {
    return statements(server, pattern, "count_star");
  }

  private static long statements(MySqlServer server, String pattern, String counter) {
    return Long.parseLong(
        server.value(
            "SELECT IFNULL(SUM(%s), 0) FROM".formatted(counter)
                + " performance_schema.events_statements_summary_by_digest WHERE query_sample_text"
                + " RLIKE ? AND query_sample_text NOT LIKE '%performance_schema%'",
            pattern));
  }
}

package dev.lockstep.testbed.checksum;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.workload.Numbers;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The target holds the only copy of some rows. */
class LostRowsIT {
  private static MySqlServer server;

  /** This server has MySQL's default max_allowed_packet, which a large row exceeds in hex. */
  @BeforeAll
  static void startServer() {
    server = MySqlServer.start(MySqlServer.KEYRING, "--max-allowed-packet=64M");
  }

  @AfterAll
  static void stopServer() {
    server.close();
  }

  @Test
  void aResetOfASourceThatLostRowsSavesThemExactly() {
    try (Pipeline pipeline = Pipeline.on(server, server)) {
      Sink sink = pipeline.sink();
      pipeline.sql(
          "CREATE TABLE t (id INT PRIMARY KEY)",
          "CREATE TABLE keyless (n INT, pad TEXT)",
          "CREATE TABLE large (id INT PRIMARY KEY, b LONGBLOB)",
          "CREATE TABLE odd (id INT PRIMARY KEY, j JSON, a VARCHAR(4), l VARCHAR(4)"
              + " CHARSET latin1, e ENUM('', 'x'), f FLOAT, d DECIMAL(30, 2), g POINT)");
      Numbers.fill(pipeline.source(), pipeline.database() + ".t", 100, "n");
      Numbers.fill(
          pipeline.source(), pipeline.database() + ".keyless", 200, "n % 50, REPEAT('x', 40000)");
      pipeline.start().awaitVerified();
      pipeline.sourceConnector().stop();
      pipeline
          .sql("DELETE FROM t WHERE id > 40", "DELETE FROM keyless WHERE n = 7 LIMIT 3")
          .targetSql(
              "INSERT INTO large VALUES (1, REPEAT(x'00ff', 17 << 20))",
              // Only a conversion gets text that is not valid into a column.
              "ALTER TABLE odd MODIFY a VARCHAR(4) CHARSET ucs2",
              "INSERT INTO odd VALUES (1, 'null', x'd800', x'e9', '',"
                  + " 16777215, 1e20, POINT(1, 2)), (2, JSON_ARRAY(DATE '2030-01-31'), 'a', NULL,"
                  + " NULL, NULL, 0.1, NULL)",
              "ALTER TABLE odd MODIFY a VARCHAR(4)");
      pipeline.worker().client().resetOffsets(pipeline.sourceConnector().name());
      pipeline.startSource().awaitEqual();

      assertThat(saved(sink, "t", "row_data->>'$.id'"))
          .containsExactlyInAnyOrderElementsOf(
              IntStream.rangeClosed(41, 100).mapToObj(String::valueOf).toList());
      assertThat(saved(sink, "keyless", "row_data->>'$.n'")).containsExactly("7", "7", "7");
      assertThat(saved(sink, "large", raw("b") + " = REPEAT(x'00ff', 17 << 20)"))
          .containsExactly("1");
      assertThat(
              saved(
                  sink,
                  "odd",
                  "CONCAT_WS(' ', %s, HEX(%s), raw_values->'$.e', JSON_TYPE(row_data->'$.j[0]'))"
                      .formatted(raw("j"), raw("a"))))
          .containsExactly("null EDA080 1 NULL", "DATE");
      assertThat(saved(sink, "odd", "row_data").get(0))
          .contains("\"l\": \"é\"", "16777215", "100000000000000000000.00", "000000000101000000");
    }
  }

  @Test
  void rowsThatGiveWayToTheSourcesChangesAreSavedUnlessTheSourceHadThem() throws Exception {
    try (Pipeline pipeline = Pipeline.create().sinkConfig("checksum.on.mismatch", "report")) {
      Sink sink = pipeline.sink();
      pipeline
          .sql(
              "CREATE TABLE t (id INT PRIMARY KEY, u INT UNIQUE, p VARCHAR(9), f VARCHAR(9) COLLATE"
                  + " utf8mb4_bin, UNIQUE (p(2)), UNIQUE ((LOWER(f))))",
              "CREATE TABLE tagged (id INT PRIMARY KEY, j JSON, UNIQUE ((CAST(j AS UNSIGNED"
                  + " ARRAY))))",
              "INSERT INTO t (id, u) VALUES (1, 1), (2, 2)")
          .start()
          .awaitVerified();
      pipeline.targetSql(
          "INSERT INTO t VALUES (11, NULL, NULL, 'lost'), (12, 12, NULL, NULL), (13, NULL, 'abc',"
              + " NULL), (14, NULL, NULL, 'ABC'), (15, 15, 'xy', 'xy')");
      pipeline.targetSql("INSERT INTO tagged VALUES (1, '[1, 2]'), (2, '[3]')");
      Operator.requestPass(pipeline);
      sink.awaitState("t", "diverged");
      sink.awaitState("tagged", "diverged");

      pipeline
          .sql(
              "UPDATE t SET u = 3 WHERE id = 1",
              "DELETE FROM t WHERE id = 2",
              "INSERT INTO tagged VALUES (3, '[2, 4]')",
              "INSERT INTO t VALUES (11, NULL, NULL, NULL), (22, 12, NULL, NULL), (23, NULL, 'abd',"
                  + " NULL), (24, NULL, NULL, 'abc')")
          .awaitCaughtUp();

      assertThat(saved(sink, "t", "row_data->>'$.id'"))
          .containsExactlyInAnyOrder("11", "12", "13", "14");
      assertThat(saved(sink, "tagged", "row_data->>'$.id'")).containsExactly("1");
      assertThat(sink.target().column("SELECT id FROM " + sink.database() + ".t ORDER BY id"))
          .containsExactly("1", "11", "15", "22", "23", "24");
    }
  }

  @Test
  void savedRowsAreEncryptedAsTheirTableIsAndKeepNothingThatItsShapeWithholds() throws Exception {
    try (Pipeline pipeline = Pipeline.on(server, server)) {
      Sink sink = pipeline.sink();
      pipeline
          .sinkConfig("checksum.on.mismatch", "repair")
          .sql(
              "CREATE TABLE t (id INT PRIMARY KEY, tenant INT, secret TEXT) ENCRYPTION='Y'",
              "INSERT INTO t VALUES (1, 1, 'a'), (2, 2, 'b')")
          .start()
          .awaitVerified();
      pipeline.targetSql("INSERT INTO t VALUES (11, 1, 'c'), (12, 2, 'd')");
      Operator.requestPass(pipeline);
      Operator.awaitStatus(pipeline, sink, "t", Operator.verifiedAfter(1));
      assertThat(saved(sink, "t", "row_data->>'$.secret'")).containsExactly("c", "d");
      assertThat(
              server.value(
                  "SELECT encryption FROM information_schema.innodb_tablespaces WHERE name ="
                      + " '_lockstep/displaced_rows'"))
          .isEqualTo("Y");

      sink.connector().stop();
      pipeline
          .targetSql("INSERT INTO t VALUES (21, 1, 'e'), (22, 2, 'f')")
          .sinkConfig("row.filter", pipeline.database() + ".t: tenant = 1")
          .sinkConfig("column.exclude.list", ".*\\.t\\.secret")
          .startSink();
      pipeline.await(
          "the target has the new shape",
          () -> server.column("SELECT id FROM " + sink.database() + ".t").equals(List.of("1")));

      assertThat(saved(sink, "t", "row_data"))
          .containsExactly("{\"id\": 11, \"tenant\": 1}", "{\"id\": 21, \"tenant\": 1}");
    }
  }

  @Test
  void anAdoptionKeepsRowsThatItsFilterHidesAndSavesThoseThatACascadeTakes() {
    try (Pipeline pipeline = Pipeline.create()) {
      Sink sink = pipeline.sink();
      String[] tables = {
        "CREATE TABLE t (id INT PRIMARY KEY, tenant INT) COLLATE utf8mb4_bin",
        "CREATE TABLE backup (id INT PRIMARY KEY, tenant INT) COLLATE utf8mb4_bin",
        "CREATE TABLE customers (id INT PRIMARY KEY) COLLATE utf8mb4_bin",
        "CREATE TABLE orders (id INT PRIMARY KEY, tenant INT, customer INT, FOREIGN KEY (customer)"
            + " REFERENCES customers (id) ON DELETE CASCADE) COLLATE utf8mb4_bin",
        "INSERT INTO t VALUES (1, 7)",
        "INSERT INTO backup VALUES (1, 7), (2, 8)",
        "INSERT INTO customers VALUES (1)"
      };
      sink.target().execute("CREATE DATABASE " + sink.database());
      pipeline
          .sql(tables)
          .targetSql(tables)
          .sql("UPDATE backup SET tenant = 9 WHERE id = 2")
          .targetSql(
              "INSERT INTO t VALUES (2, 8)", "INSERT INTO orders VALUES (1, 7, 1), (2, 8, NULL)")
          .sinkConfig("existing.tables", "adopt")
          .sinkConfig("row.filter", pipeline.database() + ".*: tenant = 7")
          .start();
      sink.awaitState("t", "diverged");
      sink.awaitState("orders", "diverged");
      sink.awaitState("backup", "verified");
      assertThat(sink.tableStatus().get("t").text("reason"))
          .contains("row.filter hides", "lockstep recopy");
      assertThat(sink.target().column("SELECT id FROM " + sink.database() + ".t")).hasSize(2);

      pipeline.sql("DELETE FROM customers").awaitCaughtUp();

      assertThat(saved(sink, "orders", "row_data->>'$.id'")).containsExactly("1");
      pipeline.targetSql("DELETE FROM orders WHERE tenant = 8");
      dev.lockstep.testbed.cli.Operator.of(pipeline).run("recopy", "t").exits(0);
      sink.connector().stop();
      pipeline.startSink().awaitVerified();
      assertThat(saved(sink, "t", "row_data")).isEmpty();
    }
  }

  @Test
  void aTableIsSavedOnceHoweverOftenItsAlterFailsAndNotAtAllIfItCannotFit() {
    try (Pipeline pipeline = Pipeline.create().sinkConfig("displaced.max.bytes", 100_000)) {
      Sink sink = pipeline.sink();
      pipeline.sql(
          "CREATE TABLE t (id INT PRIMARY KEY, v INT, x INT)",
          "INSERT INTO t VALUES (1, 1, 1)",
          "CREATE TABLE keyless (pad TEXT)");
      Numbers.fill(pipeline.source(), pipeline.database() + ".keyless", 200, "REPEAT('x', 40000)");
      pipeline.start().awaitVerified().sourceConnector().stop();
      pipeline
          .targetSql("INSERT INTO t VALUES (2, 1, 2)", "ALTER TABLE t ADD own INT")
          .sql("ALTER TABLE t DROP x, ADD UNIQUE (v)");
      pipeline.worker().client().resetOffsets(pipeline.sourceConnector().name());
      pipeline.startSource();
      assertThat(sink.awaitSetAside("t")).contains("own columns");
      sink.awaitState("keyless", "diverged");

      pipeline.targetSql("DELETE FROM t WHERE id = 2");

      sink.awaitState("t", "verified");
      assertThat(saved(sink, "t", "row_data->>'$.x'")).containsExactly("1", "2");
      assertThat(sink.tableStatus().get("keyless").text("reason")).contains("displaced.max.bytes");
    }
  }

  @Test
  void theRetentionOfAnEarlierReleasesRowsBeginsWithTheUpgrade() {
    try (Pipeline pipeline = Pipeline.create().sql("CREATE TABLE t (id INT PRIMARY KEY)")) {
      Sink sink = pipeline.sink();
      String state = sink.target().freshDatabase();
      String store = state + ".displaced_rows";
      String insert =
          "INSERT INTO %s (connector, table_schema, table_name, action, displaced_at, row_data%%s) VALUES ('%s', 'db', 't', 'deleted', NOW() - INTERVAL 400 DAY, '{}'%%s)"
              .formatted(store, sink.connector().name());
      sink.target()
          .execute(
              "CREATE TABLE "
                  + store
                  + " (id BIGINT AUTO_INCREMENT PRIMARY KEY, connector VARCHAR(255), table_schema"
                  + " VARCHAR(64), table_name VARCHAR(64), action VARCHAR(16), displaced_at"
                  + " DATETIME(3), row_data JSON)",
              insert.formatted("", ""));
      pipeline.sinkConfig("state.database", state).start().awaitCopied();
      sink.target().execute(insert.formatted(", upgraded_at", ", NOW() - INTERVAL 31 DAY"));

      sink.connector().stop();
      pipeline.startSink();

      pipeline.await(
          "only the row of this upgrade is left",
          () -> sink.target().column("SELECT id FROM " + store).equals(List.of("1")));
    }
  }

  private static String raw(String column) {
    return "FROM_BASE64(SUBSTRING_INDEX(raw_values->>'$.%s', ':', -1))".formatted(column);
  }

  private static List<String> saved(Sink sink, String table, String expression) {
    return sink.target()
        .column(
            "SELECT "
                + expression
                + " FROM _lockstep.displaced_rows WHERE table_schema = ? AND table_name = ? ORDER"
                + " BY id",
            sink.database(),
            table);
  }
}

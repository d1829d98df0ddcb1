package dev.lockstep.testbed.checksum;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.state.BinlogMark;
import dev.lockstep.testbed.workload.Numbers;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Targets are built from one topic, which holds a mistaken DELETE, with the source server off. */
class PointInTimeIT {
  private static final String MISTAKE = "DELETE FROM orders";

  private static MySqlServer source;
  private static Pipeline pipeline;
  private static BinlogMark end;
  private static List<String> beforeMistake;
  private static List<String> atEnd;
  private static Map<String, Object> stops;

  @BeforeAll
  static void writeHistory() throws Exception {
    source = MySqlServer.start();
    pipeline = Pipeline.on(source, Shared.target()).sourceConfig("rows.per.record", 1);
    pipeline.sql("CREATE TABLE orders (id INT PRIMARY KEY, total INT)");
    Numbers.fill(source, pipeline.database() + ".orders", 500, "n, n");
    pipeline.start().awaitVerified();
    pipeline.sql("UPDATE orders SET total = 0 WHERE id < 9", "INSERT INTO orders VALUES (501, 1)");
    pipeline.awaitEqual();

    beforeMistake = orders(source, pipeline.database());
    Instant time = Instant.now();
    pipeline.sql(MISTAKE);
    String gtid = source.value("SELECT @@gtid_executed").replaceFirst(":1-", ":");
    pipeline.sql("INSERT INTO orders VALUES (502, 2)").awaitEqual();
    Operator.requestPass(pipeline);
    Operator.awaitStatus(
        pipeline, pipeline.sink(), "orders", row -> row.number("rows_verified") == 1);
    pipeline.sql("INSERT INTO orders VALUES (503, 3)").awaitEqual();
    atEnd = orders(source, pipeline.database());
    end = BinlogMark.of(source);

    List<String> ops = pipeline.records().stream().map(r -> r.path("op").asText()).toList();
    stops = Map.of("gtid", gtid, "time", time, "offset", ops.indexOf("d") + 250);
    pipeline.sourceConnector().stop();
    source.stop();
  }

  @AfterAll
  static void close() {
    pipeline.close();
    source.close();
  }

  @Test
  void aNewTargetIsBuiltAndVerifiedFromTheTopicAlone() {
    Sink sink = pipeline.addSink(Shared.target(), "_whole").start();
    sink.awaitReached(end);

    assertThat(orders(sink.target(), sink.database())).isEqualTo(atEnd);
    // At the last pass the table had one row.
    Operator.awaitStatus(pipeline, sink, "orders", row -> row.number("rows_verified") == 1);
    assertThat(sink.tableStatus().get("orders").text("state")).isEqualTo("verified");
  }

  @ParameterizedTest
  @ValueSource(strings = {"gtid", "time", "offset"})
  void aSinkStopsJustBeforeTheMistakeAndGoesOnOnceTheStopIsRemoved(String by) {
    Sink sink = pipeline.addSink(Shared.target(), "_" + by).set("stop.before." + by, stops.get(by));
    awaitArrival(sink.start());
    assertThat(sink.checkpoint().text("note")).startsWith("Arrived: stopped before");
    assertThat(orders(sink.target(), sink.database())).isEqualTo(beforeMistake);

    awaitArrival(sink.start());
    assertThat(orders(sink.target(), sink.database())).isEqualTo(beforeMistake);

    sink.set("stop.before." + by, null).start().awaitReached(end);
    assertThat(orders(sink.target(), sink.database())).isEqualTo(atEnd);
    assertThat(sink.checkpoint().text("note")).isEmpty();
  }

  @Test
  void aTargetThatIsPastTheStopIsRefused() {
    pipeline.sinkConfig("stop.before.gtid", stops.get("gtid")).startSink();

    assertThat(pipeline.awaitSinkFailure()).contains("already past its stop");
  }

  @Test
  void aStopBeforeTheEndOfTheCopyIsRefused() {
    Sink sink = pipeline.addSink(Shared.target(), "_early").set("stop.before.offset", 100).start();

    assertThat(sink.awaitFailure()).contains("no whole copy");
  }

  @Test
  void aStopThatNoPositionOfTheStreamCanReachIsRefused() {
    Sink sink = pipeline.addSink(Shared.target(), "_file");
    sink.set("stop.before.gtid", "binlog.000001:4711").start();

    assertThat(sink.awaitFailure()).contains("stop.before.gtid", "can never be reached");
    assertThat(sink.tableStatus()).isEmpty();
  }

  private static void awaitArrival(Sink sink) {
    String bean = "lockstep:connector=" + sink.connector().name() + ",*";
    pipeline.await(
        "the sink has arrived",
        () ->
            pipeline.worker().jmx().beans(bean).values().stream()
                .anyMatch(
                    metrics -> metrics.get("arrived") instanceof Number n && n.intValue() > 0));
  }

  private static List<String> orders(MySqlServer server, String database) {
    return server.column("SELECT CONCAT(id, ':', total) FROM " + database + ".orders ORDER BY id");
  }

  /** Follows the steps in docs/guide/operate.md. */
  @Test
  void oneTableIsRescuedWithoutItsParentsAndThenAgainUnderTheSameName() {
    try (Pipeline live = Pipeline.create()) {
      live.sql(
              "CREATE TABLE customer (id INT PRIMARY KEY)",
              "CREATE TABLE log (id INT)",
              "CREATE TABLE orders (id INT PRIMARY KEY, customer INT, FOREIGN KEY (customer)"
                  + " REFERENCES customer (id) ON DELETE CASCADE ON UPDATE CASCADE)",
              "INSERT INTO customer VALUES (1), (2), (3)",
              "INSERT INTO orders VALUES (1, 1), (2, 2), (3, 3), (4, 3)",
              "CREATE TRIGGER noted AFTER INSERT ON orders FOR EACH ROW INSERT INTO log VALUES"
                  + " (NEW.id)")
          .start()
          .awaitVerified();
      String early = nextGtid(live);
      live.sql("DELETE FROM customer WHERE id = 1", "UPDATE customer SET id = 20 WHERE id = 2");
      String mistake = nextGtid(live);
      live.sql("DELETE FROM orders WHERE id > 2").awaitEqual();
      Sink rescue =
          live.addSink(Shared.target(), "_rescue").set("table.include.list", ".*\\.orders");
      String rows =
          "SELECT CONCAT(id, ':', customer) FROM " + rescue.database() + ".orders ORDER BY id";
      for (Map.Entry<String, String> point :
          List.of(
              Map.entry(mistake, "2:20 3:3 4:3"),
              Map.entry(early, "1:1 2:2 3:3 4:3"),
              Map.entry(mistake, "2:20 3:3 4:3"))) {
        rescue.connector().delete();
        rescue.target().execute("DROP DATABASE IF EXISTS " + rescue.database());
        rescue.set("stop.before.gtid", point.getKey()).start();

        live.await(
            "the rescue has arrived",
            () ->
                rescue
                        .state()
                        .checkpoint()
                        .filter(row -> row.text("note").contains(point.getKey()))
                        .isPresent()
                    && !rescue.target().tables(rescue.database()).isEmpty());
        assertThat(String.join(" ", rescue.target().column(rows))).isEqualTo(point.getValue());
        assertThat(rescue.target().tables(rescue.database())).containsExactly("orders");
      }
      String scratch = live.source().freshDatabase();
      live.source()
          .script(
              scratch,
              rescue
                  .target()
                  .dump(
                      "--single-transaction --set-gtid-purged=OFF "
                          + rescue.database()
                          + " orders"));
      live.sql(
              "INSERT INTO orders SELECT * FROM "
                  + scratch
                  + ".orders r WHERE NOT EXISTS (SELECT 1 FROM orders o WHERE o.id = r.id)",
              "DROP DATABASE " + scratch)
          .awaitEqual();
      assertThat(live.source().column("SELECT id FROM " + live.database() + ".orders ORDER BY 1"))
          .containsExactly("2", "3", "4");
    }
  }

  private static String nextGtid(Pipeline live) {
    return live.source()
        .value("SELECT CONCAT(@@server_uuid, ':', SUBSTRING_INDEX(@@gtid_executed, '-', -1) + 1)");
  }
}

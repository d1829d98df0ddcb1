package dev.lockstep.testbed.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.wire.Json;
import dev.lockstep.testbed.Connector;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.server.MySqlServer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Today's connectors on the topics, the offsets and the target that a release left behind. */
class UpgradeIT {
  private static final ObjectMapper JSON = new ObjectMapper();

  @AutoClose private final MySqlServer source = MySqlServer.start();
  @AutoClose private final MySqlServer target = MySqlServer.start();

  static List<String> releases() throws IOException {
    return Fixture.releasesWith(Followers.SCENARIO);
  }

  /** That release had no shapes, adoption or publisher, and wrote format 1. */
  @Test
  void goesOnWithTheCopyOfTheFirstRelease() throws Exception {
    Fixture fixture = new Fixture("c0df361", "copy");
    try (Pipeline pipeline = restored(fixture)) {
      long copiedByRelease = pipeline.tableStatus().get("orders").number("rows_copied");

      // Sinks are upgraded first, so they meet a topic that holds only the release's records.
      Sink newcomer = pipeline.addSink(Shared.target(), "_new");
      List<Sink> sinks = List.of(pipeline.sink().start(), newcomer.start());
      for (Sink sink : sinks) {
        sink.awaitCaughtUp();
        pipeline.await(
            "the ranges in the topic are applied",
            () -> sink.tableStatus().get("orders").number("rows_copied") > copiedByRelease);
        sink.expectOnly("customers", "addresses", "log").awaitEqual();
        sink.expect(table -> true);
      }

      pipeline.sql("UPDATE orders SET total = 0 WHERE id % 7 = 0", "DELETE FROM customers LIMIT 1");
      pipeline.startSource().sql("INSERT INTO orders VALUES (9000, 1)");
      for (Sink sink : sinks) {
        awaitVerifiedOnTheSameStream(sink, fixture);
        sink.awaitEqual();
      }
      assertThat(pipeline.records().stream().skip(fixture.lines(Fixture.RECORDS).size()))
          .filteredOn(record -> record.get("op").asText().equals("range"))
          .map(record -> (Message.Range) Json.read(record.get("body").asText(), Message.class))
          .map(range -> range.chunk().keys())
          .as("ranges copied since the upgrade")
          .isNotEmpty()
          .extracting(KeyRange::after)
          .doesNotContainNull();
    }
  }

  @ParameterizedTest
  @MethodSource("releases")
  void finishesTheCopyOfAShapedSinkAnAdoptionAndASnapshot(String release) throws Exception {
    Fixture fixture = new Fixture(release, Followers.SCENARIO);
    try (Pipeline pipeline = restored(fixture)) {
      Followers followers = Followers.of(pipeline);
      new Restorer(fixture, pipeline).restorePublisher(followers.publisher());
      assertThat(displacedOrders()).containsExactly("-1 deleted", "3 overwritten");
      List<String> timesCopied = timesCopied(followers);

      // The readers are upgraded first, so they meet a topic with only the release's records.
      followers.connectors().forEach(Connector::start);
      followers.sinks().forEach(Sink::awaitCaughtUp);
      followers.publisher().await("customers", "Ann");

      pipeline.sql(
          "UPDATE orders SET total = 0, tenant = 1 - tenant WHERE id % 7 = 0",
          "DELETE FROM customers WHERE id = 1");
      pipeline.startSource().sql("INSERT INTO orders VALUES (9000, 1, 1)");
      for (Sink sink : followers.sinks()) {
        awaitVerifiedOnTheSameStream(sink, fixture);
      }

      followers.whole().awaitEqual();
      followers.adopting().awaitEqual();
      assertThat(displacedOrders())
          .contains("-1 deleted", "3 overwritten", "480 overwritten", "8000 deleted");
      assertHasItsShape(pipeline, followers.shaped());
      assertThat(timesCopied(followers)).as("no copy was started over").isEqualTo(timesCopied);
      assertNoEventIsLostOrRepeated(pipeline, followers, fixture);
    }
  }

  private Pipeline restored(Fixture fixture) throws Exception {
    Pipeline pipeline = Pipeline.named(fixture.database(), source, target, Shared.worker());
    new Restorer(fixture, pipeline).restore();
    return pipeline;
  }

  private static void awaitVerifiedOnTheSameStream(Sink sink, Fixture fixture) throws IOException {
    sink.awaitCaughtUp();
    sink.awaitVerified();
    assertThat(sink.checkpoint().text("stream_id"))
        .isEqualTo(JSON.readTree(fixture.read(Fixture.OFFSET)).get("stream").asText());
  }

  private List<String> displacedOrders() {
    return target.column(
        "SELECT CONCAT(row_data->>'$.id', ' ', action) FROM _lockstep.displaced_rows"
            + " WHERE table_name = 'orders' ORDER BY row_data->'$.id'");
  }

  private List<String> timesCopied(Followers followers) {
    return target.column(
        "SELECT detail->>'$.progress.copies' FROM _lockstep.table_detail"
            + " WHERE table_schema IN (?, ?) AND table_name = 'orders' ORDER BY table_schema",
        followers.whole().database(),
        followers.shaped().database());
  }

  private void assertHasItsShape(Pipeline pipeline, Sink shaped) {
    shaped.expectOnly("addresses", "log").awaitEqual();
    Map.of(
            "customers", "SELECT id, name, visits FROM %s.customers ORDER BY id",
            "orders", "SELECT * FROM %s.orders WHERE tenant = 1 ORDER BY id")
        .forEach(
            (table, wanted) ->
                assertThat(
                        target.query(
                            "SELECT * FROM %s.%s ORDER BY id".formatted(shaped.database(), table)))
                    .isEqualTo(source.query(wanted.formatted(pipeline.database()))));
  }

  /** The release stopped in good order, so even without exactly-once support nothing repeats. */
  private void assertNoEventIsLostOrRepeated(
      Pipeline pipeline, Followers followers, Fixture fixture) throws IOException {
    pipeline.await("the snapshot ends", () -> followers.publisher().metric("tables-to-copy") == 0);
    pipeline.sql("INSERT INTO orders VALUES (9001, 1, 1)");
    followers.publisher().await("orders", "id:9001");
    followers.publisher().await("customers", "d {id:1,");
    followers.publisher().await("log", 1);

    assertThat(events(followers, fixture, "log"))
        .map(event -> event.get("op").asText())
        .containsExactly("r", "r", "c");
    for (String table : List.of("customers", "orders")) {
      List<JsonNode> events = events(followers, fixture, table);
      String column = table.equals("orders") ? "total" : "name";
      Map<Integer, String> rows = new TreeMap<>();
      for (JsonNode event : events) {
        rows.remove(event.at("/before/id").asInt());
        JsonNode after = event.get("after");
        if (!after.isNull()) {
          rows.put(after.get("id").asInt(), after.get("id") + " " + after.get(column).asText());
        }
      }
      assertThat(rows.values())
          .containsExactlyElementsOf(
              source.column(
                  "SELECT CONCAT(id, ' ', %s) FROM %s.%s ORDER BY id"
                      .formatted(column, pipeline.database(), table)));
      assertThat(events).filteredOn(e -> !e.get("op").asText().equals("r")).doesNotHaveDuplicates();
    }
    assertThat(events(followers, fixture, "orders"))
        .as("the snapshot has gone on where it was")
        .doesNotHaveDuplicates()
        .filteredOn(event -> event.get("op").asText().equals("u"))
        .as("two updates that the release published, three in its backlog, and every seventh row")
        .hasSize(2 + 3 + 500 / 7);
  }

  /** Those that the release published, and then today's. */
  private static List<JsonNode> events(Followers followers, Fixture fixture, String table)
      throws IOException {
    List<String> lines = new ArrayList<>(fixture.lines(Fixture.EVENTS));
    lines.addAll(followers.events(table));
    List<JsonNode> events =
        JSON.readerFor(JsonNode.class).<JsonNode>readValues(String.join("\n", lines)).readAll();
    return events.stream().filter(event -> event.get("table").asText().equals(table)).toList();
  }
}

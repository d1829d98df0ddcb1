package dev.lockstep.testbed.consumers;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Copies;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Publisher;
import dev.lockstep.testbed.Publisher.Event;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.crash.Topics;
import dev.lockstep.testbed.monitoring.MetricsPage;
import dev.lockstep.testbed.process.Directories;
import dev.lockstep.testbed.workload.Numbers;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** The publisher on real streams. {@link DebeziumParityIT} compares its format with Debezium's. */
class PublisherIT {
  private static final String SCHEMAS = "value.converter.schemas.enable";

  @Test
  void readsAStreamInAnyMixOfFormatsAndPassesOverAnothersCopy() throws IOException {
    try (Pipeline pipeline = Pipeline.create()) {
      pipeline.sql(
          "CREATE TABLE t (id INT PRIMARY KEY, size ENUM('s','🦊') NOT NULL DEFAULT '🦊', data"
              + " LONGBLOB)",
          "CREATE TABLE child (id INT PRIMARY KEY, t INT, FOREIGN KEY (t) REFERENCES t (id) ON"
              + " DELETE CASCADE)",
          "INSERT INTO t (id) VALUES (1), (2)");
      Publisher publisher =
          Publisher.of(pipeline, "pub").set("skipped.operations", " None, ").start();
      pipeline.startSource();
      publisher.await("t", 2);

      pipeline.sourceConnector().reconfigure(SCHEMAS, true);
      pipeline.sql("UPDATE t SET id = 3, data = 'a' WHERE id = 2");
      publisher.await("t", 5);
      pipeline.sourceConnector().reconfigure(SCHEMAS, false);
      pipeline.sql("INSERT INTO t VALUES (4, 's', REPEAT('x', 600000))");
      assertThat(pipeline.sinkConfig(SCHEMAS, true).startSink().awaitSinkFailure())
          .contains("set schemas.enable=false");
      pipeline.sinkConfig(SCHEMAS, false).startSink().awaitEqual();
      MetricsPage.assertScraped("publisher", publisher.connector());
      Copies copies = Copies.fromNowOn(pipeline);
      Publisher late =
          Publisher.of(pipeline, "late")
              .set("start.from", "latest")
              .set("column.exclude.list", ".*\\.DATA")
              .start();
      assertThat(printed(late.await("t", 3)))
          .containsExactly("r {id:1,size:🦊}", "r {id:3,size:🦊}", "r {id:4,size:s}");
      assertThat(copies.tables()).isNotEmpty();
      late.connector().delete();
      pipeline.sink().connector().delete();

      Shared.registry().converterConfig().forEach(pipeline::sourceConfig);
      pipeline.startSource();
      pipeline.sql("DELETE FROM t WHERE id = 1", "DROP TABLE child", "TRUNCATE t");
      assertThat(publisher.connector().awaitFailure())
          .contains("holds Avro. Set input.schema.registry.url");
      publisher.set("input.schema.registry.url", Shared.registry().url()).start();

      List<Event> events = publisher.await("t", 9);
      assertThat(events)
          .map(Event::op)
          .containsExactly("r", "r", "d", "tombstone", "c", "c", "d", "tombstone", "t");
      assertThat(events.get(4)).hasToString("c {id:3,size:🦊,data:YQ==}");
      assertThat(events.get(4).headers().get("__debezium.oldkey").findValue("id").asInt())
          .isEqualTo(2);
      assertThat(Base64.getDecoder().decode(events.get(5).at("/after/data").asText()))
          .hasSize(600_000);
      assertThat(events.get(6).value().at("/schema/fields/0/fields/1/default").asText())
          .isEqualTo("🦊");
      assertThat(publisher.connector().log())
          .anyMatch(line -> line.matches(".*WARN.*cascade from .*`t`.* to .*`child`.*"));
    }
  }

  @Test
  void resumesInABacklogWithTheDefinitionsOfThatTime() {
    try (Pipeline pipeline = Pipeline.create()) {
      pipeline.sql(
          "CREATE TABLE t (id INT PRIMARY KEY, size ENUM('s','m') NOT NULL)",
          "INSERT INTO t VALUES (1, 's')");
      Publisher publisher = Publisher.of(pipeline.startSource(), "pub").start();
      publisher.await("t", 1);
      publisher.connector().stop();
      pipeline.sql("INSERT INTO t VALUES (2, 'm')");
      pipeline.await("the stream has the row", () -> !pipeline.records("c").isEmpty());
      // The source comes to these changes only when the table is long past them.
      pipeline.sourceConnector().stop();
      pipeline.sql(
          "ALTER TABLE t MODIFY size ENUM('m','s') NULL",
          "INSERT INTO t VALUES (3, 'm'), (4, NULL)",
          "DELETE FROM t WHERE id = 4",
          "ALTER TABLE t MODIFY size ENUM('s','m') NOT NULL, ADD stock INT NOT NULL DEFAULT 7",
          "INSERT INTO t (id, size) VALUES (5, 'm')");
      pipeline.startSource();

      List<Event> events = publisher.start().await("t", 7);

      assertThat(printed(events))
          .containsExactly(
              "r {id:1,size:s}",
              "c {id:2,size:m}",
              "c {id:3,size:m}",
              "c {id:4,size:null}",
              "d {id:4,size:null}",
              "tombstone {id:4}",
              "c {id:5,size:m,stock:7}");
      assertThat(events.get(6).value().at("/schema/fields/1/fields/2"))
          .hasToString("{\"type\":\"int32\",\"optional\":false,\"default\":7,\"field\":\"stock\"}");
    }
  }

  @Test
  void eachStopNamesAWayOnThatWorks() throws Exception {
    try (Pipeline pipeline = Pipeline.create()) {
      pipeline.sql(
          "CREATE TABLE t (id INT PRIMARY KEY, n BIGINT UNSIGNED)",
          "INSERT INTO t VALUES (1, 1), (2, ~0)");
      Publisher publisher = Publisher.of(pipeline.startSource(), "pub");
      assertThat(
              publisher
                  .set("decimal.handling.mod", "string")
                  .connector()
                  .validate()
                  .get("decimal.handling.mod"))
          .contains("Did you mean decimal.handling.mode?");
      assertThat(
              publisher
                  .set("decimal.handling.mod", null)
                  .set("include.schema.changes", "True")
                  .connector()
                  .validate())
          .containsOnlyKeys("include.schema.changes");
      publisher.set("include.schema.changes", "false").start();

      assertThat(publisher.connector().awaitFailure())
          .contains("Column `n` of", "(`id` = 2)", "bigint.unsigned.handling.mode=precise")
          .doesNotContain("18446744073709551615");
      assertThat(
              printed(
                  publisher.set("bigint.unsigned.handling.mode", "Precise").start().await("t", 2)))
          .containsExactly("r {id:1,n:1}", "r {id:2,n:AP//////////}");

      publisher.connector().stop();
      pipeline.sql("DELETE FROM t WHERE id = 2");
      pipeline.await("the stream has the delete", () -> !pipeline.records("d").isEmpty());
      new Topics(pipeline.kafka()).trim(pipeline.topic());
      assertThat(publisher.start().connector().awaitFailure())
          .contains("trimmed", "start.from=latest");
      assertThat(publisher.events("t")).hasSize(2);

      publisher.connector().stop();
      pipeline.worker().client().resetOffsets(publisher.connector().name());
      assertThat(printed(publisher.set("start.from", "latest").start().await("t", 3)))
          .endsWith("r {id:1,n:AQ==}");
    }
  }

  @Test
  void refusesASnapshotThatLacksVirtualColumnsAndRepeatsOneOnRequest() throws Exception {
    try (Pipeline pipeline = Pipeline.create()) {
      pipeline.sql(
          "CREATE TABLE t (id INT PRIMARY KEY, doc TEXT)",
          "INSERT INTO t VALUES (1, '[7]'), (2, '')",
          "ALTER TABLE t ADD first INT AS (doc->>'$[0]') VIRTUAL");
      Publisher publisher = Publisher.of(pipeline.startSource(), "pub").start();

      assertThat(publisher.connector().awaitFailure())
          .contains("lacks the values of [first]", "column.exclude.list");
      assertThat(printed(publisher.set("column.exclude.list", ".*\\.first").start().await("t", 2)))
          .containsExactly("r {id:1,doc:[7]}", "r {id:2,doc:}");

      String documented =
          Files.readAllLines(Directories.project().resolve("docs/guide/publish.md")).stream()
              .filter(line -> line.contains("RECOPY"))
              .findFirst()
              .orElseThrow();
      pipeline
          .kafka()
          .write(
              pipeline.topic() + ".requests",
              documented
                  .replace("shop-publisher", publisher.connector().name())
                  .replace("shop", pipeline.database())
                  .replace("orders", "t"));
      assertThat(publisher.await("t", 4)).map(Event::op).containsOnly("r");
    }
  }

  /** The worker's heap is 512 MB. */
  @Test
  @EnabledIfSystemProperty(named = "publish.megabytes", matches = "\\d+")
  void publishesATransactionThatIsLargerThanTheHeap() {
    int rows = Integer.getInteger("publish.megabytes") * 100;
    try (Pipeline pipeline = Pipeline.create().patience(Duration.ofMinutes(15))) {
      pipeline.sql("CREATE TABLE t (id INT PRIMARY KEY, pad TEXT)");
      Numbers.fill(pipeline.source(), pipeline.database() + ".t", rows, "n, ''");
      Publisher publisher =
          Publisher.of(pipeline.startSource(), "pub")
              .set("value.converter", "org.apache.kafka.connect.json.JsonConverter")
              .set("value.converter.schemas.enable", false)
              .start();
      publisher.await("t", rows);

      pipeline.sql("UPDATE t SET pad = REPEAT('x', 10000)");

      TopicPartition events = new TopicPartition(publisher.topic("t"), 0);
      pipeline.await("all is published", () -> publisher.metric("rows-changed-total") == rows);
      pipeline.await(
          "Kafka has it",
          () ->
              pipeline
                      .kafka()
                      .admin()
                      .listOffsets(Map.of(events, OffsetSpec.latest()))
                      .partitionResult(events)
                      .get()
                      .offset()
                  == 2L * rows);
    }
  }

  private static List<String> printed(List<Event> events) {
    return events.stream().map(Event::toString).toList();
  }
}

package dev.lockstep.testbed.upgrade;

import static java.nio.charset.StandardCharsets.UTF_8;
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
import dev.lockstep.testbed.kafka.ConnectClient;
import dev.lockstep.testbed.server.MySqlServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Today's connectors on the topic, the offset and the target that a release left behind. */
class UpgradeIT {
  private static final ObjectMapper JSON = new ObjectMapper();

  static List<String> releases() throws IOException {
    try (Stream<Path> folders = Files.list(Fixture.ROOT)) {
      return folders.map(folder -> folder.getFileName().toString()).toList();
    }
  }

  @ParameterizedTest
  @MethodSource("releases")
  void goesOnWithTheCopyOfARelease(String release) throws Exception {
    try (MySqlServer source = MySqlServer.start();
        MySqlServer target = MySqlServer.start();
        Pipeline pipeline = Pipeline.on(source, target)) {
      Fixture fixture = new Fixture(release, pipeline.database());
      JsonNode offset = JSON.readTree(fixture.read(Fixture.OFFSET));
      List<String> records = fixture.read(Fixture.RECORDS).lines().toList();
      restoreSource(pipeline, fixture, offset);
      restoreOffset(pipeline, offset);
      restoreTarget(target, fixture, restoreTopic(pipeline, records));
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
        sink.awaitVerified();
        sink.awaitEqual();
        assertThat(sink.checkpoint().text("stream_id")).isEqualTo(offset.get("stream").asText());
      }
      assertThat(pipeline.records().stream().skip(records.size()))
          .filteredOn(record -> record.get("op").asText().equals("range"))
          .map(record -> (Message.Range) Json.read(record.get("body").asText(), Message.class))
          .map(range -> range.chunk().keys())
          .as("ranges copied since the upgrade")
          .isNotEmpty()
          .extracting(KeyRange::after)
          .doesNotContainNull();
    }
  }

  /** The same server, which has purged its binlog up to the offset. */
  private static void restoreSource(Pipeline pipeline, Fixture fixture, JsonNode offset)
      throws IOException {
    MySqlServer source = pipeline.source();
    source.script("mysql", fixture.read(Fixture.SOURCE));
    Files.writeString(
        source.dataDirectory().resolve("auto.cnf"),
        "[auto]\nserver-uuid=" + offset.get("server_uuid").asText() + "\n",
        UTF_8);
    source.restart();
    boolean before84 = source.value("SELECT VERSION()").startsWith("8.0");
    source.execute(
        (before84 ? "RESET MASTER" : "RESET BINARY LOGS AND GTIDS") + " TO 100",
        "SET GLOBAL gtid_purged = '%s'".formatted(offset.get("position").asText()));
  }

  /** Connect keeps an offset under the connector's name, also after the connector is deleted. */
  private static void restoreOffset(Pipeline pipeline, JsonNode offset) {
    ConnectClient client = pipeline.worker().client();
    Connector source = pipeline.sourceConnector();
    client.request(
        "POST",
        "/connectors",
        Map.of("name", source.name(), "config", source.config(), "initial_state", "STOPPED"));
    client.alterOffset(source.name(), Map.of("topic", pipeline.topic()), offset);
    client.delete(source.name());
  }

  /** Returns the topic's id. */
  private static String restoreTopic(Pipeline pipeline, List<String> records) throws Exception {
    String topic = pipeline.topic();
    var created =
        pipeline
            .kafka()
            .admin()
            .createTopics(
                List.of(
                    new NewTopic(topic, 1, (short) 1),
                    new NewTopic(topic + ".requests", 1, (short) 1)));
    created.all().get();
    try (KafkaProducer<String, String> producer =
        new KafkaProducer<>(
            Map.of("bootstrap.servers", pipeline.kafka().bootstrap()),
            new StringSerializer(),
            new StringSerializer())) {
      for (String record : records) {
        producer.send(new ProducerRecord<>(topic, record)).get();
      }
    }
    return created.topicId(topic).get().toString();
  }

  /** Kafka gives no topic a chosen id, so the checkpoint gets the new one, and a new CRC. */
  private static void restoreTarget(MySqlServer target, Fixture fixture, String topicId)
      throws IOException {
    target.script("mysql", fixture.read(Fixture.TARGET));
    target.execute(
        "UPDATE _lockstep.checkpoint SET detail = REPLACE(detail, detail->>'$.topicId', '%s'), seal = CRC32(detail)"
            .formatted(topicId));
  }
}

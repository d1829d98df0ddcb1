package dev.lockstep.testbed.upgrade;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.lockstep.testbed.Connector;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Publisher;
import dev.lockstep.testbed.kafka.ConnectClient;
import dev.lockstep.testbed.server.MySqlServer;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.CreateTopicsResult;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** Puts a {@link Fixture} on a pipeline's servers, which must be new, and starts no connector. */
record Restorer(Fixture fixture, Pipeline pipeline) {
  private static final ObjectMapper JSON = new ObjectMapper();

  /** The source, its offset, the stream's topics, and the target with its sinks' state. */
  void restore() throws Exception {
    JsonNode offset = JSON.readTree(fixture.read(Fixture.OFFSET));
    pipeline.source().script("mysql", fixture.read(Fixture.SOURCE));
    impersonate(pipeline.source(), offset.get("position").asText());
    storeOffset(pipeline.sourceConnector(), offset);
    String topicId = createTopic(topic(""), null, fixture.lines(Fixture.RECORDS));
    createTopic(topic(".requests"), null, fixture.lines(Fixture.REQUESTS));

    // Kafka gives no topic a chosen id, so each checkpoint gets the new one, and a new CRC.
    MySqlServer target = pipeline.sink().target();
    target.script("mysql", fixture.read(Fixture.TARGET));
    target.execute(
        "UPDATE _lockstep.checkpoint SET detail = REPLACE(detail, detail->>'$.topicId', '%s'), seal = CRC32(detail)"
            .formatted(topicId));
  }

  /** After {@link #restore}: the publisher's offset and its history. */
  void restorePublisher(Publisher publisher) throws Exception {
    ObjectNode offset = JSON.readValue(fixture.read(Fixture.PUBLISHER_OFFSET), ObjectNode.class);
    ObjectNode state = JSON.readValue(offset.get("state").asText(), ObjectNode.class);
    String topic = pipeline.topic();
    var described = pipeline.kafka().admin().describeTopics(List.of(topic)).allTopicNames().get();
    state.put("topicId", described.get(topic).topicId().toString());
    storeOffset(publisher.connector(), offset.put("state", state.toString()));
    NewTopic history = topic(".publishers").configs(Map.of("retention.ms", "-1"));
    createTopic(history, state.at("/tables/writer").asText(), fixture.lines(Fixture.HISTORY));
  }

  /** Makes this the server that has executed these GTIDs, and has purged its binlog up to them. */
  static void impersonate(MySqlServer server, String executed) throws IOException {
    String uuid = executed.substring(0, executed.indexOf(':'));
    Files.writeString(
        server.dataDirectory().resolve("auto.cnf"), "[auto]\nserver-uuid=" + uuid + "\n", UTF_8);
    server.restart();
    boolean before84 = server.value("SELECT VERSION()").startsWith("8.0");
    server.execute(
        (before84 ? "RESET MASTER" : "RESET BINARY LOGS AND GTIDS") + " TO 100",
        "SET GLOBAL gtid_purged = '%s'".formatted(executed));
  }

  /** Connect keeps an offset under the connector's name, also after the connector is deleted. */
  private void storeOffset(Connector connector, JsonNode offset) {
    ConnectClient client = pipeline.worker().client();
    client.request(
        "POST",
        "/connectors",
        Map.of("name", connector.name(), "config", connector.config(), "initial_state", "STOPPED"));
    client.alterOffset(connector.name(), Map.of("topic", pipeline.topic()), offset);
    client.delete(connector.name());
  }

  private NewTopic topic(String suffix) {
    return new NewTopic(pipeline.topic() + suffix, 1, (short) 1);
  }

  /** Returns the topic's id. */
  private String createTopic(NewTopic topic, String key, List<String> values) throws Exception {
    CreateTopicsResult created = pipeline.kafka().admin().createTopics(List.of(topic));
    created.all().get();
    try (KafkaProducer<String, String> producer =
        new KafkaProducer<>(
            Map.of("bootstrap.servers", pipeline.kafka().bootstrap(), "linger.ms", "0"),
            new StringSerializer(),
            new StringSerializer())) {
      for (String value : values) {
        producer.send(new ProducerRecord<>(topic.name(), key, value)).get();
      }
    }
    return created.topicId(topic.name()).get().toString();
  }
}

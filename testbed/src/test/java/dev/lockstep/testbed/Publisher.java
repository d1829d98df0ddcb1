package dev.lockstep.testbed;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.testbed.kafka.KafkaBroker;
import dev.lockstep.testbed.kafka.ShippedConfig;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** A pipeline's publisher, and the topics that it writes as JSON with schemas. */
public record Publisher(Pipeline pipeline, Connector connector, String prefix) {
  private static final ObjectMapper JSON = new ObjectMapper();

  /**
   * One record. The key and the value each have a {@code schema} and a {@code payload}, or are null
   * nodes.
   */
  public record Event(JsonNode key, JsonNode value, Map<String, JsonNode> headers) {
    /** The envelope's operation, or {@code tombstone}. */
    public String op() {
      return value.isNull() ? "tombstone" : value.at("/payload/op").asText();
    }

    public JsonNode at(String path) {
      return value.path("payload").at(path);
    }

    /** The operation and the row that it leaves or removes, without quotes. */
    @Override
    public String toString() {
      JsonNode row =
          value.isNull() ? key.path("payload") : at(op().equals("d") ? "/before" : "/after");
      return op() + " " + row.toString().replace("\"", "");
    }
  }

  /** Not yet started. The suffix sets it apart from the pipeline's other publishers. */
  public static Publisher of(Pipeline pipeline, String suffix) {
    String prefix = pipeline.database() + "_" + suffix;
    Connector connector = pipeline.addConnector(prefix, ShippedConfig.publisher(pipeline.kafka()));
    connector.set("topic", pipeline.topic()).set("topic.prefix", prefix);
    return new Publisher(pipeline, connector, prefix);
  }

  public Publisher set(String key, Object value) {
    connector.set(key, value);
    return this;
  }

  public Publisher start() {
    connector.start();
    return this;
  }

  public double metric(String attribute) {
    return pipeline.worker().jmx().number("lockstep:type=publisher,connector=" + prefix, attribute);
  }

  public String topic(String table) {
    return prefix + "." + pipeline.database() + "." + table;
  }

  /** The committed events of a table in the pipeline's first database. */
  public List<Event> events(String table) {
    return read(pipeline.kafka(), topic(table));
  }

  /** Waits for so many events, and gives all that there are. */
  public List<Event> await(String table, int count) {
    pipeline.await(table + " has " + count + " events", () -> events(table).size() >= count);
    return events(table);
  }

  /** Returns once an event of the table prints with this text. */
  public List<Event> await(String table, String text) {
    pipeline.await(
        table + " has " + text,
        () -> events(table).stream().anyMatch(event -> event.toString().contains(text)));
    return events(table);
  }

  /** None if there is no such topic. */
  public static List<Event> read(KafkaBroker kafka, String topic) {
    List<Event> events = new ArrayList<>();
    for (ConsumerRecord<byte[], byte[]> record : kafka.readCommitted(topic)) {
      Map<String, JsonNode> headers = new TreeMap<>();
      record
          .headers()
          .forEach(
              header -> {
                if (header.key().endsWith("key")) {
                  headers.put(header.key(), parse(header.value()));
                }
              });
      events.add(new Event(parse(record.key()), parse(record.value()), headers));
    }
    return events;
  }

  private static JsonNode parse(byte[] json) {
    try {
      return json == null ? JSON.nullNode() : JSON.readTree(json);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

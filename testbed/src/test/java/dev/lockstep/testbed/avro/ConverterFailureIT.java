package dev.lockstep.testbed.avro;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.kafka.SchemaRegistry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntPredicate;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** With errors.tolerance=all, the sink reads through a registry that answers 401 for some ids. */
class ConverterFailureIT {
  private static final String QUEUE = "errors.deadletterqueue.topic.name";

  private final Pipeline pipeline = Pipeline.create();
  private volatile IntPredicate refused = id -> true;
  private HttpServer front;

  @BeforeEach
  void configure() throws Exception {
    front = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    front.createContext("/", this::answer);
    front.start();
    String queue = pipeline.topic() + "-dead";
    try (KafkaAccess kafka =
        new KafkaAccess(Map.of("bootstrap.servers", pipeline.kafka().bootstrap()))) {
      kafka.createIfMissing(new NewTopic(queue, 1, (short) 1));
    }
    pipeline
        .config(Shared.registry().converterConfig())
        .sourceConfig("checksum.interval.ms", 0)
        .sinkConfig(
            "value.converter.schema.registry.url",
            SchemaRegistry.urlAt(front.getAddress().getPort()))
        .sinkConfig("errors.tolerance", "all")
        .sinkConfig(QUEUE, queue);
  }

  private void answer(HttpExchange exchange) throws IOException {
    int id = Integer.parseInt(exchange.getRequestURI().getPath().replaceAll(".*/", ""));
    boolean refuses = refused.test(id);
    String text = refuses ? "{}" : Shared.registry().get("/schemas/ids/" + id);
    byte[] body = text.getBytes(StandardCharsets.UTF_8);
    exchange.sendResponseHeaders(refuses ? 401 : 200, body.length);
    exchange.getResponseBody().write(body);
    exchange.close();
  }

  @AfterEach
  void close() {
    pipeline.close();
    front.stop(0);
  }

  @Test
  void stopsWhenEveryRecordFailsAndGoesOnAfterTheFix() {
    pipeline.sql("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)").start();
    assertStopsAt(0);
    refused = id -> false;
    pipeline.startSink().awaitEqual().sink().connector().stop();

    long checkpoint = pipeline.checkpoint().number("kafka_offset");
    refused = id -> true;
    pipeline.sql("INSERT INTO t VALUES (2)").sinkConfig(QUEUE, null).startSink();
    assertStopsAt(checkpoint);
    assertThat(pipeline.checkpoint().number("kafka_offset")).isEqualTo(checkpoint);
    assertGoesOnWithoutACopy();
  }

  @Test
  void stopsWhenOnlySomeRecordsFailWhateverForceSays() {
    pipeline.sql("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)");
    refused = id -> false;
    pipeline.sql("CREATE TABLE unseen (id INT PRIMARY KEY)").start().awaitEqual();
    pipeline.await(
        "a heartbeat is applied", () -> pipeline.checkpoint().text("source_time").startsWith("2"));
    pipeline.sink().connector().stop();
    Set<Integer> known = Set.copyOf(schemaIds());
    pipeline.sql("INSERT INTO unseen VALUES (2)");
    pipeline.await(
        "a heartbeat follows the change",
        () -> {
          List<Integer> ids = schemaIds();
          return !known.containsAll(ids) && known.contains(ids.get(ids.size() - 1));
        });
    long change = schemaIds().stream().takeWhile(known::contains).count();

    refused = id -> !known.contains(id);
    pipeline.sinkConfig("force", true).startSink();
    assertStopsAt(change);
    assertThat(pipeline.checkpoint().number("kafka_offset")).isLessThanOrEqualTo(change);
    assertGoesOnWithoutACopy();
  }

  private List<Integer> schemaIds() {
    return pipeline.kafka().read(pipeline.topic()).stream()
        .map(record -> ByteBuffer.wrap(record.value()).getInt(1))
        .toList();
  }

  private void assertStopsAt(long offset) {
    assertThat(pipeline.awaitSinkFailure())
        .containsPattern("offsets? " + offset + " ")
        .contains("converter", "errors.tolerance", "restart")
        .doesNotContain("force");
  }

  private void assertGoesOnWithoutACopy() {
    refused = id -> false;
    pipeline.startSink().awaitEqual();
    assertThat(pipeline.tableStatus().get("t").number("rows_copied")).isEqualTo(1);
  }
}

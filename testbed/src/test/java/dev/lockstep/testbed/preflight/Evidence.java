package dev.lockstep.testbed.preflight;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.server.MySqlServer;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Steps and assertions that the preflight tests share, to show that a refusal changed nothing. */
public final class Evidence {
  static final String TABLE = "CREATE TABLE t (id INT PRIMARY KEY, v TEXT)";

  private Evidence() {}

  /** Copies a table {@code t} that holds the id 1. */
  public static Pipeline replicating(Pipeline pipeline) {
    return insert(pipeline.sql(TABLE), 1).start().awaitEqual();
  }

  public static Pipeline insert(Pipeline pipeline, int id) {
    return pipeline.sql("INSERT INTO t (id) VALUES (" + id + ")");
  }

  static List<String> targetIds(Pipeline pipeline) {
    Sink sink = pipeline.sink();
    return sink.target().column("SELECT id FROM " + sink.database() + ".t ORDER BY id");
  }

  /** Stops the source, so that its last offset is stored, and gives that. */
  static ObjectNode finalOffset(Pipeline pipeline) {
    pipeline.sourceConnector().stop();
    JsonNode offsets = pipeline.worker().client().offsets(pipeline.sourceConnector().name());
    return (ObjectNode) offsets.required(0).required("offset");
  }

  static String finalPosition(Pipeline pipeline) {
    return finalOffset(pipeline).required("position").asText();
  }

  static void setOffset(Pipeline pipeline, Object offset) {
    String name = pipeline.sourceConnector().name();
    pipeline.worker().client().alterOffset(name, Map.of("topic", pipeline.topic()), offset);
  }

  static Pipeline resetSource(Pipeline pipeline) {
    pipeline.sourceConnector().stop();
    pipeline.worker().client().resetOffsets(pipeline.sourceConnector().name());
    return pipeline.startSource();
  }

  /** Starts the source's task again, without the validation that a new config gets. */
  static String sourceFailsAgain(Pipeline pipeline) {
    pipeline.worker().client().restart(pipeline.sourceConnector().name());
    return pipeline.awaitSourceFailure();
  }

  static String stream(Pipeline pipeline) {
    return pipeline.checkpoint().text("stream_id");
  }

  /** A position alone does not show that the sink has come to the new stream. */
  static void awaitEqualInAStreamAfter(Pipeline pipeline, String old) {
    pipeline.await("a new stream arrives", () -> !Set.of(old, "").contains(stream(pipeline)));
    pipeline.awaitEqual();
  }

  /** Runs on the target the ALTER and DROP statements that the refusal suggests. */
  static void runAdvice(Pipeline pipeline, String trace) {
    String[] advice =
        trace
            .lines()
            .filter(line -> line.matches("(SET SESSION|ALTER|DROP) .*;"))
            .flatMap(line -> Stream.of(line.split("(?<== OFF;) ")))
            .toArray(String[]::new);
    assertThat(advice).as(trace).isNotEmpty();
    pipeline.sink().target().execute(advice);
  }

  static String uuid(MySqlServer server) {
    return server.value("SELECT @@server_uuid");
  }
}

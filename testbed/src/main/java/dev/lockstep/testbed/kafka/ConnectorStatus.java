package dev.lockstep.testbed.kafka;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Optional;
import java.util.stream.Stream;

/** What a worker says of a connector and of its one task. What it does not know yet is empty. */
public record ConnectorStatus(JsonNode json) {
  public String state() {
    return json.path("connector").path("state").asText();
  }

  public String taskState() {
    return task().path("state").asText();
  }

  public String taskWorker() {
    return task().path("worker_id").asText();
  }

  /** The stack trace of the task or the connector, if one has failed. */
  public Optional<String> failure() {
    return Stream.of(task(), json.path("connector"))
        .filter(part -> part.path("state").asText().equals("FAILED"))
        .map(part -> part.path("trace").asText())
        .findFirst();
  }

  private JsonNode task() {
    return json.path("tasks").path(0);
  }
}

package dev.lockstep.testbed;

import dev.lockstep.testbed.kafka.ConnectClient;
import dev.lockstep.testbed.kafka.ConnectorStatus;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One connector of a pipeline. Waits fail if it fails, unless the test has awaited that failure.
 */
public final class Connector {
  private static final int LOG_LINES = 25;

  private final Pipeline pipeline;
  private final String name;
  private final Map<String, String> config;
  private boolean created;
  private boolean watched;

  Connector(Pipeline pipeline, String name, Map<String, String> config) {
    this.pipeline = pipeline;
    this.name = name;
    this.config = config;
  }

  public String name() {
    return name;
  }

  public Map<String, String> config() {
    return Map.copyOf(config);
  }

  /** Changes the config for the next {@link #start}. Null removes the key. */
  public Connector set(String key, Object value) {
    config.compute(key, (k, old) -> value == null ? null : value.toString());
    return this;
  }

  /** The errors that validation finds in the config, by key. */
  public Map<String, String> validate() {
    return client().validate(config);
  }

  /** Creates the connector, or else gives it a new task with the config as it now is. */
  public void start() {
    if (created) {
      stop();
      client().update(name, config);
      client().resume(name);
    } else {
      client().create(name, config);
      created = true;
    }
    watched = true;
  }

  /** Restarts with one key changed. */
  public void reconfigure(String key, Object value) {
    set(key, value).start();
  }

  /** Ends the task in good order, so that its offsets are stored and may be changed. */
  public void stop() {
    watched = false;
    client().stop(name);
  }

  public void delete() {
    if (created) {
      created = false;
      watched = false;
      // A move deletes the connectors that it has finished.
      if (client().connectors().contains(name)) {
        client().delete(name);
      }
    }
  }

  public ConnectorStatus status() {
    return client().status(name);
  }

  /** From here on, a failure of this connector fails no wait. */
  public void expectFailure() {
    watched = false;
  }

  /** Waits for the task to fail, and gives its trace. */
  public String awaitFailure() {
    watched = false;
    pipeline.await(name + " fails", () -> status().failure().isPresent());
    return status().failure().orElseThrow();
  }

  /** The worker's log lines about this connector. */
  public List<String> log() {
    return pipeline.worker().log().lines().filter(line -> line.contains(name)).toList();
  }

  void requireNotFailed() {
    Optional<String> trace = watched ? status().failure() : Optional.empty();
    if (trace.isPresent()) {
      throw new AssertionError(name + " failed: " + trace.get());
    }
  }

  String describe() {
    List<String> log = log();
    return "%s: %s\n  %s"
        .formatted(
            name,
            created ? status().json() : "not created",
            String.join("\n  ", log.subList(Math.max(0, log.size() - LOG_LINES), log.size())));
  }

  private ConnectClient client() {
    return pipeline.worker().client();
  }
}

package dev.lockstep.admin.sync;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.lockstep.admin.connect.Connector;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The connectors that should run, and those that should not. */
public final class SyncPlan {
  /** What a connector needs. One that is stopped is resumed, even if it needs nothing else. */
  enum Change {
    NONE,
    /** It has failed, or its position is to be moved. */
    RESTART,
    /** It is new, or its config differs. */
    CONFIGURE
  }

  /** Where a connector goes on from. */
  enum Start {
    /** It has stored nothing yet. */
    FRESH,
    STORED,
    /** A sink goes to the topic's end, unless the topic turns out to have its next record. */
    REJOIN,
    /** The source begins a new stream, or a sink goes to the topic's end. */
    RESET
  }

  /**
   * A connector that an operator has {@code paused} gets its config, and is neither moved nor
   * resumed.
   */
  record Wanted(
      Server server, Map<String, String> config, Change change, Start start, boolean paused) {
    String name() {
      return config.getOrDefault("name", "");
    }

    @Override
    public String toString() {
      return name() + " at " + server;
    }
  }

  private final Configs configs;
  final Wanted source;
  final List<Wanted> sinks;

  /** The named targets whose sinks were released, by name. */
  final Map<String, Server> released;

  final List<String> stopped;
  private final List<String> notes;

  SyncPlan(
      Configs configs,
      Wanted source,
      List<Wanted> sinks,
      Map<String, Server> released,
      List<String> stopped,
      List<String> notes) {
    this.configs = configs;
    this.source = source;
    this.sinks = sinks;
    this.released = released;
    this.stopped = stopped;
    this.notes = notes;
  }

  /** What the operator should know of the plan, as whole sentences. */
  public List<String> notes() {
    return notes;
  }

  public String topic() {
    return configs.topic();
  }

  /** Whether every target was released, so that nothing is to be written. */
  public boolean idle() {
    return sinks.isEmpty();
  }

  /** The connectors that are to run, the source first. */
  List<Wanted> running() {
    return idle() ? List.of() : Stream.concat(Stream.of(source), sinks.stream()).toList();
  }

  /**
   * The connectors that are to run, as an array of what {@code POST /connectors} takes. In place of
   * each secret stands a placeholder for an environment variable.
   */
  public String json() {
    ObjectMapper json = new ObjectMapper();
    ArrayNode all = json.createArrayNode();
    for (Wanted wanted : running()) {
      Map<String, String> config = new TreeMap<>(wanted.config());
      config.remove("name");
      config.replaceAll(
          (key, value) ->
              Connector.isSecret(key) && !configs.isGiven(value)
                  ? "${env:" + Connector.variable(wanted.name(), key) + "}"
                  : value);
      all.addObject().put("name", wanted.name()).set("config", json.valueToTree(config));
    }
    return all.toPrettyString();
  }
}

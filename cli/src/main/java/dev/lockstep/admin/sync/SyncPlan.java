package dev.lockstep.admin.sync;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.sync.SyncProgress.Stage;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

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

  /**
   * A named target that is not written.
   *
   * @param reason whole sentences
   * @param toCreate the config of a sink that is to exist, stopped; empty if there is none to
   *     create
   */
  record Resting(
      String name, Server server, Stage stage, String reason, Map<String, String> toCreate) {
    @SuppressWarnings(
        "AnnotateFormatMethod") // Error Prone's annotations are not on the class path.
    static Resting released(NamedTarget target, String format, Object... values) {
      return new Resting(
          target.name(), target.server(), Stage.RELEASED, format.formatted(values), Map.of());
    }

    @SuppressWarnings("AnnotateFormatMethod")
    static Resting stopped(NamedTarget target, String format, Object... values) {
      return new Resting(
          target.name(), target.server(), Stage.STOPPED, format.formatted(values), Map.of());
    }

    Resting creating(Map<String, String> config) {
      return new Resting(name, server, stage, reason, config);
    }

    @Override
    public String toString() {
      return reason;
    }
  }

  final Configs configs;
  final Roles roles;

  /** Null if nothing reads the primary's stream. */
  final @Nullable Wanted source;

  final List<Wanted> sinks;
  final List<Resting> resting;
  final List<String> stopped;
  private final List<String> notes;

  SyncPlan(
      Facts facts,
      @Nullable Wanted source,
      List<Wanted> sinks,
      List<Resting> resting,
      List<String> stopped,
      List<String> notes) {
    this.configs = facts.configs();
    this.roles = facts.roles();
    this.source = source;
    this.sinks = sinks;
    this.resting = resting;
    this.stopped = stopped;
    this.notes = notes;
  }

  /** What the operator should know of the plan, as whole sentences. */
  public List<String> notes() {
    return notes;
  }

  String topic() {
    return configs.topic();
  }

  /** The connectors that are to run, the source first. */
  List<Wanted> running() {
    return Stream.concat(Stream.ofNullable(source), sinks.stream()).toList();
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

package dev.lockstep.admin.sync;

import dev.lockstep.admin.connect.Health;
import dev.lockstep.admin.connect.Role;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.TopicExtent;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a worker has. The connectors of a {@code sync} are those on its topic that have the names
 * which it gives. All others are somebody else's.
 *
 * @param configs of all connectors, by name
 * @param origin null unless the source has stored an offset
 * @param extent null if there is no source, or no topic
 */
record Deployment(
    String topic,
    Map<String, Map<String, String>> configs,
    Map<String, Health> health,
    @Nullable Origin origin,
    @Nullable TopicExtent extent) {

  /** The server that the source has read, and how far. */
  record Origin(String serverUuid, Position position) {}

  static Deployment empty(String topic) {
    return new Deployment(topic, Map.of(), Map.of(), null, null);
  }

  Optional<String> source() {
    return onTopic(Role.SOURCE, ConnectorNames::isSource).stream().findFirst();
  }

  List<String> sinks() {
    return onTopic(Role.SINK, ConnectorNames::isSink);
  }

  List<String> otherSources() {
    return onTopic(Role.SOURCE, name -> !ConnectorNames.isSource(name));
  }

  boolean hasOtherReaders() {
    return !onTopic(Role.SINK, name -> !ConnectorNames.isSink(name)).isEmpty()
        || !onTopic(Role.PUBLISHER, name -> true).isEmpty();
  }

  private List<String> onTopic(Role role, Predicate<String> names) {
    return configs.keySet().stream()
        .filter(names)
        .filter(name -> Role.of(config(name)).equals(Optional.of(role)))
        .filter(name -> role.topicOf(config(name)).equals(topic))
        .sorted()
        .toList();
  }

  boolean has(String name) {
    return configs.containsKey(name);
  }

  /** Empty if there is no such connector. */
  Map<String, String> config(String name) {
    return configs.getOrDefault(name, Map.of());
  }

  boolean hasFailed(String name) {
    return health.containsKey(name) && health.get(name).failure() != null;
  }

  boolean isPaused(String name) {
    return health.containsKey(name) && health.get(name).state().equals("PAUSED");
  }

  /** The sink that a cut-over of this one has started, unless it has been stopped since. */
  Optional<String> wayBack(String sink) {
    return configs.keySet().stream()
        .filter(name -> ConnectorNames.isWayBack(name, sink))
        .filter(name -> !health.containsKey(name) || !health.get(name).stopped())
        .findAny();
  }

  boolean runs(String name) {
    Health state = health.get(name);
    return state != null && state.failure() == null && !state.halted() && !state.taskless();
  }
}

package dev.lockstep.admin.sync;

import dev.lockstep.admin.connect.Health;
import dev.lockstep.admin.connect.Role;
import dev.lockstep.common.config.Predecessor;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.stream.TopicExtent;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a worker has. The connectors of a {@code sync} are those on its topics that have the names
 * which it or a move gives. All others are somebody else's.
 *
 * @param base the topic that the options name, after which a move names the later ones
 * @param topic that of the newest stream
 * @param configs of all connectors, by name
 * @param origin null unless the source has stored an offset
 * @param extent null if there is no source, or no topic
 */
record Deployment(
    String base,
    String topic,
    Map<String, Map<String, String>> configs,
    Map<String, Health> health,
    @Nullable Origin origin,
    @Nullable TopicExtent extent) {

  /** The server that the source has read, and how far. */
  record Origin(String serverUuid, Position position) {}

  /** Without an origin or an extent. */
  static Deployment of(
      String base, Map<String, Map<String, String>> configs, Map<String, Health> health) {
    Deployment first = new Deployment(base, base, configs, health, null, null);
    return first.sources().stream()
        .map(first::config)
        .max(Comparator.comparingInt(Predecessor::movesOf).thenComparing(Role.SOURCE::topicOf))
        .map(source -> first.on(Role.SOURCE.topicOf(source)))
        .orElse(first);
  }

  Deployment on(String other) {
    return other.equals(topic) ? this : new Deployment(base, other, configs, health, null, null);
  }

  Deployment with(@Nullable Origin origin, @Nullable TopicExtent extent) {
    return new Deployment(base, topic, configs, health, origin, extent);
  }

  /** That of the newest stream. */
  Optional<String> source() {
    return onTopic(Role.SOURCE, ConnectorNames::isSource).stream().findFirst();
  }

  List<String> sources() {
    return find(Role.SOURCE, ConnectorNames::isSource, this::isOwn);
  }

  List<String> sinks() {
    return find(Role.SINK, ConnectorNames::isSink, this::isOwn);
  }

  private boolean isOwn(String name) {
    return name.equals(base)
        || name.matches(Pattern.quote(ConnectorNames.reverseTopic(base)) + "(-\\d+)?");
  }

  boolean isMadeByMove(String source) {
    return Predecessor.in(config(source)).isPresent() || ConnectorNames.isWayBack(source);
  }

  boolean reads(String sink, String name) {
    return has(sink) && Role.SINK.topicOf(config(sink)).equals(name);
  }

  boolean isAt(String name, Server server) {
    return server.isIn(config(name));
  }

  /** Whether the checkpoint comes from this very topic, and not from an earlier one of its name. */
  boolean hasTopicOf(Checkpoint checkpoint) {
    return extent != null && extent.topicId().equals(checkpoint.topicId());
  }

  List<String> otherSources() {
    return onTopic(Role.SOURCE, name -> !ConnectorNames.isSource(name));
  }

  boolean hasOtherReaders() {
    return !onTopic(Role.SINK, name -> !ConnectorNames.isSink(name)).isEmpty()
        || !onTopic(Role.PUBLISHER, name -> true).isEmpty();
  }

  private List<String> onTopic(Role role, Predicate<String> names) {
    return find(role, names, topic::equals);
  }

  private List<String> find(Role role, Predicate<String> names, Predicate<String> topics) {
    return configs.keySet().stream()
        .filter(names)
        .filter(name -> Role.of(config(name)).equals(Optional.of(role)))
        .filter(name -> topics.test(role.topicOf(config(name))))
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

  /**
   * A connector that was created a moment ago has no health yet, and is not shown before it has.
   */
  boolean isHalted(String name) {
    return !health.containsKey(name) || health.get(name).halted();
  }

  boolean isPaused(String name) {
    return health.containsKey(name) && health.get(name).state().equals("PAUSED");
  }

  boolean runs(String name) {
    Health state = health.get(name);
    return state != null && state.failure() == null && !state.halted() && !state.taskless();
  }
}

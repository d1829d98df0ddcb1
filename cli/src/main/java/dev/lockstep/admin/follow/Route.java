package dev.lockstep.admin.follow;

import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Role;
import dev.lockstep.common.config.Predecessor;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.shape.Doubts;
import dev.lockstep.common.wire.StoredDoubts;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a follower gets from one topic to another.
 *
 * @param source that of the other topic
 * @param hops the moves that lead there, the first one first; empty if none does
 * @param renaming null if nothing says how the two topics' names relate
 */
record Route(Connector source, List<Predecessor> hops, @Nullable Renaming renaming) {

  static Optional<Connector> successorOf(Cluster cluster, String topic) {
    Map<String, Map<String, String>> configs = new TreeMap<>();
    cluster.connectors().forEach(each -> configs.put(each.name(), each.storedConfig()));
    return Standby.successorOf(topic, configs).flatMap(cluster::named);
  }

  /** The sources that have taken over from this topic's, the present primary's last. */
  static List<Connector> successorsOf(Cluster cluster, String topic) {
    return Stream.iterate(
            successorOf(cluster, topic),
            Optional::isPresent,
            each -> successorOf(cluster, each.orElseThrow().topic()))
        .map(Optional::orElseThrow)
        .toList();
  }

  static Route between(Cluster cluster, String from, Connector source) {
    List<Connector> successors = successorsOf(cluster, from);
    List<Predecessor> hops =
        successors.subList(0, successors.indexOf(source) + 1).stream()
            .map(each -> Predecessor.in(each.storedConfig()).orElseThrow())
            .toList();
    Renaming renaming = hops.isEmpty() && !from.equals(source.topic()) ? null : Renaming.NONE;
    for (Predecessor hop : hops) {
      String rename = hop.rename();
      renaming = renaming == null || rename == null ? null : renaming.then(Renaming.parse(rename));
    }
    return new Route(source, hops, renaming);
  }

  String topic() {
    return source.topic();
  }

  /** Whether a reader at this position has all that the first move has taken along. */
  boolean isLevel(@Nullable Position at) {
    if (at == null || hops.isEmpty() || hops.get(0).position().isEmpty()) {
      return false;
    }
    Position moved = Position.parse(hops.get(0).position());
    return at.isSameKindAs(moved) && at.contains(moved);
  }

  /** The follower's config for the other topic. */
  Map<String, String> config(Connector follower) {
    Map<String, String> config =
        Objects.requireNonNullElse(renaming, Renaming.NONE)
            .config(follower.role(), follower.storedConfig());
    config.put(follower.role() == Role.SINK ? "topics" : "topic", topic());
    return config;
  }

  /** Where names are unknown, a pattern that matches nothing is a mistake again. */
  @Nullable String doubts(@Nullable String stored) {
    Doubts doubts = StoredDoubts.read(stored);
    if (doubts == null) {
      return null;
    }
    return renaming == null ? StoredDoubts.write(doubts.unaccepted()) : renaming.doubts(stored);
  }
}

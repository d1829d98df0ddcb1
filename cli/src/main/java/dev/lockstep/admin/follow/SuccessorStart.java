package dev.lockstep.admin.follow;

import static java.util.Objects.requireNonNull;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.Poller;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.ConnectApi;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Health;
import dev.lockstep.admin.follow.Succession.Feed;
import dev.lockstep.admin.follow.Succession.Successor;
import dev.lockstep.admin.state.SourceMark;
import dev.lockstep.admin.topic.TopicTail;
import dev.lockstep.common.config.Predecessor;
import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.state.CheckpointRow;
import dev.lockstep.common.stream.TopicExtent;
import dev.lockstep.source.offset.SourceOffset;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** Ends one old source, starts its successor, and creates its ways back, which stay stopped. */
record SuccessorStart(Cluster cluster, Succession succession, Feed feed, Poller poller) {
  /** An idle source moves its offset with each heartbeat. */
  private static final Duration HEARTBEAT = Duration.ofSeconds(3);

  void run(Connector anyMoved, String position) throws InterruptedException {
    ConnectApi api = api();
    Successor successor = requireNonNull(feed.successor());
    Connector old = require(feed.source());
    SuccessorConfigs configs = new SuccessorConfigs(succession, old, successor);
    try (KafkaAccess kafka = new KafkaAccess(old.kafka())) {
      if (cluster.named(successor.source()).isEmpty()) {
        Predecessor predecessor = predecessor(configs, anyMoved, kafka);
        api.createStopped(successor.source(), configs.source(anyMoved, position, predecessor));
      }
      api.stopAll(List.of(old.name()), poller);
      start(successor, kafka);
    }
    for (Map.Entry<String, String> names : successor.waysBack().entrySet()) {
      if (cluster.named(names.getValue()).isEmpty()) {
        api.createStopped(names.getValue(), configs.wayBack(require(names.getKey())));
      }
    }
  }

  private Predecessor predecessor(SuccessorConfigs configs, Connector anyMoved, KafkaAccess kafka)
      throws InterruptedException {
    String reached = end(configs.oldSource(), anyMoved);
    String topicId =
        poller
            .retry(() -> Optional.ofNullable(kafka.extent(feed.topic())))
            .map(TopicExtent::topicId)
            .orElse("");
    Optional<Map<String, Object>> offset = api().offset(feed.source(), feed.topic());
    boolean ahead =
        succession.wayBack() == WayBack.LATER
            && (feed.moved().isEmpty()
                ? offset.filter(stored -> isPast(stored, reached)).isPresent()
                : feed.moved().stream()
                    .map(this::require)
                    .anyMatch(SuccessorStart::hasCommitsLeft));
    return configs.predecessor(
        topicId, reached, ahead, offset.map(SourceOffset::doubtsIn).orElse(null));
  }

  private static boolean isPast(Map<String, Object> offset, String reached) {
    Position read = SourceOffset.decode(offset).position();
    Position moved = Position.parse(reached);
    return !(moved.isSameKindAs(read) && moved.contains(read));
  }

  private static boolean hasCommitsLeft(Connector moved) {
    CheckpointRow row = SinkRepoint.row(moved);
    try (TopicTail tail = new TopicTail(moved)) {
      return row == null || tail.hasCommitsAfter(row.parse());
    }
  }

  /** Stops the old source, and returns the position in its stream that the new primary has. */
  private String end(Connector old, Connector anyMoved) throws InterruptedException {
    api().stopAll(List.of(old.name()), poller);
    if (!feed.moved().isEmpty() || succession.wayBack() == WayBack.LATER) {
      CheckpointRow row =
          SinkRepoint.row(feed.moved().isEmpty() ? anyMoved : require(feed.moved().get(0)));
      return row == null ? "" : Objects.toString(row.repeated().position(), "");
    }
    // No drained sink shows that this source has read all that the old side has committed.
    SourceMark mark = SourceMark.of(old);
    while (true) {
      SourceOffset at =
          api().offset(old.name(), old.topic()).map(SourceOffset::decode).orElse(null);
      if (at != null && mark.isReachedAt(at.position(), at.serverUuid())) {
        return at.position().toString();
      }
      api().resume(old.name());
      for (Instant until = Instant.now().plus(HEARTBEAT); Instant.now().isBefore(until); ) {
        poller.pause("%s reads the rest of the old side's binlog".formatted(old.name()));
      }
      boolean failed = cluster.health().apply(old).failure() != null;
      api().stopAll(List.of(old.name()), poller);
      if (failed) {
        return "";
      }
    }
  }

  /** A sink that came first would have the broker create the topic, with the broker's settings. */
  private void start(Successor successor, KafkaAccess kafka) throws InterruptedException {
    ConnectApi api = api();
    String name = successor.source();
    if (!isWritten(successor, kafka)) {
      api.stopAll(List.of(name), poller);
      // An offset of an earlier connector with this name and topic would win over start.position.
      if (api.offset(name, successor.topic()).isPresent() && !isWritten(successor, kafka)) {
        api.resetOffsets(name);
      }
    }
    api.resume(name);
    while (!isWritten(successor, kafka)) {
      Health health = api.health().get(name);
      if (health != null && health.failure() != null) {
        throw new Failure(
            Kind.NOT_RUNNING, "The source '%s' has failed: %s", name, health.failure());
      }
      poller.pause("Starting " + name);
    }
  }

  private boolean isWritten(Successor successor, KafkaAccess kafka) throws InterruptedException {
    return poller
        .retry(() -> Optional.ofNullable(kafka.extent(successor.topic())))
        .filter(topic -> topic.end() > 0)
        .isPresent();
  }

  private Connector require(String name) {
    return cluster.named(name).orElseThrow(() -> Handover.missing(name));
  }

  private ConnectApi api() {
    return cluster.api().orElseThrow();
  }
}

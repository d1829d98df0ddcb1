package dev.lockstep.sync.disk;

import dev.lockstep.admin.connect.ConnectApi;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Health;
import dev.lockstep.admin.connect.Role;
import dev.lockstep.common.config.Settings;
import dev.lockstep.publish.LockstepPublishConnector;
import dev.lockstep.sync.disk.Reader.Condition;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Finds the worker's sinks and publishers, and how far each has come. */
final class Readers {

  /** The other targets wait this long for one that stands still, before it may lose its backlog. */
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private record Standing(Object state, Instant since) {}

  private final ConnectApi connect;
  private final Admin admin;
  private final Map<String, Standing> commits = new HashMap<>();
  private final Map<String, Standing> activity = new HashMap<>();

  Readers(ConnectApi connect, Admin admin) {
    this.connect = connect;
    this.admin = admin;
  }

  List<Reader> find() throws ExecutionException, InterruptedException {
    Map<String, Health> health = connect.health();
    List<Reader> readers = new ArrayList<>();
    for (Map.Entry<String, Map<String, String>> connector : connect.configs().entrySet()) {
      String name = connector.getKey();
      Map<String, String> config = connector.getValue();
      Role role = Role.of(config).orElse(Role.SOURCE);
      if (role == Role.SOURCE) {
        continue;
      }
      String topic = role.topicOf(config);
      String group = config.getOrDefault("consumer.override.group.id", "connect-" + name);
      long durable = role == Role.SINK ? committed(group, topic) : published(name, topic);
      Condition condition = condition(config, health.get(name));
      // A publisher reads with a consumer of its own, and is taken to keep reading while it runs.
      boolean readsUnseen = role == Role.PUBLISHER && condition == Condition.RUNNING;
      long read = readsUnseen ? Long.MAX_VALUE : ReadPositions.of(group, durable);
      Duration idle = unchangedFor(activity, name, List.of(durable, read, condition));
      Duration uncommitted = unchangedFor(commits, name, durable);
      readers.add(
          new Reader(
              name, topic, condition, durable, read, uncommitted, isStalled(role, config, idle)));
    }
    return readers;
  }

  /** A sink reports nothing but its target's checkpoint as its group's offset. */
  private long committed(String group, String topic)
      throws ExecutionException, InterruptedException {
    OffsetAndMetadata committed =
        admin
            .listConsumerGroupOffsets(group)
            .partitionsToOffsetAndMetadata()
            .get()
            .get(new TopicPartition(topic, 0));
    return committed == null ? 0 : committed.offset();
  }

  private long published(String name, String topic) throws InterruptedException {
    return connect.offset(name, topic).map(LockstepPublishConnector::resumesAt).orElse(0L);
  }

  private static Duration unchangedFor(Map<String, Standing> standings, String name, Object state) {
    Instant now = Instant.now();
    Standing standing =
        standings.merge(
            name, new Standing(state, now), (old, next) -> old.state().equals(state) ? old : next);
    return Duration.between(standing.since(), now);
  }

  /** A publisher is never given up, since nothing could bring back the events that it misses. */
  static boolean isStalled(Role role, Map<String, String> config, Duration idle) {
    return role == Role.SINK
        && Math.max(idle.toMillis(), delayMillis(config)) >= PATIENCE.toMillis();
  }

  private static long delayMillis(Map<String, String> config) {
    return Long.parseLong(config.getOrDefault(Settings.APPLY_DELAY, "0").strip());
  }

  /** {@code health} is null for a connector that was created a moment ago. */
  static Condition condition(Map<String, String> config, @Nullable Health health) {
    if (health != null && health.halted()) {
      return health.state().equals("STOPPED") ? Condition.STOPPED : Condition.PAUSED;
    } else if (health != null && health.failure() != null) {
      return Condition.FAILED;
    } else if (!Connector.stopPointOf(config).isEmpty()) {
      return Condition.HAS_STOP_POINT;
    }
    return delayMillis(config) > 0 ? Condition.DELAYED : Condition.RUNNING;
  }
}

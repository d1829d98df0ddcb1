package dev.lockstep.admin.sync;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Poller;
import dev.lockstep.admin.connect.ConnectApi;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Health;
import dev.lockstep.admin.sync.SyncPlan.Change;
import dev.lockstep.admin.sync.SyncPlan.Resting;
import dev.lockstep.admin.sync.SyncPlan.Start;
import dev.lockstep.admin.sync.SyncPlan.Wanted;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.state.CheckpointStore;
import dev.lockstep.common.state.StateRepository;
import dev.lockstep.common.stream.TopicExtent;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Carries a plan out. Whatever changes is stopped before anything starts, so no old config runs
 * beside a new one. Each step leaves a state from which the same options plan the rest.
 */
record Rollout(SyncPlan plan, Worker worker, Poller poller) {

  /** Returns the sinks whose tables all begin with a copy or a reconciliation. */
  Set<String> run() throws InterruptedException {
    ConnectApi api = worker.api();
    Set<String> existing = api.configs().keySet();
    List<Wanted> changing =
        plan.running().stream()
            .filter(wanted -> wanted.change() != Change.NONE && existing.contains(wanted.name()))
            .toList();
    requireValid(changing);
    List<String> stopping = new ArrayList<>(plan.stopped);
    changing.stream()
        .filter(wanted -> !wanted.paused())
        .forEach(wanted -> stopping.add(wanted.name()));
    api.stopAll(stopping, poller);
    TopicExtent topic = null;
    Wanted source = plan.source;
    if (source != null) {
      if (source.start() == Start.RESET && existing.contains(source.name())) {
        api.resetOffsets(source.name());
      }
      start(source, existing);
      topic = awaitTopic(source);
    }
    Set<String> beginning = new HashSet<>();
    for (Wanted sink : plan.sinks) {
      boolean moves = sink.start() != Start.STORED && !sink.paused();
      if (sink.start() == Start.FRESH
          || (moves && moveToEnd(sink, Objects.requireNonNull(topic)))) {
        beginning.add(sink.name());
      }
      start(sink, existing);
    }
    for (Resting target : plan.resting) {
      if (!target.toCreate().isEmpty()) {
        api.createStopped(target.name(), target.toCreate());
      }
    }
    awaitStart(plan.running());
    return beginning;
  }

  /** Has one sink join again at the topic's end, and leaves all other connectors as they are. */
  void rejoin(Wanted sink) throws InterruptedException {
    worker.api().stopAll(List.of(sink.name()), poller);
    moveToEnd(sink, awaitTopic(Objects.requireNonNull(plan.source)));
    worker.api().resume(sink.name());
    awaitStart(List.of(sink));
  }

  /** A config that the worker would reject must not cost a running connector its stream. */
  private void requireValid(List<Wanted> changing) throws InterruptedException {
    Map<String, Health> health = worker.api().health();
    for (Wanted wanted : changing) {
      Health state = health.get(wanted.name());
      if (wanted.change() == Change.CONFIGURE && state != null && !state.halted()) {
        List<String> errors = worker.api().validate(wanted.config());
        if (!errors.isEmpty()) {
          throw Failure.invalid(
              "The worker rejects the new config of %s, so nothing was changed: %s",
              wanted.name(), String.join(" ", errors));
        }
      }
    }
  }

  private void start(Wanted wanted, Set<String> existing) throws InterruptedException {
    poller.progress().working("Starting " + wanted.name());
    if (wanted.change() == Change.CONFIGURE) {
      worker.api().configure(wanted.name(), wanted.config());
    }
    if (existing.contains(wanted.name()) && !wanted.paused()) {
      worker.api().resume(wanted.name());
    }
  }

  /** A sink that came first would have the broker create the topic, with the broker's settings. */
  private TopicExtent awaitTopic(Wanted wanted) throws InterruptedException {
    Connector source = worker.source(wanted.name());
    while (true) {
      Optional<TopicExtent> topic = poller.retry(() -> Optional.ofNullable(source.topicExtent()));
      if (topic.isPresent()) {
        return topic.get();
      }
      Health health = worker.api().health().get(source.name());
      if (health != null && health.failure() != null) {
        throw health.obstacle(source).orElseThrow();
      }
      poller.pause("Starting " + source.name());
    }
  }

  /**
   * Stores the offset as the sink's {@code alterOffsets} does. Connect's own request for that needs
   * a connector that exists, and a consumer group that a killed worker has left.
   */
  private boolean moveToEnd(Wanted sink, TopicExtent topic) {
    Map<String, String> config = plan.configs.local(sink.name(), sink.server());
    try (Connection connection = new Server(config).endpoint().connect()) {
      CheckpointStore store =
          new StateRepository(connection, Configs.identity(config)).checkpoint();
      Checkpoint checkpoint = store.read().map(Survey::intact).orElse(Checkpoint.NONE);
      boolean continues = checkpoint.isIn(plan.topic(), topic);
      if (continues && sink.start() == Start.REJOIN) {
        return false;
      }
      // A sink ignores an offset that is not ahead of its own, and joins no further than the end.
      store.skipTo(continues ? Math.max(topic.end(), checkpoint.offset() + 1) : topic.end());
      return true;
    } catch (SQLException e) {
      throw Failure.error(
          "Cannot move %s to the topic's end: %s", sink, Failure.of(e).getMessage());
    }
  }

  private void awaitStart(List<Wanted> connectors) throws InterruptedException {
    List<String> open = new ArrayList<>();
    connectors.stream()
        .filter(wanted -> !wanted.paused())
        .forEach(wanted -> open.add(wanted.name()));
    while (true) {
      Map<String, Health> health = worker.api().health();
      open.removeIf(name -> health.containsKey(name) && hasStarted(health.get(name)));
      if (open.isEmpty()) {
        return;
      }
      poller.pause("Starting " + String.join(", ", open));
    }
  }

  private static boolean hasStarted(Health health) {
    return health.failure() != null || !(health.halted() || health.taskless());
  }
}

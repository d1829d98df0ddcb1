package dev.lockstep.admin.follow;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Poller;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.ConnectApi;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Health;
import dev.lockstep.common.config.Predecessor;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.common.mysql.Deadlocks;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.state.CheckpointRow;
import dev.lockstep.common.state.StateRepository;
import dev.lockstep.common.stream.TopicExtent;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Has a sink adopt its tables from a source's topic. The config changes before the state, since a
 * sink refuses a checkpoint of another topic. So each step can be interrupted and run again.
 */
record SinkRepoint(Cluster cluster, Connector sink, Connector source, Poller poller) {
  static final String EXISTING_TABLES = "existing.tables";
  static final String REJOIN = "rejoin";

  /** A dead source may have left half a transaction, so a sink need not reach its topic's end. */
  private static final Duration STANDSTILL = Duration.ofSeconds(30);

  /** Null if the sink has stored nothing. */
  static @Nullable CheckpointRow row(Connector sink) {
    try (Connection connection = sink.endpoint().connect()) {
      StateRepository state = new StateRepository(connection, sink.identity());
      return state.stored().isEmpty() ? null : state.checkpoint().read().orElse(null);
    } catch (SQLException e) {
      throw sink.unreadable(e);
    }
  }

  /** A released sink has written its last, so a sink of its name begins with nothing. */
  static Checkpoint checkpoint(Connector sink) {
    CheckpointRow row = row(sink);
    try {
      return row == null || row.released() ? Checkpoint.NONE : row.parseIfIntact();
    } catch (IllegalArgumentException e) {
      throw sink.identity().damaged(String.valueOf(e.getMessage()));
    }
  }

  String name() {
    return sink.name();
  }

  private ConnectApi api() {
    return cluster.api().orElseThrow();
  }

  /** Whether a move has finished the sink's topic, and the sink has yet to apply some of it. */
  boolean hasBacklog(Checkpoint at) throws InterruptedException {
    Route route = Route.between(cluster, at.topic(), source);
    if (route.hops().isEmpty() || route.isLevel(at.sequencer().position())) {
      return false;
    }
    TopicExtent topic = extent(at.topic());
    // The topic's last offset may be a transaction's marker, which no consumer is given.
    return topic != null && at.offset() < topic.end() - 1;
  }

  /**
   * Waits while the sink works its backlog off. Returns false if it stands still before the end.
   */
  boolean drain() throws InterruptedException {
    Instant moved = Instant.now();
    for (Checkpoint at = checkpoint(sink); hasBacklog(at); ) {
      if (cluster.health().apply(sink).obstacle(sink).isPresent()
          || Instant.now().isAfter(moved.plus(STANDSTILL))) {
        return false;
      }
      poller.pause("Sink '%s' applies the rest of the topic %s".formatted(name(), at.topic()));
      Checkpoint next = checkpoint(sink);
      moved = next.offset() == at.offset() ? moved : Instant.now();
      at = next;
    }
    return true;
  }

  /** Repoints the sink, unless it is in the source's topic already, and has it run. */
  void run() throws InterruptedException {
    if (checkpoint(sink).topic().equals(source.topic())) {
      start(sink.storedConfig());
    } else {
      anew();
    }
  }

  /** Repoints the sink, even within its topic, and has it run. */
  void anew() throws InterruptedException {

    api().stopAll(List.of(name()), poller);
    Checkpoint at = checkpoint(sink);
    Map<String, String> config = Route.between(cluster, sink.topic(), source).config(sink);
    if (!at.topic().isEmpty() || Standby.awaitsRejoin(config)) {
      config.put(EXISTING_TABLES, REJOIN);
    }
    if (!config.equals(sink.storedConfig())) {
      api().configure(name(), config);
    }
    if (REJOIN.equals(config.get(EXISTING_TABLES))) {
      replaceState(at);
    }
    start(config);
  }

  private void replaceState(Checkpoint at) throws InterruptedException {

    Route route = Route.between(cluster, at.topic().isEmpty() ? sink.topic() : at.topic(), source);
    String shape =
        route.renaming() == null || !Objects.equals(at.shape(), sink.shape().signature())
            ? null
            : cluster.everything().named(name()).orElseThrow().shape().signature();
    Checkpoint start = Checkpoint.before(source.topic(), shape, route.doubts(at.doubts()));
    long offset = isAtStart(at, route) ? 0 : endPastEarlyRecord();
    try (Connection connection = sink.endpoint().connect()) {
      StateRepository state = new StateRepository(connection, sink.identity());
      state.createTables();
      sink.identity().endSessions(connection);
      Deadlocks.retryTransaction(connection, () -> state.repoint(start, offset));
    } catch (SQLException e) {
      throw sink.unreadable(e);
    }
  }

  /**
   * Whether the target has all that the new primary had when its stream began. It then replays that
   * stream, so that only the rows are saved which the new primary never had.
   */
  private boolean isAtStart(Checkpoint at, Route route) {
    return at.topic().isEmpty()
        ? route.hops().isEmpty() && Predecessor.in(source.storedConfig()).isPresent()
        : route.hops().size() == 1 && route.isLevel(at.sequencer().position());
  }

  private void start(Map<String, String> config) throws InterruptedException {
    Map<String, String> started = new TreeMap<>(config);
    if (started.remove(Settings.REJOIN_PENDING) != null) {
      api().configure(name(), started);
    }
    api().resume(name());
  }

  /** Returns once the sink has taken its tables. A delayed one takes them only after its delay. */
  void awaitTables(Instant giveUp) throws InterruptedException {

    while (sink.delay().isZero()
        && checkpoint(sink).scope() == null
        && Instant.now().isBefore(giveUp)) {
      Function<Connector, Health> health = cluster.health();
      for (Connector each : List.of(source, sink)) {
        if (health.apply(each).failure() != null) {
          throw health.apply(each).obstacle(each).orElseThrow();
        }
      }
      poller.pause("Starting " + name());
    }
  }

  /**
   * A stream's second record tells a rejoining sink that it is level with the stream's start. A
   * target that is behind must not meet it, or what it merely lacks would pass for its own commits.
   */
  private long endPastEarlyRecord() throws InterruptedException {
    while (true) {
      TopicExtent topic = extent(source.topic());
      if (topic != null && topic.end() >= 2) {
        return topic.end();
      }
      Optional<Failure> obstacle = cluster.health().apply(source).obstacle(source);
      if (obstacle.isPresent()) {
        throw obstacle.get();
      }
      poller.pause("Waiting for the first records of the topic " + source.topic());
    }
  }

  private @Nullable TopicExtent extent(String topic) throws InterruptedException {
    try (KafkaAccess kafka = new KafkaAccess(sink.kafka())) {
      return kafka.extent(topic);
    } catch (IOException e) {
      throw Failure.of(e);
    }
  }
}

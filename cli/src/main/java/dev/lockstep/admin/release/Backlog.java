package dev.lockstep.admin.release;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.Poller;
import dev.lockstep.admin.Words;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Health;
import dev.lockstep.admin.state.SourceMark;
import dev.lockstep.common.position.GtidSet;
import dev.lockstep.common.state.StateRepository;
import dev.lockstep.common.state.StoredSink;
import dev.lockstep.common.stream.TopicExtent;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/**
 * What the source had committed when a release began, and the sink has yet to apply. A released
 * sink never applies it, so the release waits for it, or refuses.
 */
final class Backlog {
  /** A dead source may have left half a transaction, so a sink need not reach its topic's end. */
  private static final Duration STANDSTILL = Duration.ofSeconds(30);

  private final Cluster cluster;
  private final StateRepository repository;
  private final @Nullable Connector sink;
  private final Poller poller;

  private @Nullable SourceMark mark;
  private String whyNoMark = "";
  private @Nullable TopicExtent topic;
  private Instant lastMoved = Instant.now();

  /** {@code sink} is null if the connector is deleted. */
  Backlog(Cluster cluster, StateRepository repository, @Nullable Connector sink, Poller poller) {
    this.cluster = cluster;
    this.repository = repository;
    this.sink = sink;
    this.poller = poller;
  }

  /** Returns once a release would lose nothing. It changes nothing itself. */
  void drain() throws SQLException, InterruptedException {
    StoredSink stored = repository.stored().orElse(null);
    if (stored == null) {
      throw refusal(
          Kind.ERROR,
          "The checkpoint of sink '%s' is gone, so what its tables lack is unknown."
              .formatted(repository.sink().connector()));
    } else if (stored.released()) {
      return;
    }
    Connector source = cluster.sourceOf(topicOf(stored)).orElse(null);
    readMark(source, stored);
    while (!isApplied(stored)) {
      Function<Connector, Health> health = cluster.health();
      requireFlowing(stored, health);
      requireMoreToCome(stored, source, health);
      poller.pause("Before its release: " + lacking(stored));
      StoredSink next = repository.stored().orElse(stored);
      if (next.offset() != stored.offset() || !hasSession()) {
        lastMoved = Instant.now();
      }
      stored = next;
    }

    List<String> incomplete =
        repository.tables().statuses(false).stream()
            .filter(table -> table.copying() || table.diverged())
            .map(table -> table.target().dotted())
            .toList();
    if (!incomplete.isEmpty()) {
      throw refusal(
          Kind.DIVERGED,
          "These tables of sink '%s' are still being copied, or are diverged, so they may lack rows: %s. Run lockstep wait first."
              .formatted(repository.sink().connector(), String.join(", ", incomplete)));
    }
  }

  private boolean hasSession() throws SQLException {
    return !repository.sink().sessions(repository.connection()).isEmpty();
  }

  private String topicOf(StoredSink stored) {
    return sink == null ? stored.topic() : sink.topic();
  }

  private void readMark(@Nullable Connector source, StoredSink stored) {
    if (source == null) {
      whyNoMark =
          "Found no source for topic '%s'. If there is one, add its file with --config."
              .formatted(topicOf(stored));
      return;
    }
    try {
      mark = SourceMark.of(source);
    } catch (Failure e) {
      whyNoMark = e.getMessage();
    }
  }

  /** A sink at its stop point has no backlog, since the operator asked it to go no further. */
  private boolean isApplied(StoredSink stored) {
    return (stored.arrived() && (sink == null || sink.hasStopPoint()))
        || (mark != null && mark.isReachedBy(stored));
  }

  private void requireFlowing(StoredSink stored, Function<Connector, Health> health)
      throws SQLException {
    if (sink == null) {
      throw refusal(
          Kind.NOT_RUNNING,
          lacking(stored) + " It is deleted. Create its connector again, and it goes on.");
    }
    Health state = health.apply(sink);
    String halt = halt(sink, state);
    if (halt == null && cluster.api().isEmpty() && !hasSession()) {
      halt = "It has no session on its target, so it does not run. Start it first.";
    }
    if (halt != null) {
      throw refusal(Kind.NOT_RUNNING, lacking(stored) + " " + halt);
    } else if (!sink.delay().isZero()) {
      throw refusal(
          Kind.LAGGING,
          lacking(stored) + " It is delayed. Remove apply.delay.ms, and it catches up.");
    }
  }

  /**
   * If the source is halted or out of reach, waiting helps only while the topic has unread records.
   */
  private void requireMoreToCome(
      StoredSink stored, @Nullable Connector source, Function<Connector, Health> health)
      throws InterruptedException {
    String halt = source == null ? null : halt(source, health.apply(source));
    if ((halt == null && mark != null) || sink == null) {
      return;
    }
    Kind kind = mark == null ? Kind.ERROR : Kind.NOT_RUNNING;
    String cause = lacking(stored) + (halt == null ? "" : " " + halt);
    if (topic == null) {
      try {
        topic = sink.topicExtent();
      } catch (IOException | KafkaException e) {
        throw refusal(kind, cause + " " + Failure.of(e).getMessage());
      }
    }
    long unread = topic == null ? 0 : topic.end() - stored.offset();
    if (unread <= 0) {
      throw refusal(kind, cause + " The sink has applied all that its topic holds.");
    } else if (Instant.now().isAfter(lastMoved.plus(STANDSTILL))) {
      throw refusal(
          kind,
          "%s The sink stands still %s before its topic's end. They may be half a transaction, or lockstep status shows what it waits for."
              .formatted(cause, Words.count(unread, "record")));
    }
  }

  private static @Nullable String halt(Connector connector, Health health) {
    return health.obstacle(connector).map(Failure::getMessage).orElse(null);
  }

  private String lacking(StoredSink stored) {
    String name = "Sink '" + repository.sink().connector() + "'";
    if (mark == null) {
      return "%s is at %s. Whether the source has more is unknown. %s"
          .formatted(name, stored.position(), whyNoMark);
    } else if (stored.position() instanceof GtidSet applied) {
      GtidSet missing = mark.executed().minus(applied);
      // The count is an upper bound, since it includes transactions in other databases.
      return "%s lacks up to %s of the source: %s."
          .formatted(name, Words.count(size(missing), "transaction"), missing);
    }
    return "%s is at %s, and lacks the source's transactions up to %s."
        .formatted(name, stored.position(), mark.end());
  }

  private static long size(GtidSet set) {
    long size = 0;
    for (GtidSet.Origin origin : set.origins()) {
      long[] edges = set.intervals(origin);
      for (int i = 0; i < edges.length; i += 2) {
        size += edges[i + 1] - edges[i];
      }
    }
    return size;
  }

  private static Failure refusal(Kind kind, String why) {
    return new Failure(
        kind, "%s Nothing was released. To release it as it is, give --abandon-backlog.", why);
  }
}

package dev.lockstep.admin.promote;

import static java.util.Objects.requireNonNull;

import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.admin.state.StateReader;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.state.TableStatus;
import dev.lockstep.common.table.TableId;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** Finds the other targets of the old primary that have commits which the promoted one lacks. */
final class OtherTargets {
  /** A target that is lost as well must not hold the promotion up. */
  private static final Duration LIMIT = Duration.ofSeconds(3);

  private final Map<Connector, CompletableFuture<Optional<SinkSnapshot>>> readings =
      new LinkedHashMap<>();

  /** Begins to read the state of each other sink of the old primary. */
  OtherTargets(Cluster cluster, Migration migration) {
    List<String> own = migration.sinks().stream().map(Connector::name).toList();
    for (Connector sink : cluster.knownSinks()) {
      if (!own.contains(sink.name())
          && cluster.sourceOf(sink).filter(migration.source()::namesServerOf).isPresent()) {
        readings.put(
            sink,
            CompletableFuture.supplyAsync(
                    () -> Optional.of(StateReader.readOnce(sink.withoutPrompts())),
                    task -> new Thread(task, "read " + sink.name()).start())
                .exceptionally(unreadable -> Optional.empty())
                .completeOnTimeout(Optional.empty(), LIMIT.toMillis(), TimeUnit.MILLISECONDS));
      }
    }
  }

  List<SinkPosition> furtherThan(List<SinkSnapshot> own) {
    return readings.values().stream()
        .flatMap(reading -> reading.join().stream())
        .filter(other -> own.stream().anyMatch(sink -> isFurther(other, sink)))
        .map(SinkPosition::of)
        .toList();
  }

  List<Connector> unread() {
    return readings.keySet().stream()
        .filter(sink -> requireNonNull(readings.get(sink)).join().isEmpty())
        .toList();
  }

  /** Positions in two streams say something only about the tables that both sinks take. */
  static boolean isFurther(SinkSnapshot other, SinkSnapshot own) {
    Position theirs = other.position();
    Position ours = own.position();
    return theirs != null
        && ours != null
        && other
            .checkpoint()
            .sequencer()
            .serverUuid()
            .equals(own.checkpoint().sequencer().serverUuid())
        && ours.isSameKindAs(theirs)
        && !ours.contains(theirs)
        && !other.released()
        && !Collections.disjoint(sources(other), sources(own));
  }

  private static Set<TableId> sources(SinkSnapshot sink) {
    return sink.owned().stream().map(TableStatus::source).collect(Collectors.toSet());
  }
}

package dev.lockstep.admin.status;

import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.state.EtaEstimator;
import dev.lockstep.admin.state.LagReference;
import dev.lockstep.admin.state.RowCount;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.admin.state.StateReader;
import dev.lockstep.common.sequence.Copies;
import dev.lockstep.common.state.TableStatus;
import dev.lockstep.common.stream.TopicExtent;
import dev.lockstep.common.stream.Wait;
import dev.lockstep.common.table.TableId;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/** Describes targets. It keeps the samples from which a copy's time left is estimated. */
final class TargetReports {
  /** A copy whose time left is estimated. A null table stands for all of the sink's tables. */
  private record Subject(Connector sink, @Nullable TableId table) {}

  private final boolean brief;
  private final Map<String, Kept<Optional<TopicExtent>>> topics = new HashMap<>();
  private final Map<Subject, EtaEstimator> etas = new HashMap<>();

  /** A brief report has no table's size and no rescue. */
  TargetReports(boolean brief) {
    this.brief = brief;
  }

  Report.Target of(StateReader reader, SinkSnapshot snapshot, @Nullable LagReference reference)
      throws InterruptedException {
    Connector sink = reader.sink();
    Wait waiting = reader.waiting().orElse(null);
    Map<TableId, RowCount> rows = brief ? Map.of() : reader.rows(snapshot);
    Long left = left(snapshot, null, snapshot.rowsCopied(), snapshot.rowsLeft());
    return new Report.Target(
        sink.endpoint().address(),
        snapshot.checkpoint().offset(),
        Objects.toString(snapshot.position(), null),
        snapshot.lag().map(Duration::toMillis).orElse(null),
        sink.delay().toMillis(),
        reference,
        waiting,
        snapshot.oldestProof().map(Duration::toMillis).orElse(null),
        snapshot.count(table -> !table.verified()),
        sink.hasStopPoint()
            ? new Report.StopPoint(sink.stopPoint(), snapshot.arrival() != null)
            : null,
        snapshot.arrival(),
        brief ? null : rescue(snapshot),
        snapshot.rowsCopied(),
        snapshot.rowsLeft(),
        left,
        eta(sink, null).rowsPerSecond(),
        snapshot.released(),
        snapshot.tables().stream()
            .map(table -> table(snapshot, table, rows.get(table.target())))
            .toList());
  }

  /** Returns null for a sink that has no tables, or whose first copy is under way. */
  private @Nullable Rescue rescue(SinkSnapshot snapshot) throws InterruptedException {
    Copies.Start copy = snapshot.checkpoint().wholeCopy();
    if (snapshot.replicated().isEmpty()
        || (copy == null && snapshot.count(TableStatus::copying) > 0)) {
      return null;
    }
    return Rescue.of(
        copy, snapshot.checkpoint().topicId(), copy == null ? null : extent(snapshot.sink()));
  }

  private Report.Table table(SinkSnapshot snapshot, TableStatus table, @Nullable RowCount size) {
    return new Report.Table(
        table.target().database(),
        table.target().name(),
        table.state().toString(),
        table.replicated(),
        table.replicated() ? size : null,
        table.rowsCopied(),
        table.rowsLeft(),
        left(snapshot, table.target(), table.rowsCopied(), table.rowsLeft()),
        table.rowsVerified(),
        table.lastVerified(),
        table.mismatches(),
        table.repairs(),
        table.reason());
  }

  private @Nullable Long left(
      SinkSnapshot snapshot, @Nullable TableId table, long copied, long left) {
    return eta(snapshot.sink(), table)
        .left(snapshot.readAt(), copied, left)
        .map(Duration::toMillis)
        .orElse(null);
  }

  private EtaEstimator eta(Connector sink, @Nullable TableId table) {
    return etas.computeIfAbsent(new Subject(sink, table), unseen -> new EtaEstimator());
  }

  /** Returns null if Kafka does not answer. */
  private @Nullable TopicExtent extent(Connector sink) throws InterruptedException {
    Kept<Optional<TopicExtent>> kept = topics.get(sink.topic());
    if (kept == null || kept.isOld()) {
      try {
        TopicExtent extent = sink.withoutPrompts().topicExtent();
        // A topic that was deleted holds nothing.
        kept =
            new Kept<>(
                Optional.of(extent == null ? new TopicExtent("", 0, 0) : extent), Instant.now());
      } catch (IOException | KafkaException e) {
        kept = new Kept<>(Optional.empty(), Instant.now());
      }
      topics.put(sink.topic(), kept);
    }
    return kept.answer().orElse(null);
  }
}

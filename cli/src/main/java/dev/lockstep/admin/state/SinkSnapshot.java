package dev.lockstep.admin.state;

import dev.lockstep.admin.connect.Connector;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.state.TableStatus;
import dev.lockstep.common.table.DatabaseList;
import dev.lockstep.common.table.TableFilter;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A sink's state at one moment.
 *
 * @param arrival the checkpoint's note, once the sink has reached its stop point
 */
public record SinkSnapshot(
    Connector sink,
    Instant readAt,
    Checkpoint checkpoint,
    @Nullable String arrival,
    boolean released,
    List<TableStatus> tables) {
  static SinkSnapshot notStarted(Connector sink) {
    return new SinkSnapshot(sink, Instant.now(), Checkpoint.NONE, null, false, List.of());
  }

  public @Nullable Position position() {
    return checkpoint.sequencer().position();
  }

  /** The time on the source's clock up to which all commits are applied. */
  public Optional<Instant> sourceTime() {
    return Optional.of(checkpoint.sourceTime())
        .filter(time -> time != 0)
        .map(Instant::ofEpochMilli);
  }

  /** How much further behind the sink is than its delay keeps it. */
  public Optional<Duration> lag() {
    return sourceTime().map(time -> age(time.plus(sink.delay())));
  }

  /** Whether the sink has had the source's list of tables since its shape last changed. */
  public boolean listed() {
    return checkpoint.scope() != null
        && Objects.equals(checkpoint.shape(), sink.shape().signature());
  }

  /** Whether the stored state says that the target gets every column and row of its tables. */
  public boolean whole() {
    TableFilter scope = checkpoint.scope();
    return checkpoint.shape() == null && (scope == null || scope.excludedColumns().isEmpty());
  }

  /** The databases that the source captures, as far as the sink has heard. */
  public DatabaseList databases() {
    TableFilter scope = checkpoint.scope();
    return scope == null ? DatabaseList.named(List.of()) : scope.databases();
  }

  public List<TableStatus> replicated() {
    return tables.stream().filter(TableStatus::replicated).toList();
  }

  public long count(Predicate<TableStatus> which) {
    return replicated().stream().filter(which).count();
  }

  /** The age of the oldest clean checksum pass; empty unless every table is verified. */
  public Optional<Duration> oldestProof() {
    if (count(TableStatus::verified) < replicated().size()) {
      return Optional.empty();
    }
    return replicated().stream()
        .flatMap(table -> Stream.ofNullable(table.lastVerified()))
        .min(Comparator.naturalOrder())
        .map(this::age);
  }

  private Duration age(Instant time) {
    return time.isAfter(readAt) ? Duration.ZERO : Duration.between(time, readAt);
  }

  public long rowsCopied() {
    return replicated().stream().mapToLong(TableStatus::rowsCopied).sum();
  }

  public long rowsLeft() {
    return replicated().stream().mapToLong(TableStatus::rowsLeft).sum();
  }

  /** The tables that the sink replicates, or did until it was released. */
  public List<TableStatus> owned() {
    return tables.stream()
        .filter(table -> table.standing() != TableStatus.Standing.RELEASED)
        .toList();
  }
}

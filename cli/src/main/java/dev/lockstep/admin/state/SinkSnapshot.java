package dev.lockstep.admin.state;

import dev.lockstep.common.position.Position;
import dev.lockstep.common.sequence.Copies;
import dev.lockstep.common.state.TableStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A sink's state at one moment.
 *
 * @param wholeCopy where the last whole copy that the sink took begins in the topic
 * @param sourceTime the source's clock up to which all commits are applied
 * @param delay how far the sink is meant to stay behind
 * @param listed whether the sink knows all of the source's tables
 * @param whole whether the stored state says that the target gets every column and row of its
 *     tables, whatever a config says
 * @param databases those that the source captures, once the sink is {@code listed}
 * @param checksums whether the source runs checksum passes by itself
 * @param arrival the checkpoint's note, once the sink has reached its stop point
 */
public record SinkSnapshot(
    Instant readAt,
    String topicId,
    long offset,
    Copies.@Nullable Start wholeCopy,
    @Nullable Position position,
    String serverUuid,
    @Nullable Instant sourceTime,
    Duration delay,
    boolean listed,
    boolean whole,
    List<String> databases,
    boolean checksums,
    @Nullable String arrival,
    boolean released,
    List<TableStatus> tables) {

  static SinkSnapshot notStarted() {
    return new SinkSnapshot(
        Instant.now(),
        "",
        -1,
        null,
        null,
        "",
        null,
        Duration.ZERO,
        false,
        false,
        List.of(),
        false,
        null,
        false,
        List.of());
  }

  /** Beyond the delay. */
  public Optional<Duration> lag() {
    return Optional.ofNullable(sourceTime).map(time -> age(time.plus(delay)));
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

  /** The tables that it replicates, or did until it was released. */
  public List<TableStatus> owned() {
    return tables.stream()
        .filter(table -> table.standing() != TableStatus.Standing.RELEASED)
        .toList();
  }
}

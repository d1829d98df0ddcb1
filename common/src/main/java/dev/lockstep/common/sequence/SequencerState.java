package dev.lockstep.common.sequence;

import dev.lockstep.common.position.Position;
import dev.lockstep.common.table.TableFilter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that the {@link TransactionSequencer} must remember across a restart.
 *
 * @param position the applied position; null until a run's start or a heartbeat has been read
 * @param scope what the source captures, if a run's start has been seen
 * @param movedAt the offset of the record that last moved the position
 * @param runs the most recently active runs, the latest last
 */
public record SequencerState(
    String stream,
    String serverUuid,
    @Nullable Position position,
    @Nullable TableFilter scope,
    long movedAt,
    List<Run> runs) {
  public static final SequencerState EMPTY = new SequencerState("", "", null, null, -1, List.of());

  /**
   * A run of the source, as far as it has been read.
   *
   * @param next the sequence number that is due
   * @param position where its last whole transaction ended; null once it cannot be trusted
   */
  public record Run(String id, long next, @Nullable Position position) {}
}

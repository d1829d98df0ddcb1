package dev.lockstep.common.sequence;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.lockstep.common.position.FileId;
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
 * @param movedIn the binlog file that was being read when the position last moved, if known. No
 *     applied transaction lies in a later one.
 */
public record SequencerState(
    String stream,
    String serverUuid,
    @Nullable Position position,
    @Nullable TableFilter scope,
    long movedAt,
    List<Run> runs,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable FileId movedIn) {
  public static final SequencerState EMPTY =
      new SequencerState("", "", null, null, -1, List.of(), null);

  /**
   * A run of the source, as far as it has been read.
   *
   * @param next the sequence number that is due
   * @param position where its last whole transaction ended; null once it cannot be trusted
   * @param file the binlog file that it reads, if known
   */
  public record Run(
      String id,
      long next,
      @Nullable Position position,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable FileId file) {}
}

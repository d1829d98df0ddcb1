package dev.lockstep.sink.destination;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.value.Row;
import dev.lockstep.sink.tables.TargetTable;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * One row's change, ready to write.
 *
 * @param origin the record that it came in, kept only for a dead letter queue
 * @param writes false if it is there only for its cascades, which the source ran whether or not the
 *     target has the row
 */
public record RowChange(
    TargetTable table,
    @Nullable Row before,
    @Nullable Row after,
    boolean cascades,
    @Nullable SinkRecord origin,
    boolean writes) {
  public RowChange(
      TargetTable table,
      @Nullable Row before,
      @Nullable Row after,
      boolean cascades,
      @Nullable SinkRecord origin) {
    this(table, before, after, cascades, origin, !table.unwritten());
  }

  /** The row that an insert or an update writes. */
  public Row image() {
    return requireNonNull(after);
  }
}

package dev.lockstep.sink.destination;

import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.tables.TargetTable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The rows that are to replace a key range, or a part of them. All parts go in one transaction,
 * unless the range was empty.
 *
 * @param first whether this is the chunk's first part, before which the range's rows are deleted,
 *     except those with the chunk's changed keys
 * @param last whether this is its last part
 * @param hidden the source's rows there that the row filter hides; empty unless it {@code
 *     reconciles}
 * @param covered the part of the chunk's range that these rows stand for; null if they are some of
 *     a table without a key
 * @param reconciles whether the range may have rows that matter, so that only those which differ
 *     are written, and what they displace is saved unless the table's old rows are disposable
 * @param intoEmpty whether the range is known to have no rows, and no change has come for the table
 *     since its copy began
 */
public record CopiedChunk(
    TargetTable table,
    Message.Chunk chunk,
    boolean first,
    boolean last,
    List<RowChange> rows,
    List<Row> hidden,
    @Nullable KeyRange covered,
    boolean reconciles,
    boolean intoEmpty) {

  public long estimatedBytes() {
    long bytes = 0;
    for (RowChange row : rows) {
      bytes += row.image().estimatedBytes();
    }
    return bytes;
  }
}

package dev.lockstep.source.plan;

import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.Buckets;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.value.Row;
import java.math.BigInteger;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The keys that the stream changed between a chunk's watermarks. The chunk omits their rows.
 *
 * @param emptied whether the table was truncated there, so that the chunk omits all rows
 */
public record ChangedKeys(Layout layout, Set<Row> keys, boolean emptied, Position since) {
  public boolean omits(Row key) {
    return emptied || keys.contains(key);
  }

  public boolean omitsNothing() {
    return keys.isEmpty() && !emptied;
  }

  public List<Row> without(List<Row> rows) {
    return omitsNothing() ? rows : rows.stream().filter(row -> !omits(layout.keyOf(row))).toList();
  }

  public Message.Chunk chunk(
      KeyRange range, @Nullable BigInteger autoIncrement, @Nullable Buckets buckets) {
    return new Message.Chunk(
        layout.table(),
        layout.fingerprint(),
        range,
        List.copyOf(keys),
        since,
        emptied ? null : autoIncrement,
        buckets);
  }
}

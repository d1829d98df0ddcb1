package dev.lockstep.sink.destination;

import dev.lockstep.common.rows.InsertMode;
import dev.lockstep.common.stream.Image;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.metrics.SinkMetrics;
import dev.lockstep.sink.mysql.write.RowWriter;
import dev.lockstep.sink.tables.TargetTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** A key range and the rows that are to replace it, as far as they are not written yet. */
public final class CopiedChunk {
  /** Half as much again as the source aims at for a range. */
  private static final long MAX_BYTES = 6 << 20;

  private final TargetTable replica;
  private final Message.Chunk chunk;
  private final List<RowChange> rows = new ArrayList<>();
  private long estimatedBytes;
  private long count;
  private boolean begun;

  public CopiedChunk(TargetTable replica, Message.Chunk chunk) {
    this.replica = replica;
    this.chunk = chunk;
  }

  public TargetTable replica() {
    return replica;
  }

  /** Whether it reaches to the end of the table. */
  public boolean last() {
    return chunk.keys().upTo() == null;
  }

  public void add(Message.Rows message, @Nullable SinkRecord origin) {
    Layout layout = replica.sql().layout();
    for (Image image : message.rows()) {
      Row row = image.row(layout);
      rows.add(new RowChange(replica, null, row, false, origin));
      estimatedBytes += row.estimatedBytes();
      count++;
    }
  }

  /** Whether it holds too much to wait for the rest. */
  public boolean full() {
    return estimatedBytes > MAX_BYTES;
  }

  /** Writes the rows so far. All of a range is written in one transaction. */
  public void write(RowWriter writer) throws SQLException, InterruptedException {
    if (!begun) {
      writer.run(out -> replica.sql().deleteRange(out, chunk.keys(), chunk.changedKeys()));
      begun = true;
    }
    // A row that holds one of these rows' unique values is stale, as the source cannot have both.
    writer.insert(InsertMode.REPLACE, rows);
    rows.clear();
    estimatedBytes = 0;
  }

  /** Notes the range as held, for the next checkpoint. */
  public void note(RowWriter writer, SinkMetrics metrics) throws SQLException {
    metrics.rowsCopied().accept(count);
    if (replica.editProgress().replaced(chunk.keys(), count, replica.order(writer.connection()))) {
      metrics.repairs().incrementAndGet();
    }
  }
}

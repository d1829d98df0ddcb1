package dev.lockstep.sink.apply;

import dev.lockstep.common.stream.Message;
import dev.lockstep.sink.destination.CopiedChunk;
import dev.lockstep.sink.metrics.SinkMetrics;
import dev.lockstep.sink.mysql.write.RowWriter;
import dev.lockstep.sink.tables.TargetTable;
import java.sql.SQLException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * Gathers the range that is coming in. A whole one goes to the lanes if they take its table. Any
 * other, and one too large to hold, is written in the batch's own transaction.
 */
final class ChunkAssembler {
  private final RowWriter writer;
  private final Batch batch;
  private final CopyWriterPool copyWriters;
  private final SinkMetrics metrics;
  private @Nullable CopiedChunk open;

  ChunkAssembler(RowWriter writer, Batch batch, CopyWriterPool copyWriters, SinkMetrics metrics) {
    this.writer = writer;
    this.batch = batch;
    this.copyWriters = copyWriters;
    this.metrics = metrics;
  }

  /** The rows of a range that was not begun are passed over. */
  void begin(TargetTable replica, Message.Chunk chunk) {
    open = new CopiedChunk(replica, chunk);
  }

  void add(Message.Rows rows, @Nullable SinkRecord origin)
      throws SQLException, InterruptedException {
    if (open != null) {
      open.add(rows, origin);
      if (open.full()) {
        stream(open);
      }
    }
  }

  void end() throws SQLException, InterruptedException {
    CopiedChunk whole = open;
    open = null;
    if (whole == null) {
      return;
    } else if (!batch.streaming() && copyWriters.take(whole.replica())) {
      copyWriters.write(whole);
    } else {
      stream(whole);
    }
    whole.note(writer, metrics);
  }

  void abandon() {
    open = null;
  }

  private void stream(CopiedChunk range) throws SQLException, InterruptedException {
    batch.stream();
    range.write(writer);
  }
}

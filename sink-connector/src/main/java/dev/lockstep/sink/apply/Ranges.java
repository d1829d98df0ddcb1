package dev.lockstep.sink.apply;

import dev.lockstep.common.stream.Message;
import dev.lockstep.sink.SinkMetrics;
import dev.lockstep.sink.state.Replica;
import dev.lockstep.sink.write.CopiedRange;
import dev.lockstep.sink.write.Lanes;
import dev.lockstep.sink.write.RowWriter;
import java.sql.SQLException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * Gathers the range that is coming in. A whole one goes to the lanes if they take its table. Any
 * other, and one too large to hold, is written in the batch's own transaction.
 */
final class Ranges {
  private final RowWriter writer;
  private final Batch batch;
  private final Lanes lanes;
  private final SinkMetrics metrics;
  private @Nullable CopiedRange open;

  Ranges(RowWriter writer, Batch batch, Lanes lanes, SinkMetrics metrics) {
    this.writer = writer;
    this.batch = batch;
    this.lanes = lanes;
    this.metrics = metrics;
  }

  /** The rows of a range that was not begun are passed over. */
  void begin(Replica replica, Message.View view) {
    open = new CopiedRange(replica, view);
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
    CopiedRange whole = open;
    open = null;
    if (whole == null) {
      return;
    } else if (!batch.streaming() && lanes.take(whole.replica())) {
      lanes.write(whole);
    } else {
      stream(whole);
    }
    whole.note(writer, metrics);
  }

  void abandon() {
    open = null;
  }

  private void stream(CopiedRange range) throws SQLException, InterruptedException {
    batch.stream();
    range.write(writer);
  }
}

package dev.lockstep.sink.write;

import dev.lockstep.common.rows.InsertMode;
import dev.lockstep.common.stream.Image;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.SinkMetrics;
import dev.lockstep.sink.state.Replica;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** Replaces one key range with the rows that follow it in the stream. */
public final class RangeWriter {
  private final RowWriter writer;
  private final Replica replica;
  private final Message.View view;
  private List<Edit> rows = new ArrayList<>();
  private long weight;
  private long count;

  public RangeWriter(RowWriter writer, Replica replica, Message.View view) throws SQLException {
    this.writer = writer;
    this.replica = replica;
    this.view = view;
    writer.run(out -> replica.sql().deleteRange(out, view.keys(), view.aside()));
  }

  public void add(Message.Rows message, @Nullable SinkRecord origin)
      throws SQLException, InterruptedException {
    Layout layout = replica.sql().layout();
    for (Image image : message.rows()) {
      Row row = image.row(layout);
      if (weight + row.weight() > writer.statementWeight()) {
        flush();
      }
      rows.add(new Edit(replica, null, row, false, origin));
      weight += row.weight();
      count++;
    }
  }

  /** Writes the rest, and notes the range as held. */
  public void finish(SinkMetrics metrics) throws SQLException, InterruptedException {
    flush();
    metrics.rowsCopied().accept(count);
    if (replica.edit().replaced(view.keys(), count, replica.order(writer.connection()))) {
      metrics.repairs().incrementAndGet();
    }
  }

  /** A row that holds one of these rows' unique values is stale, as the source cannot have both. */
  private void flush() throws SQLException, InterruptedException {
    writer.insert(InsertMode.REPLACE, rows);
    rows = new ArrayList<>();
    weight = 0;
  }
}

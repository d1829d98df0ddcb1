package dev.lockstep.sink.apply;

import dev.lockstep.common.stream.Image;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.config.OnMismatch;
import dev.lockstep.sink.destination.CopiedChunk;
import dev.lockstep.sink.destination.Destination;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.metrics.SinkMetrics;
import dev.lockstep.sink.schema.TargetInspector;
import dev.lockstep.sink.tables.KeyOrder;
import dev.lockstep.sink.tables.OldRows;
import dev.lockstep.sink.tables.RowMapper;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a table takes the incoming chunk, and collects its rows. A chunk too large for
 * memory goes to the {@link Batch} in parts.
 */
final class ChunkAssembler {
  /** 1.5 times the chunk size that the source aims at. */
  static final long MAX_BYTES = 6 << 20;

  private static final class Open {
    final TargetTable table;
    final Message.Chunk chunk;
    final boolean reconciles;
    final boolean intoEmpty;
    List<RowChange> rows = new ArrayList<>();
    List<Row> hidden = new ArrayList<>();
    @Nullable Row lastKey;
    long bytes;
    long count;
    boolean first = true;
    @Nullable Row after;

    Open(TargetTable table, Message.Chunk chunk, boolean empty) {
      this.table = table;
      this.chunk = chunk;
      this.after = chunk.keys().after();
      this.reconciles =
          table.progress().oldRows() != OldRows.DISPOSABLE
              || !table.departures().ownColumns().isEmpty();
      this.intoEmpty = empty && !reconciles;
    }

    CopiedChunk takeRows(boolean last) {
      Layout layout = table.layout();
      Row upTo = last ? chunk.keys().upTo() : lastKey;
      KeyRange covered =
          layout.key().isEmpty() && !(first && last) ? null : new KeyRange(after, upTo);
      CopiedChunk part =
          new CopiedChunk(table, chunk, first, last, rows, hidden, covered, reconciles, intoEmpty);
      after = upTo;
      rows = new ArrayList<>();
      hidden = new ArrayList<>();
      bytes = 0;
      first = false;
      return part;
    }
  }

  private final Destination destination;
  private final TargetTables tables;
  private final Batch batch;
  private final EmptyRanges emptyRanges;
  private final TargetInspector inspector;
  private final SinkMetrics metrics;
  private final boolean repair;
  private @Nullable Open open;

  ChunkAssembler(ApplyContext context, Startup.Ready ready, EmptyRanges emptyRanges) {
    this.emptyRanges = emptyRanges;
    this.destination = ready.destination();
    this.tables = ready.state().tables();
    this.batch = ready.batch();
    this.inspector = ready.schemas().inspector();
    this.metrics = context.metrics();
    this.repair = context.config().onMismatch() == OnMismatch.REPAIR;
  }

  /** Opens the chunk if it advances the table's work. Otherwise its rows are passed over. */
  void begin(TargetTable table, Message.Chunk chunk) {
    KeyOrder order = destination.keyOrder(table);
    // A table must not come to be copied while it misses cascades.
    if (table.canUse(chunk)
        && !tables.hasWaitingAncestor(table)
        && table.progress().wants(chunk.keys(), chunk.buckets(), repair, order)) {
      if (chunk.keys().after() == null) {
        inspector.noteOwnColumns(table);
      }
      open = new Open(table, chunk, emptyRanges.take(table, chunk.keys()));
    }
  }

  void add(Message.Rows message, @Nullable SinkRecord origin) throws InterruptedException {
    if (open == null) {
      return;
    }
    RowMapper mapper = open.table.mapper();
    Row row = null;
    for (Image image : message.rows()) {
      Row streamed = image.row(mapper.stream());
      if (mapper.keeps(streamed)) {
        row = mapper.project(streamed);
        open.rows.add(new RowChange(open.table, null, row, false, origin));
        open.bytes += row.estimatedBytes();
        open.count++;
      } else if (open.reconciles) {
        row = mapper.project(streamed);
        open.hidden.add(row);
        open.bytes += row.estimatedBytes();
      }
    }
    if (row != null) {
      open.lastKey = open.table.layout().keyOf(row);
    }
    if (open.bytes > batch.limit(MAX_BYTES) && !batch.add(open.takeRows(false))) {
      abandon();
    }
  }

  /** Writes the rest, and notes the chunk in the table's progress for the next commit. */
  void end() throws InterruptedException {
    Open whole = open;
    open = null;
    if (whole == null || !batch.add(whole.takeRows(true))) {
      return;
    }
    metrics.rowsCopied().accept(whole.count);
    Message.Chunk chunk = whole.chunk;
    if (whole.intoEmpty) {
      emptyRanges.filled(whole.table, chunk.keys());
    }
    if (chunk.keys().upTo() == null && batch.gathering()) {
      // The chunks are ahead of the changes that wait in the batch. Those must be written while the
      // table is still being copied, since a copied table is taken to hold each change's before
      // image.
      batch.commit();
      batch.markDue();
    }
    KeyOrder order = destination.keyOrder(whole.table);
    if (whole.table.editProgress().replaced(chunk.keys(), chunk.buckets(), whole.count, order)) {
      metrics.repairs().incrementAndGet();
    }
  }

  void abandon() {
    open = null;
  }
}

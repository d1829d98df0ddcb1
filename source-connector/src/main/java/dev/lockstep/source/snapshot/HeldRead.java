package dev.lockstep.source.snapshot;

import dev.lockstep.common.rows.TableSql;
import dev.lockstep.source.emit.StreamLock;
import dev.lockstep.source.plan.ChangeWindow;
import dev.lockstep.source.plan.SchemaCache;
import dev.lockstep.source.plan.TableScan;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;

/**
 * The read for a table whose changes are too many, or cannot be named by key, as with a cascade.
 * The stream is held, so that the change window spans only the opening of the snapshot.
 */
final class HeldRead extends ChunkRead {
  HeldRead(ChunkWorker worker, TableScan scan, SchemaCache.Entry table) {
    super(worker, scan, table);
  }

  @Override
  long readAndEmit(StreamLock.Held held, int rowLimit)
      throws SQLException, IOException, InterruptedException, ReadAborted {
    ChangeWindow window = openWindow(held, table);
    TableSql sql = sqlOf(worker, scan, table);
    List<ChunkRows> chunks =
        readHoldingStream(
            held,
            null,
            () -> withAutoIncrement(List.of(readRows(sql, scan.remaining(), rowLimit))));
    return emitOrDiscard(held, window, chunks == null ? List.of() : chunks);
  }
}

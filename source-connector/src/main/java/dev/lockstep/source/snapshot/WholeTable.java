package dev.lockstep.source.snapshot;

import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.rows.RowHasher;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.shape.TableShape;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.wire.CopiedRows;
import dev.lockstep.common.wire.RowPacker;
import dev.lockstep.source.emit.Emitter;
import dev.lockstep.source.emit.StreamLock;
import dev.lockstep.source.plan.ChangeWindow;
import dev.lockstep.source.plan.ChangedKeys;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A table that is read in one piece and in bounded memory, while the stream is held. */
final class WholeTable implements ChunkEmitter.Content, AutoCloseable {
  private final Path directory = Path.of(System.getProperty("java.io.tmpdir"));
  private final RowSpool spool = new RowSpool(directory, RowSpool.RESERVE_BYTES);
  private final SnapshotConnection session;
  private final TableDefinition definition;
  private final TableSql sql;
  private final List<TableShape> shapes;
  private final ChangeWindow window;
  private long count;
  private @Nullable BigInteger autoIncrement;
  private final ChunkSum sum;

  private @Nullable IOException spoolFailure;
  private boolean interrupted;

  WholeTable(
      SnapshotConnection session,
      Message.Schemas.Table table,
      TableSql sql,
      List<TableShape> shapes,
      ChangeWindow window) {
    this.shapes = shapes;
    this.session = session;
    this.definition = table.definition();
    this.sum = new ChunkSum(table.estimatedRows(), shapes, !definition.key().isEmpty());
    this.sql = sql;
    this.window = window;
  }

  /**
   * Reads the rows, and returns their count. The outlet is offered them meanwhile. A window
   * conflict ends the read early.
   */
  long copy(Emitter emitter, RowSpool.Outlet outlet)
      throws SQLException, IOException, InterruptedException, ReadAborted {
    Connection connection = begin();
    KeptOpen range = new KeptOpen(outlet, sql.layout(), System::nanoTime);
    RowPacker packer = emitter.packer(sql.layout(), rows -> keep(rows, range));
    session.<Row>readWhile(
        each -> sql.readRows(connection, KeyRange.ALL, 0, each), row -> add(row, packer, range));
    packer.flush();
    if (interrupted) {
      throw new InterruptedException();
    } else if (spoolFailure != null) {
      throw new ReadAborted(Stall.noSpool(directory, spoolFailure));
    }
    return count;
  }

  /** As {@link #copy}, for the rows' digest. */
  long hash() throws SQLException, IOException {
    Connection connection = begin();
    session.<RowHasher.Hashed>readWhile(
        each -> new RowHasher(sql, shapes).read(connection, KeyRange.ALL, 0, each), this::add);
    return count;
  }

  private Connection begin() throws SQLException, IOException {
    // The snapshot is open already, so the counter covers its rows.
    autoIncrement = new Catalog(session.connection()).autoIncrement(definition);
    return session.connection();
  }

  @Nullable BigInteger autoIncrement() {
    return autoIncrement;
  }

  ChangedKeys changedKeys(StreamLock.Held held) {
    return window.changedKeys(held);
  }

  @Override
  public KeyRange range() {
    return KeyRange.ALL;
  }

  /** The stream was held for the read, so the sum has no changed key to leave out. */
  @Override
  public ChunkSum checksum(ChangedKeys changed) {
    return sum;
  }

  @Override
  public void drain(RowSpool.Parts parts) throws IOException, InterruptedException {
    spool.drain(parts);
  }

  private void keep(CopiedRows rows, RowSpool.Outlet outlet) {
    try {
      if (!hasFailed()) {
        spool.add(rows);
        spool.offerTo(outlet);
      }
    } catch (IOException e) {
      spoolFailure = e;
    } catch (InterruptedException e) {
      interrupted = true;
    }
  }

  private boolean hasFailed() {
    return interrupted || spoolFailure != null;
  }

  private boolean add(Row row, RowPacker packer, KeptOpen range) {
    count++;
    packer.add(row);
    try {
      range.breakSilence();
    } catch (InterruptedException e) {
      interrupted = true;
    }
    return !hasFailed() && window.conflict() == null;
  }

  private boolean add(RowHasher.Hashed row) {
    count++;
    sum.add(row);
    return window.conflict() == null;
  }

  @Override
  public void close() throws IOException {
    spool.close();
  }
}

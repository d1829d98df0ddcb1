package dev.lockstep.source.snapshot;

import dev.lockstep.common.rows.RowHasher;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.shape.TableShape;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.wire.CopiedRows;
import dev.lockstep.common.wire.RowPacker;
import dev.lockstep.source.emit.Emitter;
import dev.lockstep.source.plan.ChangedKeys;
import dev.lockstep.source.plan.TableScan;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One chunk, read into memory: its packed rows for a copy, or their keys and hashes for a checksum.
 */
final class ChunkRows implements ChunkEmitter.Content {
  private final TableSql sql;
  private final KeyRange wanted;
  private final boolean copy;
  private final int limit;
  private final List<CopiedRows> rows = new ArrayList<>();
  private final List<TableShape> shapes;
  private final List<RowHasher.Hashed> hashes = new ArrayList<>();
  private @Nullable Row last;
  private int count;
  private long estimatedBytes;
  private boolean cutShort;

  private ChunkRows(
      TableSql sql, KeyRange wanted, boolean copy, List<TableShape> shapes, int limit) {
    this.sql = sql;
    this.wanted = wanted;
    this.copy = copy;
    this.limit = limit;
    this.shapes = shapes;
  }

  /** Reads from the start of {@code wanted}, up to {@code limit} rows or the scan's byte limit. */
  static ChunkRows read(
      SnapshotConnection session,
      Emitter emitter,
      TableSql sql,
      TableScan scan,
      List<TableShape> shapes,
      KeyRange wanted,
      int limit)
      throws SQLException, IOException {
    long maxBytes = scan.sizer().maxBytes();
    ChunkRows chunk = new ChunkRows(sql, wanted, scan.kind() == TableScan.Kind.COPY, shapes, limit);
    if (chunk.copy) {
      RowPacker packer = emitter.packer(sql.layout(), chunk.rows::add);
      chunk.cutShort =
          session.<Row>readWhile(
              each -> sql.readRows(session.connection(), wanted, limit, each),
              row -> chunk.add(row, packer) <= maxBytes);
      packer.flush();
    } else {
      chunk.cutShort =
          session.<RowHasher.Hashed>readWhile(
              each -> new RowHasher(sql, shapes).read(session.connection(), wanted, limit, each),
              row -> chunk.add(row) <= maxBytes);
    }
    return chunk;
  }

  private long add(Row row, RowPacker packer) {
    packer.add(row);
    return counted(row);
  }

  private long add(RowHasher.Hashed row) {
    hashes.add(row);
    estimatedBytes += 64 + 24L * shapes.size();
    return counted(row.key());
  }

  /** Returns the chunk's size so far, as a sink will hold it. */
  private long counted(Row row) {
    last = row;
    count++;
    estimatedBytes += row.estimatedBytes();
    return estimatedBytes;
  }

  /** The part of the wanted range that was read. */
  @Override
  public KeyRange range() {
    if (last == null || (!cutShort && count < limit)) {
      return wanted;
    }

    return new KeyRange(wanted.after(), copy ? sql.layout().keyOf(last) : last);
  }

  int count() {
    return count;
  }

  long estimatedBytes() {
    return estimatedBytes;
  }

  @Override
  public void drain(RowSpool.Parts parts) throws IOException, InterruptedException {
    for (CopiedRows part : rows) {
      parts.accept(part);
    }
  }

  @Override
  public ChunkSum checksum(ChangedKeys changed) {
    ChunkSum sum = new ChunkSum(count, shapes, true);
    hashes.stream().filter(row -> !changed.omits(row.key())).forEach(sum::add);
    return sum;
  }
}

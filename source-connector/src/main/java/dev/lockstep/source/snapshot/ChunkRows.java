package dev.lockstep.source.snapshot;

import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.table.Digest;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.value.Row;
import dev.lockstep.source.plan.ChangeWindow;
import dev.lockstep.source.plan.TableScan;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** One range of a table, read into memory: its rows for a copy, their hashes for a checksum. */
final class ChunkRows {
  /** Ends a result early. */
  static final class Enough extends RuntimeException {
    private static final long serialVersionUID = 1L;

    Enough() {
      super(null, null, false, false);
    }
  }

  private final TableSql sql;
  private final KeyRange wanted;
  private final boolean copy;
  private final int limit;
  private final List<Row> rows = new ArrayList<>();
  private final long[] hashes;
  private long weight;
  private boolean cutShort;

  private ChunkRows(TableSql sql, KeyRange wanted, boolean copy, int limit) {
    this.sql = sql;
    this.wanted = wanted;
    this.copy = copy;
    this.limit = limit;
    this.hashes = new long[copy ? 0 : limit];
  }

  /** Reads from the start of {@code wanted}, up to {@code limit} rows or {@code maxWeight}. */
  static ChunkRows of(
      SnapshotConnection session,
      TableSql sql,
      TableScan.Kind kind,
      KeyRange wanted,
      int limit,
      long maxWeight)
      throws SQLException, IOException {
    ChunkRows reading = new ChunkRows(sql, wanted, kind == TableScan.Kind.COPY, limit);
    Consumer<Row> keep =
        row -> {
          reading.rows.add(row);
          reading.weight += row.weight();
          if (reading.weight > maxWeight) {
            reading.cutShort = true;
            session.cut();
            throw new Enough();
          }
        };
    try {
      if (reading.copy) {
        sql.readRows(session.connection(), wanted, limit, keep);
      } else {
        sql.readHashes(
            session.connection(),
            wanted,
            limit,
            (key, hash) -> {
              reading.hashes[reading.rows.size()] = hash;
              keep.accept(key);
            });
      }
    } catch (Enough | SQLException e) {
      if (!reading.cutShort) {
        throw e;
      }
    }
    return reading;
  }

  /** The part of the wanted range that was read. */
  KeyRange range() {
    if (!cutShort && rows.size() < limit) {
      return wanted;
    }
    Row last = rows.get(rows.size() - 1);
    return new KeyRange(wanted.after(), copy ? sql.key(last) : last);
  }

  int count() {
    return rows.size();
  }

  long weight() {
    return weight;
  }

  List<Row> rows() {
    return rows;
  }

  Digest digest(ChangeWindow window) {
    Digest digest = Digest.EMPTY;
    for (int i = 0; i < rows.size(); i++) {
      if (!window.noted(rows.get(i))) {
        digest = digest.plus(hashes[i]);
      }
    }
    return digest;
  }
}

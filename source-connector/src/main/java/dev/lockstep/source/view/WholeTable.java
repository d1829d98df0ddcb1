package dev.lockstep.source.view;

import dev.lockstep.common.rows.Digest;
import dev.lockstep.common.rows.KeyRange;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.value.Row;
import dev.lockstep.source.emit.Emitter;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Reads a table in one piece and in bounded memory, while the stream is held. */
final class WholeTable {
  private static final long CHUNK_WEIGHT = 1 << 20;

  private final ViewSession session;
  private final Emitter emitter;
  private final TableSql sql;
  private final Window window;
  private List<Row> chunk = new ArrayList<>();
  private long weight;
  private long count;
  private Digest digest = Digest.EMPTY;

  WholeTable(ViewSession session, Emitter emitter, TableSql sql, Window window) {
    this.session = session;
    this.emitter = emitter;
    this.sql = sql;
    this.window = window;
  }

  void hash() throws SQLException, IOException {
    sql.readHashes(
        session.connection(), KeyRange.ALL, 0, (key, hash) -> digest = digest.plus(hash));
  }

  Digest digest() {
    return digest;
  }

  /** Writes the range's start and its rows. */
  void emit() throws SQLException, IOException, InterruptedException {
    emitter.view(new Message.Range(window.view(KeyRange.ALL)), null, null);
    try {
      sql.readRows(session.connection(), KeyRange.ALL, 0, this::add);
    } catch (Reading.Enough e) {
      throw new InterruptedException();
    }
    flush();
  }

  long count() {
    return count;
  }

  private void add(Row row) {
    chunk.add(row);
    count++;
    weight += row.weight();
    try {
      if (weight > CHUNK_WEIGHT) {
        flush();
      }
    } catch (InterruptedException e) {
      session.cut();
      throw new Reading.Enough();
    }
  }

  private void flush() throws InterruptedException {
    emitter.rows(sql.layout(), window.unchanged(chunk));
    chunk = new ArrayList<>();
    weight = 0;
  }
}

package dev.lockstep.source.view;

import dev.lockstep.common.rows.Digest;
import dev.lockstep.common.rows.KeyRange;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.value.Row;
import dev.lockstep.source.emit.Emitter;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Reads a table in one piece, in bounded memory and bounded time, while the stream is held. */
final class WholeTable {
  private static final long CHUNK_WEIGHT = 1 << 20;

  private final ViewSession session;
  private final Emitter emitter;
  private final TableSql sql;
  private final Window window;
  private final long deadline;
  private List<Row> chunk = new ArrayList<>();
  private long weight;
  private long count;
  private boolean gaveUp;

  WholeTable(ViewSession session, Emitter emitter, TableSql sql, Window window, long deadline) {
    this.session = session;
    this.emitter = emitter;
    this.sql = sql;
    this.window = window;
    this.deadline = deadline;
  }

  /** Returns null if the deadline passes first. */
  static @Nullable Digest digest(ViewSession session, TableSql sql, long deadline)
      throws SQLException, IOException {
    AtomicReference<Digest> digest = new AtomicReference<>(Digest.EMPTY);
    try {
      sql.readHashes(
          session.connection(),
          KeyRange.ALL,
          0,
          (key, hash) -> {
            digest.updateAndGet(sum -> sum.plus(hash));
            if (System.nanoTime() - deadline > 0) {
              session.cut();
              throw new Reading.Enough();
            }
          });
      return digest.get();
    } catch (Reading.Enough e) {
      return null;
    }
  }

  /** Returns false if the deadline passes first, as it does while the connector is paused. */
  boolean emit() throws SQLException, IOException, InterruptedException {
    try {
      sql.readRows(session.connection(), KeyRange.ALL, 0, this::add);
      flush();
    } catch (Reading.Enough e) {
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
    }
    return !gaveUp;
  }

  long count() {
    return count;
  }

  private void add(Row row) {
    chunk.add(row);
    count++;
    weight += row.weight();
    if (weight > CHUNK_WEIGHT) {
      flush();
    }
  }

  private void flush() {
    try {
      if (emitter.awaitRoom(deadline)) {
        emitter.rows(sql.layout(), window.unchanged(chunk));
        chunk = new ArrayList<>();
        weight = 0;
        return;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    gaveUp = true;
    session.cut();
    throw new Reading.Enough();
  }
}

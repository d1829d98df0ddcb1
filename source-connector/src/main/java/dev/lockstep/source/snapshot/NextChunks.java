package dev.lockstep.source.snapshot;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.value.Row;
import dev.lockstep.source.emit.Emitter;
import dev.lockstep.source.plan.TableScan;
import dev.lockstep.source.run.RunContext;
import dev.lockstep.source.server.ConnectionPool;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import org.apache.kafka.connect.errors.ConnectException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads the chunks that follow a worker's own on spare connections, between the same two
 * watermarks.
 *
 * <p>A chunk that fails here is simply left out, with all after it. The worker comes to it next,
 * and handles the error.
 */
public final class NextChunks {
  private static final Logger LOG = LoggerFactory.getLogger(NextChunks.class);

  private final ConnectionPool pool;
  private final Emitter emitter;
  private final ReadWatchdog watchdog;
  private final Executor threads;

  /** A chunk takes heap until it is emitted, long after its connection is free again. */
  private final Semaphore room;

  public NextChunks(RunContext run, ReadWatchdog watchdog, Executor threads) {
    this.pool = run.pool();
    this.emitter = run.emitter();
    this.watchdog = watchdog;
    this.threads = threads;
    this.room = new Semaphore(pool.maxReads() - 1);
  }

  /** Reserves heap for up to so many further chunks, and returns for how many. */
  int reserve(int wanted) {
    int reserved = 0;
    while (reserved < wanted && room.tryAcquire()) {
      reserved++;
    }
    return reserved;
  }

  void free(int reserved) {
    room.release(reserved);
  }

  /** The worker's own range, and the reads of those after it. */
  record Begun(KeyRange own, List<Future<Optional<ChunkRows>>> reads) {
    /** Waits for the reads. Returns the chunks that follow on from each other without a gap. */
    List<ChunkRows> after(ChunkRows first) throws InterruptedException {
      List<ChunkRows> chunks = new ArrayList<>(List.of(first));
      for (Future<Optional<ChunkRows>> read : reads) {
        Row reached = chunks.get(chunks.size() - 1).range().upTo();
        try {
          read.get()
              .filter(next -> reached != null && reached.equals(next.range().after()))
              .ifPresent(chunks::add);
        } catch (ExecutionException e) {
          throw new ConnectException(e.getCause());
        }
      }
      return chunks;
    }
  }

  /**
   * Cuts the start of the scan's remaining range into up to {@code chunks}, and begins to read all
   * but the first.
   */
  Begun begin(SnapshotConnection session, TableSql sql, TableScan scan, int rowLimit, int chunks)
      throws SQLException, IOException, InterruptedException {
    KeyRange rest = scan.remaining();
    List<Future<Optional<ChunkRows>>> reads = new ArrayList<>();
    // A range leaves room for the rows that are inserted before it is read.
    int last = rowLimit - rowLimit / 16 - 1;
    Row ownEnd =
        chunks > 1 && sql.readsInKeyOrder() && rest.upTo() == null
            ? sql.keyAt(session.connection(), rest, last)
            : null;
    for (Row after = ownEnd; after != null && reads.size() < chunks - 1; ) {
      KeyRange range =
          new KeyRange(after, sql.keyAt(session.connection(), new KeyRange(after, null), last));
      ConnectionPool.Lease lease = pool.spareForRead();
      if (lease == null) {
        break;
      }
      reads.add(
          CompletableFuture.supplyAsync(
              () -> read(session.on(lease), lease, sql, scan, range, rowLimit), threads));
      after = range.upTo();
    }
    return new Begun(ownEnd == null ? rest : new KeyRange(rest.after(), ownEnd), reads);
  }

  private Optional<ChunkRows> read(
      SnapshotConnection session,
      ConnectionPool.Lease lease,
      TableSql sql,
      TableScan scan,
      KeyRange range,
      int rowLimit) {
    try (lease) {
      return Optional.of(
          watchdog.watch(
              session,
              List.of(scan.table()),
              null,
              () -> ChunkRows.read(session, emitter, sql, scan, List.of(), range, rowLimit)));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (SQLException | IOException | ReadAborted | Refusal e) {
      LOG.debug("A further read of {} has failed with {}", scan.table(), e.getClass());
    }
    return Optional.empty();
  }
}

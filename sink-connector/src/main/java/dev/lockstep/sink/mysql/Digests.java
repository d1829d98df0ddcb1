package dev.lockstep.sink.mysql;

import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.rows.HashSql;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.BucketSums;
import dev.lockstep.common.table.Digest;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.destination.DestinationException;
import dev.lockstep.sink.destination.TargetDigest;
import dev.lockstep.sink.mysql.write.TableStatements;
import dev.lockstep.sink.tables.TargetTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * Hashes checksums' ranges on spare connections. Only the apply thread calls this.
 *
 * <p>A snapshot is opened on the digest's own thread. It still shows the checksum's point of the
 * stream, because the sink commits nothing before {@link #awaitSnapshots}. For the same reason, all
 * checksums between two commits may share a snapshot.
 */
final class Digests {
  /** A digest joins a snapshot only while fewer rows than this wait to be hashed there. */
  private static final long SHARED_ROWS = 10_000;

  /** A digest's statement weighs as much as so many rows. */
  private static final long STATEMENT_ROWS = 250;

  /** A read-only transaction, whose digests run one after the other. The last one ends it. */
  private static final class Snapshot {
    final SpareConnections.Spare spare;
    final Future<?> opened;
    private long waitingRows;

    Snapshot(SpareConnections.Spare spare, long firstRows, Executor threads) {
      this.spare = spare;
      this.waitingRows = firstRows;
      this.opened = spare.submit(() -> Jdbc.get(() -> open(spare.connection)), threads);
    }

    private static int open(Connection connection) throws SQLException {
      return Queries.update(connection, "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
    }

    /** Returns false if the snapshot has ended, or has enough to do. */
    synchronized boolean join(long rows) {
      boolean joins = waitingRows > 0 && waitingRows < SHARED_ROWS;
      waitingRows += joins ? rows : 0;
      return joins;
    }

    /** Returns whether that was the last digest. */
    synchronized boolean leave(long rows) {
      waitingRows -= rows;
      return waitingRows == 0;
    }
  }

  private final TargetConnections connections;
  private final SpareConnections spares;
  private final TableStatements statements;
  private final Executor threads;
  private final List<Snapshot> sinceCommit = new ArrayList<>();

  Digests(
      TargetConnections connections,
      SpareConnections spares,
      TableStatements statements,
      Executor threads) {
    this.connections = connections;
    this.spares = spares;
    this.statements = statements;
    this.threads = threads;
  }

  /** Returns null if no connection is free. */
  @Nullable Future<TargetDigest> begin(TargetTable table, Message.Checksum checksum)
      throws SQLException {
    TableId name = table.target();
    boolean likelyDiffers = table.progress().reconciling();
    HashSql sql =
        new HashSql(statements.of(table, checksum.chunk().buckets()), checksum.coversJsonTypes());
    long rows = STATEMENT_ROWS + checksum.digest().count() + checksum.chunk().changedKeys().size();
    Snapshot snapshot = snapshotFor(table, rows);
    if (snapshot == null) {
      return null;
    }
    Connection connection = snapshot.spare.connection;
    Jdbc.Query<TargetDigest> job =
        () -> {
          TargetDigest found = digest(connection, sql, checksum, likelyDiffers);
          if (snapshot.leave(rows)) {
            Queries.execute(connection, "COMMIT");
          }
          return found;
        };
    return snapshot.spare.submitNext(() -> Jdbc.on(name, () -> connections.watched(job)), threads);
  }

  private @Nullable Snapshot snapshotFor(TargetTable table, long rows) throws SQLException {
    for (Snapshot snapshot : sinceCommit) {
      // MySQL refuses to read an index in a snapshot that is older than the index.
      if (!table.departures().unindexed() && snapshot.join(rows)) {
        return snapshot;
      }
    }
    SpareConnections.Spare spare = spares.forChecksum();
    if (spare == null) {
      return null;
    }
    sinceCommit.removeIf(ended -> ended.spare.equals(spare));
    Snapshot snapshot = new Snapshot(spare, rows, threads);
    sinceCommit.add(snapshot);
    return snapshot;
  }

  /** Must precede everything that commits rows, on any connection. */
  void awaitSnapshots() {
    try {
      for (Snapshot snapshot : sinceCommit) {
        snapshot.opened.get();
      }
      sinceCommit.clear();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : new DestinationException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new DestinationException(e);
    }
  }

  /** Summing by buckets costs more, so it is done only where the chunk differs or is likely to. */
  private static TargetDigest digest(
      Connection snapshot, HashSql sql, Message.Checksum checksum, boolean likelyDiffers)
      throws SQLException {
    Message.Chunk chunk = checksum.chunk();
    BucketSums wanted = checksum.sums();
    if (wanted == null || !likelyDiffers) {
      Digest found = sql.digest(snapshot, chunk.keys(), chunk.changedKeys());
      if (wanted == null || found.equals(checksum.digest())) {
        return new TargetDigest(found, null);
      }
    }
    BucketSums sums = new BucketSums(wanted.count());
    Digest found = sql.digest(snapshot, chunk.keys(), chunk.changedKeys(), sums);
    return new TargetDigest(found, wanted.narrow(sums));
  }
}

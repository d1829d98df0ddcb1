package dev.lockstep.sink.apply;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.Digest;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.sink.config.OnMismatch;
import dev.lockstep.sink.destination.Futures;
import dev.lockstep.sink.metrics.SinkMetrics;
import dev.lockstep.sink.mysql.TargetConnections;
import dev.lockstep.sink.tables.KeyOrder;
import dev.lockstep.sink.tables.TargetTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Compares checksums with the target. The snapshot is opened at the checksum's own point of the
 * stream; the digest is computed aside, while applying goes on.
 */
public final class Verifier implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Verifier.class);

  /** Each has a connection to itself, for its snapshot. */
  private static final int MAX_PENDING = TargetConnections.CHECKSUM_SESSIONS;

  private record Pending(
      TargetTable replica,
      Message.Checksum checksum,
      long generation,
      Connection snapshot,
      Future<Digest> digest) {}

  private final TargetConnections target;
  private final OnMismatch policy;
  private final SinkMetrics metrics;
  private final ExecutorService thread;
  private final ChecksumThrottle throttle = new ChecksumThrottle();
  private final Deque<Connection> free = new ArrayDeque<>();
  private final Deque<Pending> pending = new ArrayDeque<>();

  public Verifier(
      TargetConnections target, OnMismatch policy, SinkMetrics metrics, String threadName) {
    this.target = target;
    this.policy = policy;
    this.metrics = metrics;
    this.thread = Executors.newSingleThreadExecutor(job -> new Thread(job, threadName));
  }

  /** Begins a comparison. All before the checksum is committed. */
  public void begin(TargetTable replica, Message.Checksum checksum) throws SQLException {
    long now = System.currentTimeMillis();
    long lag = now - metrics.appliedUpTo().get();
    if (throttle.skips(replica.target(), replica.progress(), checksum.chunk().keys(), lag, now)) {
      if (!replica.progress().passSkipped()) {
        replica.editProgress().skipPass();
      }
      return;
    }
    Connection idle = free.poll();
    Connection connection = idle != null && idle.isValid(5) ? idle : target.openForChecksums();
    Queries.execute(connection, "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
    TableSql sql = replica.sql();
    Message.Chunk chunk = checksum.chunk();
    Future<Digest> digest =
        thread.submit(
            () -> {
              target.checksumRunning(true);
              try {
                Digest found = sql.digest(connection, chunk.keys(), chunk.changedKeys());
                Queries.execute(connection, "COMMIT");
                return found;
              } finally {
                target.checksumRunning(false);
              }
            });
    pending.add(
        new Pending(replica, checksum, replica.progress().generation(), connection, digest));
  }

  public boolean busy() {
    return !pending.isEmpty();
  }

  /**
   * Notes the comparisons that have ended, waiting for {@code all} or else only for room for one
   * more. Returns a refusal to throw once that is stored.
   */
  public @Nullable Refusal settle(boolean all) throws SQLException, InterruptedException {
    Refusal refusal = null;
    while (refusal == null
        && busy()
        && (all || pending.size() == MAX_PENDING || pending.element().digest().isDone())) {
      refusal = note(pending.remove());
    }
    return refusal;
  }

  private @Nullable Refusal note(Pending done) throws SQLException, InterruptedException {
    Digest found = Futures.result(done.digest());
    free.push(done.snapshot());
    TargetTable replica = done.replica();
    if (replica.progress().generation() != done.generation()) {
      return null;
    }
    KeyRange keys = done.checksum().chunk().keys();
    Digest wanted = done.checksum().digest();
    KeyOrder order = replica.order(target.connection());
    if (found.equals(wanted)) {
      if (replica.editProgress().matched(keys, found.count(), System.currentTimeMillis(), order)) {
        metrics.cleanPasses().incrementAndGet();
      }
      return null;
    }
    replica.editProgress().mismatched(keys, order);
    metrics.mismatches().incrementAndGet();
    String how =
        wanted.count() == found.count()
            ? "both have %d rows there, but not the same".formatted(found.count())
            : "the source has %d rows there and the target %d"
                .formatted(wanted.count(), found.count());
    String what =
        "Checksum mismatch in %s, keys after %s up to %s: %s."
            .formatted(
                replica.target(),
                keys.after() == null
                    ? "the start"
                    : replica.sql().layout().describeKey(keys.after()),
                keys.upTo() == null ? "the end" : replica.sql().layout().describeKey(keys.upTo()),
                how);
    LOG.warn("{}", what);
    return policy == OnMismatch.FAIL
        ? new Refusal(what + " Set checksum.on.mismatch=repair to have the range replaced.")
        : null;
  }

  @Override
  public void close() {
    thread.shutdownNow();
  }
}

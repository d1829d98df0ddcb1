package dev.lockstep.source;

import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Sessions;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.task.Retries;
import dev.lockstep.common.task.TaskThreads;
import dev.lockstep.common.wire.Json;
import dev.lockstep.source.binlog.BinlogProbe;
import dev.lockstep.source.binlog.BinlogReader;
import dev.lockstep.source.binlog.event.Boundary;
import dev.lockstep.source.binlog.event.XaTransactions;
import dev.lockstep.source.capture.TransactionEmitter;
import dev.lockstep.source.config.SourceConfig;
import dev.lockstep.source.emit.Emitter;
import dev.lockstep.source.emit.RecordQueue;
import dev.lockstep.source.emit.StreamLock;
import dev.lockstep.source.metrics.SourceMetrics;
import dev.lockstep.source.offset.SourceOffset;
import dev.lockstep.source.offset.StoredOffset;
import dev.lockstep.source.plan.ChangeWindows;
import dev.lockstep.source.plan.RequestDeduplicator;
import dev.lockstep.source.plan.ScanScheduler;
import dev.lockstep.source.plan.SchemaCache;
import dev.lockstep.source.plan.SinkShapes;
import dev.lockstep.source.run.RunContext;
import dev.lockstep.source.server.ConnectionPool;
import dev.lockstep.source.server.ReadAccess;
import dev.lockstep.source.snapshot.ChunkWorker;
import dev.lockstep.source.snapshot.NextChunks;
import dev.lockstep.source.snapshot.ReadWatchdog;
import dev.lockstep.source.snapshot.RequestListener;
import dev.lockstep.source.snapshot.SchemaReader;
import dev.lockstep.source.snapshot.SnapshotConnection;
import dev.lockstep.source.snapshot.Throttle;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One run: a connection to the binlog, and the threads that read chunks and schemas beside it. When
 * any of them fails, the whole run ends. Only the offset that it reached carries over to the next
 * run.
 */
final class BinlogSession {
  private static final Logger LOG = LoggerFactory.getLogger(BinlogSession.class);

  private final Sessions sessions;
  private final Endpoint endpoint;
  private final StoredOffset stored;
  private final RunStart start;
  private final RunContext run;

  BinlogSession(
      SourceConfig config,
      Sessions sessions,
      RecordQueue queue,
      SourceMetrics metrics,
      StoredOffset stored,
      RunStart start) {
    this.sessions = sessions;
    this.endpoint = sessions.endpoint();
    this.stored = stored;
    this.start = start;
    SourceOffset from = start.from();
    TableFilter scope = start.scope();
    Emitter emitter =
        new Emitter(
            queue,
            metrics,
            from.on(start.serverUuid(), endpoint.address()),
            new Message.Resume(
                from.position(), start.serverUuid(), start.head(), start.topicEnd(), scope, null),
            start.early(),
            ColumnChecks.selection(scope, from.doubts()),
            config.rowsPerRecord());
    SchemaCache tables = new SchemaCache();
    InstantSource clock = InstantSource.system();
    this.run =
        new RunContext(
            config,
            scope,
            metrics,
            new ConnectionPool(sessions, start.serverUuid(), start.maxConnections()),
            new StreamLock(),
            emitter,
            tables,
            new ChangeWindows(tables),
            new ScanScheduler(
                tables, from.cursor(), config.checksumIntervalMillis(), metrics, clock),
            new RequestDeduplicator(start.topicEnd(), from.cursor()),
            new SinkShapes(clock));
  }

  /** {@code onStreaming} is called once, when the binlog connection stands. */
  Throwable untilFailure(Runnable onStreaming) throws InterruptedException {
    LOG.info(
        "Reading {} (server_uuid {}) after {}",
        endpoint.address(),
        start.serverUuid(),
        start.from().position());
    BinlogReader binlog = binlogReader(onStreaming);
    try (RequestListener requests = new RequestListener(run);
        TaskThreads threads = new TaskThreads("lockstep-" + run.config().name())) {
      threads.start("binlog", binlog::run);
      threads.start("grants", () -> ReadAccess.watch(run.pool(), sessions, run.scope()));
      startReaders(threads);
      if (!run.scope().excludedColumns().isEmpty()) {
        threads.start(
            "doubts", () -> new DoubtsBackup(run.config()).keep(() -> reached().doubts()));
      }
      threads.start("requests", requests::listen);
      threads.start("watch", new BinlogWatch(run, stored)::watch);
      try {
        return threads.awaitFailure();
      } finally {
        run.emitter().close();
        threads.interrupt();
        binlog.close();
        sessions.close();
      }
    }
  }

  private BinlogReader binlogReader(Runnable onStreaming) {
    return new BinlogReader(
        endpoint,
        start.serverUuid(),
        start.from().position(),
        start.settings().collationNames(),
        run.scope()::matches,
        new TransactionEmitter(run, start.settings(), start.clockSkew(), onStreaming),
        this::requireSameFile,
        new XaTransactions(run.config().passesUncapturedXa(), start.from().preparedXa()));
  }

  private void startReaders(TaskThreads threads) {
    ConnectionPool pool = run.pool();
    threads.start("schemas", new SchemaReader(run, snapshotConnection(pool::forRead))::keepCurrent);
    ReadWatchdog watchdog = new ReadWatchdog(endpoint, snapshotConnection(pool::forControl));
    threads.start("read-watchdog", watchdog::run);
    NextChunks next =
        new NextChunks(run, watchdog, threads.pool("next-chunks", pool.maxReads() - 1));
    Throttle throttle = new Throttle(run.config());
    // Half of the connections go to different scans, and the rest to wherever reading is slow.
    for (int i = 0; i < Math.max(2, pool.maxReads() / 2); i++) {
      SnapshotConnection session = snapshotConnection(pool::forRead);
      threads.start("chunks-" + i, new ChunkWorker(run, session, watchdog, next, throttle)::work);
    }
  }

  SourceOffset reached() {
    return run.emitter().offset();
  }

  boolean moved() {
    SourceOffset from = start.from();
    return !reached().position().equals(from.position())
        || !progressOfPass(reached()).equals(progressOfPass(from));
  }

  /** Leaves out the answers to requests, which move even in a run that keeps failing. */
  private static String progressOfPass(SourceOffset offset) {
    return Json.write(offset.cursor().withAnswers(Map.of()));
  }

  Duration streamedFor() {
    return run.emitter().age();
  }

  /**
   * Only the binlog's connection counts towards {@code retry.timeout.ms}: changes flow without the
   * others.
   */
  private SnapshotConnection snapshotConnection(SnapshotConnection.Leases leases) {
    return new SnapshotConnection(
        leases,
        new Retries(Retries.WITHOUT_END, "source " + endpoint.address(), run.metrics().waits()));
  }

  private void requireSameFile(Boundary read) throws IOException, InterruptedException {
    try (ConnectionPool.Lease room = run.pool().roomForAnother()) {
      new BinlogProbe(endpoint, start.serverUuid()).requireSameFile(read);
    }
  }
}

package dev.lockstep.source;

import dev.lockstep.common.kafka.KafkaAccess;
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
import dev.lockstep.source.capture.StatementHandler;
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
import dev.lockstep.source.plan.RequestHandler;
import dev.lockstep.source.plan.ScanScheduler;
import dev.lockstep.source.plan.SchemaCache;
import dev.lockstep.source.plan.SinkShapes;
import dev.lockstep.source.server.ConnectionPool;
import dev.lockstep.source.server.ReadAccess;
import dev.lockstep.source.snapshot.ChunkEmitter;
import dev.lockstep.source.snapshot.ChunkWorker;
import dev.lockstep.source.snapshot.NextChunks;
import dev.lockstep.source.snapshot.ReadWatchdog;
import dev.lockstep.source.snapshot.RequestListener;
import dev.lockstep.source.snapshot.ScanContext;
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

  private final SourceConfig config;
  private final Endpoint endpoint;
  private final Sessions sessions;
  private final ConnectionPool pool;
  private final SourceMetrics metrics;
  private final StoredOffset stored;
  private final RunStart start;
  private final Emitter emitter;

  BinlogSession(
      SourceConfig config,
      Sessions sessions,
      RecordQueue queue,
      SourceMetrics metrics,
      StoredOffset stored,
      RunStart start) {
    this.config = config;
    this.endpoint = sessions.endpoint();
    this.pool = new ConnectionPool(sessions, start.serverUuid(), start.maxConnections());
    this.sessions = sessions;
    this.metrics = metrics;
    this.stored = stored;
    this.start = start;
    Message.Resume resume =
        new Message.Resume(
            start.from().position(),
            start.serverUuid(),
            start.head(),
            start.topicEnd(),
            config.scope(),
            null);
    emitter =
        new Emitter(
            queue,
            metrics,
            start.from().on(start.serverUuid(), endpoint.address()),
            resume,
            ColumnChecks.selection(config.scope(), start.from().doubts()),
            config.rowsPerRecord());
    emitter.openWith(start.early());
  }

  /** {@code onStreaming} is called once, when the binlog connection stands. */
  Throwable untilFailure(Runnable onStreaming) throws InterruptedException {
    LOG.info(
        "Reading {} (server_uuid {}) after {}",
        endpoint.address(),
        start.serverUuid(),
        start.from().position());
    TableFilter scope = config.scope();
    StreamLock lock = new StreamLock();
    SchemaCache tables = new SchemaCache();
    ChangeWindows windows = new ChangeWindows(tables);
    RequestDeduplicator deduplicator =
        new RequestDeduplicator(start.topicEnd(), start.from().cursor());
    ScanScheduler scheduler =
        new ScanScheduler(
            tables,
            start.from().cursor(),
            config.checksumIntervalMillis(),
            metrics,
            InstantSource.system());

    StatementHandler statements =
        new StatementHandler(scope, emitter, start.settings(), pool, tables, windows, scheduler);
    BinlogReader binlog =
        new BinlogReader(
            endpoint,
            start.serverUuid(),
            start.from().position(),
            start.settings().collationNames(),
            scope::matches,
            new TransactionEmitter(
                lock, emitter, windows, statements, start.clockSkew(), onStreaming),
            this::requireSameFile,
            new XaTransactions(config.passesUncapturedXa(), start.from().preparedXa()));
    SchemaReader schemas =
        new SchemaReader(
            lock, emitter, tables, deduplicator, snapshotConnection(pool::forRead), config);
    ReadWatchdog watchdog = new ReadWatchdog(endpoint, snapshotConnection(pool::forControl));

    SinkShapes shapes = new SinkShapes(InstantSource.system());
    RequestHandler handler = new RequestHandler(tables, scheduler, deduplicator, shapes);
    ChunkEmitter chunkEmitter = new ChunkEmitter(lock, emitter, scheduler, deduplicator);

    try (RequestListener requests =
            new RequestListener(
                KafkaAccess.clientConfig(config), config.topic(), tables, handler, chunkEmitter);
        TaskThreads threads = new TaskThreads("lockstep-" + config.name())) {
      threads.start("binlog", binlog::run);
      threads.start("grants", () -> ReadAccess.watch(pool, sessions, scope));
      threads.start("schemas", schemas::run);
      threads.start("read-watchdog", watchdog::run);
      NextChunks nextChunks =
          new NextChunks(pool, watchdog, threads.pool("next-chunks", pool.maxReads() - 1));
      ScanContext scans =
          new ScanContext(
              lock,
              tables,
              windows,
              scheduler,
              chunkEmitter,
              watchdog,
              nextChunks,
              shapes,
              new Throttle(config),
              config.maxHold(),
              metrics);
      // Half of the connections go to different scans, and the rest to wherever reading is slow.
      for (int i = 0; i < Math.max(2, pool.maxReads() / 2); i++) {
        threads.start(
            "chunks-" + i, new ChunkWorker(scans, snapshotConnection(pool::forRead))::work);
      }
      if (!scope.excludedColumns().isEmpty()) {
        threads.start(
            "doubts", () -> new DoubtsBackup(config).keep(() -> emitter.offset().doubts()));
      }
      threads.start("requests", requests::run);
      threads.start("watch", new BinlogWatch(pool, stored, emitter, metrics)::run);
      try {
        return threads.awaitFailure();
      } finally {
        emitter.close();
        threads.interrupt();
        binlog.close();
        sessions.close();
      }
    }
  }

  SourceOffset reached() {
    return emitter.offset();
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
    return emitter.age();
  }

  /**
   * Only the binlog's connection counts towards {@code retry.timeout.ms}: changes flow without the
   * others.
   */
  private SnapshotConnection snapshotConnection(SnapshotConnection.Leases leases) {
    return new SnapshotConnection(
        leases, new Retries(Retries.WITHOUT_END, "source " + endpoint.address(), metrics.waits()));
  }

  private void requireSameFile(Boundary read) throws IOException, InterruptedException {
    try (ConnectionPool.Lease room = pool.roomForAnother()) {
      new BinlogProbe(endpoint, start.serverUuid()).requireSameFile(read);
    }
  }
}

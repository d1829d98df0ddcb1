package dev.lockstep.source;

import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.config.Preflight;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.ServerChecks;
import dev.lockstep.common.mysql.Sessions;
import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.state.CapturedDatabases;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.Wait;
import dev.lockstep.common.table.DatabaseList;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.task.Retries;
import dev.lockstep.common.wire.StoredDoubts;
import dev.lockstep.source.capture.DatabasesChanged;
import dev.lockstep.source.config.SourceConfig;
import dev.lockstep.source.emit.RecordQueue;
import dev.lockstep.source.metrics.SourceMetrics;
import dev.lockstep.source.offset.SourceOffset;
import dev.lockstep.source.offset.Start;
import dev.lockstep.source.offset.StoredOffset;
import dev.lockstep.source.server.SourceServer;
import dev.lockstep.source.snapshot.SchemaReader;
import dev.lockstep.source.topic.StreamTopics;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Starts a run, and after each transient error starts another from the last offset emitted. */
final class SourceSupervisor {
  private static final Logger LOG = LoggerFactory.getLogger(SourceSupervisor.class);

  /** A run that lasted this long, or made progress, resets the retry timeout. */
  private static final Duration HEALTHY = Duration.ofSeconds(10);

  /** An outage is written to the topic only once it has lasted this long. */
  private static final Duration ANNOUNCE_AFTER = Duration.ofSeconds(2);

  private final SourceConfig config;
  private final Endpoint endpoint;
  private final RecordQueue queue;
  private final SourceMetrics metrics;
  private final StoredOffset stored;
  private final Start start;
  private @Nullable SourceOffset reached;
  private @Nullable Wait announced;

  SourceSupervisor(
      SourceConfig config,
      Endpoint endpoint,
      RecordQueue queue,
      SourceMetrics metrics,
      StoredOffset stored) {
    this.config = config;
    this.endpoint = endpoint;
    this.start = new Start(endpoint, config, queue::notice);
    this.queue = queue;
    this.metrics = metrics;
    this.stored = stored;
  }

  void run() {
    Retries retries =
        new Retries(config.retryTimeout(), "source " + endpoint.address(), metrics.waits());
    try (KafkaAccess kafka = new KafkaAccess(KafkaAccess.clientConfig(config))) {
      while (true) {
        try (Sessions sessions = new Sessions(endpoint)) {
          BinlogSession run = prepare(kafka, sessions);
          Throwable end = run.untilFailure(metrics.waits()::clear);
          metrics.waits().clear();
          reached = run.reached();
          if (run.moved() || run.streamedFor().compareTo(HEALTHY) > 0) {
            retries.succeeded();
          }
          if (end instanceof DatabasesChanged changed) {
            LOG.info("{}", changed.getMessage());
            reached = reached.withDatabases(changed.databases());
            continue;
          }
          retries.pauseOrThrow(end);
        } catch (SQLException | IOException e) {
          retries.pauseOrThrow(e);
        }
        announce(retries.current());
      }
    } catch (InterruptedException e) {
      LOG.debug("Stopped", e);
    } catch (Throwable e) {
      queue.fail(e);
    }
  }

  /**
   * Writes the outage to the topic for {@code lockstep status}. The next run's first record
   * supersedes it.
   */
  private void announce(@Nullable Wait outage) throws InterruptedException {
    if (outage == null
        || outage.equals(announced)
        || Instant.now().isBefore(outage.since().plus(ANNOUNCE_AFTER))) {
      return;
    }
    // Without an offset there is no stream yet, and perhaps no topic.
    Map<String, ?> offset = reached != null ? reached.encode() : stored.read();
    if (offset != null) {
      queue.notice(
          new Message.Notice("The source is waiting for " + outage.what(), outage, null), offset);
      announced = outage;
    }
  }

  private BinlogSession prepare(KafkaAccess kafka, Sessions sessions)
      throws SQLException, IOException, InterruptedException {
    try (Connection connection = sessions.open()) {
      Preflight.require(ServerChecks.version(connection));
      Map<String, ?> offset = reached != null ? reached.encode() : stored.read();
      TableFilter scope = scope(connection, offset);
      Preflight.require(SourcePreflight.server(connection, scope));
      SourcePreflight.warnings(new Catalog(connection), scope, config.topic())
          .forEach(warning -> LOG.warn("{}", warning.message()));
      StreamTopics.Prepared topic = config.topics(kafka).prepare();
      queue.limitRecords(topic.maxRecordBytes());
      SourceServer server = new SourceServer(connection);
      SourceOffset from = reached;
      Message.Schemas early = null;
      if (from != null) {
        start.verify(server, from);
      } else {
        if (offset == null) {
          Preflight.require(SourcePreflight.databases(connection, scope));
        }
        if (offset == null && topic.end() == 0 && config.predecessor().isEmpty()) {
          Preflight.require(SourcePreflight.tablePatterns(connection, scope));
        }
        from = start.from(server, offset);
        if (!scope.databases().wildcards().isEmpty()) {
          // A new stream never reads of a state database that was created just before its start.
          server.visibleMark(from.position().isGtids());
          scope = scope(connection, offset);
        }
        Selection selection = selection(connection, scope, offset, from, topic.end() == 0);
        from = from.withDoubts(StoredDoubts.write(selection));
        if (offset == null && config.startPosition() != null) {
          early = SchemaReader.early(connection, config, scope, selection);
        }
        warnOfSettings(kafka, server);
      }
      return new BinlogSession(
          config,
          sessions,
          queue,
          metrics,
          stored,
          RunStart.read(
              connection,
              from.withDatabases(scope.databases()),
              scope,
              topic.end(),
              config.maxConnections(),
              early));
    }
  }

  private TableFilter scope(Connection connection, @Nullable Map<String, ?> offset)
      throws SQLException {
    DatabaseList before = offset == null ? null : SourceOffset.databasesIn(offset);
    TableFilter typed = config.scope();
    return typed.in(CapturedDatabases.resolve(connection, typed.databases(), before));
  }

  /** Columns and tables that were in doubt stay so, even if a new stream begins. */
  private Selection selection(
      Connection connection,
      TableFilter scope,
      @Nullable Map<String, ?> stored,
      SourceOffset from,
      boolean firstStream)
      throws SQLException, IOException {
    String doubts = stored == null ? null : SourceOffset.doubtsIn(stored);
    if (stored != null && from.continues(stored)) {
      return ColumnChecks.resuming(connection, scope, doubts);
    } else if (doubts == null && !scope.excludedColumns().isEmpty()) {
      doubts = new DoubtsBackup(config).recover();
    }
    return ColumnChecks.beginning(connection, scope, doubts, firstStream);
  }

  private void warnOfSettings(KafkaAccess kafka, SourceServer server)
      throws SQLException, IOException, InterruptedException {
    List<String> unsynced = server.unsyncedSettings();
    if (!unsynced.isEmpty()) {
      LOG.warn(
          "The source has {}, so a crash of its machine can lose transactions that the targets"
              + " have applied. Sinks would stop, or find the difference by a checksum. Run: SET"
              + " PERSIST sync_binlog = 1, innodb_flush_log_at_trx_commit = 1;",
          String.join(" and ", unsynced));
    }
    List<String> risks = new ArrayList<>(kafka.durabilityRisks(config.topic()));
    if (Settings.connectSetting(config, "producer.override.acks").equals("1")) {
      risks.add("producer.override.acks=1");
    }
    if (!risks.isEmpty()) {
      LOG.warn(
          "Topic '{}' can lose acknowledged records when a broker fails, because of {}. Sinks would"
              + " stop at the gap. Use 3 replicas, min.insync.replicas=2 and acks=all.",
          config.topic(),
          risks);
    }
    if (config.commitsByInterval()) {
      LOG.warn(
          "With transaction.boundary=interval, Connect holds each record in memory until it"
              + " commits, so the source sends at most {} MB in an interval. It is faster with"
              + " transaction.boundary=poll.",
          RecordQueue.MAX_PER_INTERVAL >> 20);
    }
  }
}

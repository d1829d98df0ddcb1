package dev.lockstep.source;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.Sessions;
import dev.lockstep.common.position.FilePosition;
import dev.lockstep.source.emit.Emitter;
import dev.lockstep.source.offset.SourceOffset;
import dev.lockstep.source.offset.StoredOffset;
import dev.lockstep.source.server.SourceServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import org.apache.kafka.common.KafkaException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Measures how far the stored offset trails the stream, and how near it is to being purged. */
final class BinlogWatch {
  private static final Logger LOG = LoggerFactory.getLogger(BinlogWatch.class);
  private static final long PERIOD_MILLIS = 5_000;

  private final Sessions sessions;
  private final StoredOffset stored;
  private final Emitter emitter;
  private final SourceMetrics metrics;

  BinlogWatch(Sessions sessions, StoredOffset stored, Emitter emitter, SourceMetrics metrics) {
    this.sessions = sessions;
    this.stored = stored;
    this.emitter = emitter;
    this.metrics = metrics;
  }

  void run() throws InterruptedException {
    while (true) {
      Thread.sleep(PERIOD_MILLIS);
      try (Connection connection = sessions.open()) {
        measure(connection);
      } catch (SQLException | KafkaException e) {
        LOG.debug("The binlog's metrics stay as they were", e);
      }
    }
  }

  private void measure(Connection connection) throws SQLException {
    Map<String, ?> offset = stored.read();
    FilePosition needed = offset == null ? null : SourceOffset.decode(offset).file();
    FilePosition emitted = emitter.offset().file();
    if (needed == null || emitted == null || metrics.readUpTo().get() == 0) {
      return;
    }
    var files = new SourceServer(connection).files();
    long before = 0;
    long between = 0;
    for (var file : files) {
      long stale = bytesBefore(needed, file.name(), file.size());
      before += stale;
      between += bytesBefore(emitted, file.name(), file.size()) - stale;
    }
    metrics.binlogMarginBytes().set(before);
    metrics.unstoredBytes().set(Math.max(0, between));
    long expiry =
        Long.parseLong(
            requireNonNull(Queries.string(connection, "SELECT @@binlog_expire_logs_seconds")));
    long lag = (System.currentTimeMillis() - metrics.readUpTo().get()) / 1000;
    metrics.binlogMarginSeconds().set(expiry == 0 ? Integer.MAX_VALUE : expiry - lag);
  }

  private static long bytesBefore(FilePosition position, String file, long size) {
    if (position.file().equals(file)) {
      return position.offset();
    }
    return position.contains(new FilePosition(file, FilePosition.FIRST_EVENT)) ? size : 0;
  }
}

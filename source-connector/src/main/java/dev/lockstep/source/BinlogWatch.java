package dev.lockstep.source;

import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.position.FilePosition;
import dev.lockstep.source.offset.SourceOffset;
import dev.lockstep.source.offset.StoredOffset;
import dev.lockstep.source.run.RunContext;
import dev.lockstep.source.server.BinlogRetention;
import dev.lockstep.source.server.ConnectionPool;
import dev.lockstep.source.server.SourceServer;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.KafkaException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Measures how far the stored offset trails the stream, and how soon the server may purge the
 * binlog that a restart would need.
 */
final class BinlogWatch {
  private static final Logger LOG = LoggerFactory.getLogger(BinlogWatch.class);
  private static final long PERIOD_MILLIS = 5_000;

  private final RunContext run;
  private final StoredOffset stored;
  private final StoredOffsetTime storedTime = new StoredOffsetTime();

  BinlogWatch(RunContext run, StoredOffset stored) {
    this.run = run;
    this.stored = stored;
  }

  void watch() throws IOException, InterruptedException {
    while (true) {
      Thread.sleep(PERIOD_MILLIS);
      try {
        measure();
      } catch (SQLException | KafkaException e) {
        Failures.throwIfInterrupted(e);
        LOG.debug("The binlog's margin could not be measured", e);
        forget();
      }
    }
  }

  private void forget() {
    run.metrics().binlogMarginBytes().set(Double.NaN);
    run.metrics().binlogMarginSeconds().set(Double.NaN);
    run.metrics().unstoredBytes().set(Double.NaN);
  }

  private void measure() throws SQLException, IOException, InterruptedException {
    Map<String, ?> encoded = stored.read();
    // The time is read before the offset, so that the offset covers every commit up to that time.
    long readUpTo = run.metrics().readUpTo().get();
    SourceOffset current = run.emitter().offset();
    SourceOffset offset = encoded == null ? null : SourceOffset.decode(encoded);
    FilePosition needed = offset == null ? null : offset.file();
    FilePosition emitted = current.file();
    if (offset == null
        || needed == null
        || emitted == null
        || readUpTo == 0
        || !offset.stream().equals(current.stream())
        || !offset.serverUuid().equals(current.serverUuid())) {
      forget();
      return;
    }
    List<FilePosition> files;
    double retention;
    try (ConnectionPool.Lease lease = run.pool().forControl()) {
      files = new SourceServer(lease.connection()).files();
      retention = BinlogRetention.read(lease.connection());
    }
    long before = 0;
    long between = 0;
    for (FilePosition file : files) {
      long stale = bytesBefore(needed, file);
      before += stale;
      between += bytesBefore(emitted, file) - stale;
    }
    run.metrics().binlogMarginBytes().set(before);
    run.metrics().unstoredBytes().set(Math.max(0, between));
    run.metrics()
        .binlogMarginSeconds()
        .set(
            marginSeconds(
                retention, storedTime.update(offset.position(), current.position(), readUpTo)));
  }

  private static double marginSeconds(double retention, long storedMillis) {
    if (retention == BinlogRetention.NEVER_EXPIRES) {
      return Integer.MAX_VALUE;
    }
    long age = Math.max(0, System.currentTimeMillis() - storedMillis) / 1000;
    return storedMillis == 0 ? Double.NaN : retention - (double) age;
  }

  private static long bytesBefore(FilePosition position, FilePosition fileEnd) {
    if (position.file().equals(fileEnd.file())) {
      return position.offset();
    }
    return position.contains(fileEnd) ? fileEnd.offset() : 0;
  }
}

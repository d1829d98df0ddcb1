package dev.lockstep.source.snapshot;

import dev.lockstep.source.config.SourceConfig;
import dev.lockstep.source.plan.TableScan;
import dev.lockstep.source.server.SourceServer;
import java.sql.SQLException;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Limits the rate of chunk reads, across all of a run's threads. */
public final class Throttle {
  private static final Logger LOG = LoggerFactory.getLogger(Throttle.class);
  private static final int BUSY_WAITS = 20;
  private static final long BUSY_WAIT_MILLIS = 500;

  /** A server that was not busy is not asked again for this long, as many small tables would. */
  private static final long CALM_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  /**
   * Caps the pause after a table that is read in one piece, which would otherwise delay other
   * tables for long.
   */
  private static final long LONGEST_WAIT_NANOS = TimeUnit.SECONDS.toNanos(5);

  private final SourceConfig config;
  private final Map<TableScan.Kind, Long> freeAt = new EnumMap<>(TableScan.Kind.class);
  private final AtomicBoolean busy = new AtomicBoolean();
  private volatile long calmUntil = System.nanoTime();

  public Throttle(SourceConfig config) {
    this.config = config;
  }

  /** The most rows that one chunk may have: about half a second's worth. */
  int maxRows(TableScan.Kind kind) {
    return rate(kind) == 0 ? Integer.MAX_VALUE : Math.max(1, rate(kind) / 2);
  }

  /** Whether a rate limit applies, or the server was busy when it was last asked. */
  boolean slows(TableScan.Kind kind) {
    return rate(kind) > 0 || busy.get();
  }

  /** Waits up to 10 s while Threads_running is above busy.threads.running. */
  void waitWhileBusy(SourceServer server) throws SQLException, InterruptedException {
    for (int i = 0; i < BUSY_WAITS && System.nanoTime() - calmUntil >= 0; i++) {
      if (server.threadsRunning() <= config.busyThreads()) {
        busy.set(false);
        calmUntil = System.nanoTime() + CALM_NANOS;
        return;
      }
      if (!busy.getAndSet(true)) {
        LOG.info(
            "Slowing copies and checksums down: Threads_running is above busy.threads.running={}",
            config.busyThreads());
      }
      Thread.sleep(BUSY_WAIT_MILLIS);
    }
  }

  /** Waits until the rows that were read since {@code started} are within the rate. */
  void awaitRate(TableScan.Kind kind, long rows, long started) throws InterruptedException {
    if (rate(kind) == 0) {
      return;
    }
    long until;
    synchronized (this) {
      until =
          Math.max(started, freeAt.getOrDefault(kind, started))
              + Math.min(LONGEST_WAIT_NANOS, TimeUnit.SECONDS.toNanos(rows) / rate(kind));
      freeAt.put(kind, until);
    }
    TimeUnit.NANOSECONDS.sleep(until - System.nanoTime());
  }

  private int rate(TableScan.Kind kind) {
    return config.rowsPerSecond(kind == TableScan.Kind.COPY);
  }
}

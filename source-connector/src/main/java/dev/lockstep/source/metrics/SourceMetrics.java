package dev.lockstep.source.metrics;

import dev.lockstep.common.task.Gauges;
import dev.lockstep.common.task.Measured;
import dev.lockstep.common.task.Waits;
import java.time.InstantSource;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;

/** What the source shows over JMX. */
public record SourceMetrics(
    AtomicLong readUpTo,
    AtomicLong lastHeartbeat,
    Measured unstoredBytes,
    Measured binlogMarginBytes,
    Measured binlogMarginSeconds,
    LongConsumer rowsChanged,
    LongConsumer rowsCopied,
    LongConsumer rowsChecksummed,
    AtomicLong tablesToCopy,
    AtomicLong checksumPasses,
    AtomicLong discardedChunks,
    Waits waits) {

  public static SourceMetrics in(Gauges gauges) {
    Waits waits = new Waits(gauges.number("retries-total"), InstantSource.system());
    gauges.add("waiting-seconds", waits::seconds);
    return new SourceMetrics(
        gauges.age("lag-seconds"),
        gauges.age("heartbeat-age-seconds"),
        gauges.measured("unstored-binlog-bytes"),
        gauges.measured("binlog-margin-bytes"),
        gauges.measured("binlog-margin-seconds"),
        gauges.meter("rows-changed"),
        gauges.meter("rows-copied"),
        gauges.meter("rows-checksummed"),
        gauges.number("tables-to-copy"),
        gauges.number("checksum-passes-total"),
        gauges.number("void-views-total"),
        waits);
  }
}

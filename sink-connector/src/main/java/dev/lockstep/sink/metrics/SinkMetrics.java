package dev.lockstep.sink.metrics;

import dev.lockstep.common.state.TableState;
import dev.lockstep.common.task.Gauges;
import dev.lockstep.common.task.Measured;
import dev.lockstep.common.task.Waits;
import dev.lockstep.sink.tables.TargetTable;
import java.time.InstantSource;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;

/** What the sink shows over JMX. */
public record SinkMetrics(
    AtomicLong appliedUpTo,
    AtomicLong lastHeartbeat,
    Measured backlogRecords,
    Measured topicMarginRecords,
    LongConsumer rowsChanged,
    LongConsumer rowsCopied,
    AtomicLong copyPercent,
    Map<TableState, AtomicLong> tables,
    AtomicLong cleanPasses,
    AtomicLong mismatches,
    AtomicLong repairs,
    AtomicLong rejectedRows,
    Waits waits,
    AtomicLong arrived,
    AtomicLong oldestProof,
    WholeCopyAge wholeCopy) {

  /** The lag is what goes beyond {@code delayMillis}. */
  public static SinkMetrics in(Gauges gauges, long delayMillis) {
    gauges.add("delay-seconds", () -> delayMillis / 1000.0);
    Map<TableState, AtomicLong> tables = new EnumMap<>(TableState.class);
    for (TableState state : TableState.values()) {
      tables.put(state, gauges.number("tables-" + state.name().toLowerCase(Locale.ROOT)));
    }
    // Infinity rather than NaN, which would never exceed an alert's threshold.
    AtomicLong oldestProof = gauges.age("oldest-proof-age-seconds", 0, Double.POSITIVE_INFINITY);
    WholeCopyAge wholeCopy = new WholeCopyAge();
    gauges.add("whole-copy-age-seconds", wholeCopy::seconds);

    Waits waits = new Waits(gauges.number("retries-total"), InstantSource.system());
    gauges.add("waiting-seconds", waits::seconds);
    return new SinkMetrics(
        gauges.age("lag-seconds", delayMillis, Double.NaN),
        gauges.age("heartbeat-age-seconds"),
        gauges.measured("backlog-records"),
        gauges.measured("topic-margin-records"),
        gauges.meter("rows-changed"),
        gauges.meter("rows-copied"),
        gauges.number("copy-percent"),
        tables,
        gauges.number("checksum-passes-total"),
        gauges.number("mismatches-total"),
        gauges.number("repairs-total"),
        gauges.number("rejected-rows-total"),
        waits,
        gauges.number("arrived"),
        oldestProof,
        wholeCopy);
  }

  public void count(Collection<TargetTable> targetTables) {
    List<TargetTable> current = targetTables.stream().filter(table -> table.replicated()).toList();
    tables.forEach(
        (state, count) ->
            count.set(current.stream().filter(table -> table.state() == state).count()));
    oldestProof.set(current.stream().mapToLong(SinkMetrics::provenAt).min().orElse(0));
    long done = 0;
    long left = 0;
    for (TargetTable table : current) {
      long copied = table.progress().rowsCopied();
      done += copied;
      left +=
          table.progress().copied() || table.progress().isSetAside()
              ? 0
              : Math.max(1, table.estimatedRows() - copied);
    }
    copyPercent.set(left == 0 && !current.isEmpty() ? 100 : 100 * done / Math.max(1, done + left));
  }

  /**
   * When the table's last clean pass ended. 0 unless it is verified, since a new copy, DDL or a
   * mismatch invalidates that pass.
   */
  private static long provenAt(TargetTable table) {
    return table.state() == TableState.VERIFIED ? table.progress().proof().lastVerified() : 0;
  }
}

package dev.lockstep.publish.events;

import dev.lockstep.common.task.Gauges;
import dev.lockstep.common.task.Measured;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;

/** The publisher's metrics, as docs/reference/metrics.md describes them. */
public record PublishMetrics(
    AtomicLong publishedUpTo,
    AtomicLong lastHeartbeat,
    Measured backlogRecords,
    Measured topicMarginRecords,
    AtomicLong tablesToCopy,
    LongConsumer rowsChanged,
    LongConsumer rowsCopied) {

  public static PublishMetrics in(Gauges gauges) {
    return new PublishMetrics(
        gauges.age("lag-seconds"),
        gauges.age("heartbeat-age-seconds"),
        gauges.measured("backlog-records"),
        gauges.measured("topic-margin-records"),
        gauges.number("tables-to-copy"),
        gauges.meter("rows-changed"),
        gauges.meter("rows-copied"));
  }
}

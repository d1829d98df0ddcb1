package dev.lockstep.sync.disk;

import dev.lockstep.admin.Failure;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * How much of the disk the streams may take.
 *
 * @param bytes the limit for all streams together
 * @param retention how long records that every reader has applied stay, as far as they fit
 */
public record DiskBudget(long bytes, Duration retention) {
  private static final long MB = 1 << 20;
  private static final long GB = 1 << 30;

  public static final long DEFAULT_BYTES = 2 * GB;

  /** The free space that is left to Kafka's own topics, the log and other programs. */
  static final long RESERVE_BYTES = 256 * MB;

  /** A segment must hold the largest batch, which is a little over 1 MB. */
  private static final long MIN_SEGMENT = 2 * MB;

  private static final long MAX_SEGMENT = 128 * MB;
  private static final long MIN_BYTES = 8 * MIN_SEGMENT;
  private static final Pattern TOPIC_RETENTION =
      Pattern.compile("(.*/)?topic\\.creation\\..+\\.(retention|segment)\\.(ms|bytes)");

  public DiskBudget {
    if (bytes < MIN_BYTES) {
      throw Failure.invalid("--disk must be at least %s.", inWords(MIN_BYTES));
    }
  }

  /** Refuses the keys by which the broker would delete records that a reader still needs. */
  public void requireSoleRetention(Set<String> settings) {
    for (String key : settings) {
      if (TOPIC_RETENTION.matcher(key).matches()) {
        throw Failure.invalid(
            "sync trims its topic itself, behind its readers, and %s would not wait for them. Use"
                + " --retention and --disk.",
            key);
      }
    }
  }

  /** Kafka frees the disk by whole segments, so a segment is a small part of the budget. */
  long segmentBytes() {
    return Math.max(MIN_SEGMENT, Math.min(MAX_SEGMENT, bytes / 64));
  }

  /** The broker deletes no record of its own accord, and deletes trimmed segments at once. */
  public Map<String, String> brokerSettings() {
    return Map.of(
        "log.retention.ms", "-1",
        // A stopped sink's offset says what backlog to keep for it, so it must not expire either.
        "offsets.retention.minutes", Integer.toString(Integer.MAX_VALUE),
        "log.segment.bytes", Long.toString(segmentBytes()),
        "log.initial.task.delay.ms", "0",
        "log.retention.check.interval.ms", "250",
        "log.segment.delete.delay.ms", "0",
        // Only closed segments are compacted or deleted, and Connect's own topics grow slowly.
        "log.roll.ms", Long.toString(Duration.ofHours(1).toMillis()),
        "offsets.topic.segment.bytes", Long.toString(MIN_SEGMENT),
        "metadata.log.segment.bytes", Long.toString(8 * MB),
        "metadata.max.retention.bytes", Long.toString(8 * MB));
  }

  public Map<String, String> workerSettings() {
    return Map.of(
        "producer.value.serializer", SourceGate.class.getName(),
        "consumer.interceptor.classes", ReadPositions.class.getName(),
        // A sink's checkpoint frees the disk only once Connect has committed it as an offset.
        "offset.flush.interval.ms", "1000");
  }

  static String inWords(long bytes) {
    BigDecimal unit = BigDecimal.valueOf(bytes < GB ? MB : GB);
    BigDecimal amount = BigDecimal.valueOf(bytes).divide(unit, 1, RoundingMode.HALF_UP);
    return amount.stripTrailingZeros().toPlainString() + (bytes < GB ? " MB" : " GB");
  }
}

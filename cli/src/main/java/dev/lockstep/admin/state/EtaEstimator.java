package dev.lockstep.admin.state;

import dev.lockstep.admin.Words;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Estimates the time that a copy has left, from the rows of the last half minute. */
public final class EtaEstimator {
  private static final Duration WINDOW = Duration.ofSeconds(30);
  private static final int BAR = 20;

  private record Sample(Instant time, long rows) {}

  private final Deque<Sample> samples = new ArrayDeque<>();

  /**
   * Records a sample. Empty while no rate is known, or once the copy has passed the estimated row
   * count.
   */
  public Optional<Duration> left(Instant now, long rowsCopied, long rowsLeft) {
    if (!samples.isEmpty() && rowsCopied < samples.getLast().rows()) {
      samples.clear();
    }
    samples.add(new Sample(now, rowsCopied));
    while (samples.getFirst().time().plus(WINDOW).isBefore(now)) {
      samples.removeFirst();
    }
    long rows = rowsCopied - samples.getFirst().rows();
    long millis = Duration.between(samples.getFirst().time(), now).toMillis();
    return rows == 0 || rowsLeft == 0
        ? Optional.empty()
        : Optional.of(Duration.ofMillis(Math.round((double) millis * rowsLeft / rows)));
  }

  /** The rate between the samples of the last half minute; 0 while there is only one. */
  public long rowsPerSecond() {
    if (samples.size() < 2) {
      return 0;
    }
    long millis = Duration.between(samples.getFirst().time(), samples.getLast().time()).toMillis();
    return 1000 * (samples.getLast().rows() - samples.getFirst().rows()) / Math.max(1, millis);
  }

  /** A progress bar that stops at 99%, since the copy is still under way. */
  public static String bar(long rowsCopied, long rowsLeft, @Nullable Duration left) {
    int percent = (int) Math.min(99, 100 * rowsCopied / Math.max(1, rowsCopied + rowsLeft));
    int filled = percent * BAR / 100;
    return "[%s%s] %2d%%%s"
        .formatted(
            "#".repeat(filled),
            ".".repeat(BAR - filled),
            percent,
            left == null ? "" : ", about " + Words.brief(left) + " left");
  }
}

package dev.lockstep.common.task;

import java.time.Duration;
import java.util.function.LongSupplier;

/**
 * A metric that a thread measures every few seconds. It is NaN until the first measurement, and
 * again when measurements stop coming, so that an old value does not pass for a current one.
 */
public final class Measured {
  static final Duration MAX_AGE = Duration.ofSeconds(20);

  private record Sample(double value, long nanos) {}

  private final LongSupplier nanoTime;
  private volatile Sample last = new Sample(Double.NaN, 0);

  Measured(LongSupplier nanoTime) {
    this.nanoTime = nanoTime;
  }

  /** NaN says that the value is not known. */
  public void set(double value) {
    last = new Sample(value, nanoTime.getAsLong());
  }

  public void set(long value) {
    set((double) value);
  }

  double get() {
    Sample sample = last;
    return nanoTime.getAsLong() - sample.nanos() > MAX_AGE.toNanos() ? Double.NaN : sample.value();
  }
}

package dev.lockstep.testbed.joined.simulated;

import java.time.Instant;
import java.time.InstantSource;

/** The simulation's time, which passes only when the schedule says so. */
final class Clock implements InstantSource {
  private Instant now = Instant.parse("2030-01-01T00:00:00Z");

  void advance(long millis) {
    now = now.plusMillis(millis);
  }

  @Override
  public Instant instant() {
    return now;
  }
}

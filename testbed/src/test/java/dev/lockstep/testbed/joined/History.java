package dev.lockstep.testbed.joined;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** A seed's choices, and the record of what was done with them. */
final class History {
  private final Random random;
  private final List<String> lines = new ArrayList<>();
  private final long start = System.nanoTime();
  private int numbers = 100;

  History(long seed) {
    // The first draws of neighbouring seeds would otherwise be alike.
    random = new Random(new Random(seed).nextLong());
  }

  int below(int bound) {
    return random.nextInt(bound);
  }

  boolean oneIn(int cases) {
    return below(cases) == 0;
  }

  <T> T oneOf(List<T> choices) {
    return choices.get(below(choices.size()));
  }

  /** A number for a key or a name, which no other call gives. */
  int fresh() {
    return ++numbers;
  }

  void note(String who, String what) {
    lines.add("%5.1f s %s: %s".formatted((System.nanoTime() - start) / 1e9, who, what));
  }

  @Override
  public String toString() {
    return String.join("\n", lines);
  }
}

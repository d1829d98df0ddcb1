package dev.lockstep.testbed.joined;

import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** A seed's choices, and the record of what was done with them. */
public final class History {
  private final long seed;
  private final Random random;
  private final List<String> lines = new ArrayList<>();
  private final InstantSource clock;
  private final long start;
  private int numbers = 100;

  public History(long seed, InstantSource clock) {
    this.seed = seed;
    this.clock = clock;
    start = clock.millis();
    // The first draws of neighbouring seeds would otherwise be alike.
    random = new Random(new SplittableRandom(seed).nextLong());
  }

  /** The seeds that {@code -Dseeds=3,10-20} names, or else these. */
  public static LongStream seeds(String otherwise) {
    return Stream.of(System.getProperty("seeds", otherwise).split(","))
        .map(range -> range.split("-", 2))
        .flatMapToLong(
            ends ->
                LongStream.rangeClosed(
                    Long.parseLong(ends[0]), Long.parseLong(ends[ends.length - 1])));
  }

  /** Runs a scenario. A failure names the seed, and is followed by all that was done. */
  public void play(Platform platform) {
    int steps = Integer.getInteger("steps", 24);
    try {
      new Scenario(platform, this).run(steps);
    } catch (AssertionError | RuntimeException e) {
      throw new AssertionError(
          "With -Dseeds=%d -Dsteps=%d: %s%nThe history:%n%s"
              .formatted(seed, steps, e.getMessage(), String.join("\n", lines)),
          e);
    }
  }

  /** Choices for something that runs beside the scenario, and must not disturb its draws. */
  public Random fork() {
    return new Random(random.nextLong());
  }

  /** A choice that takes no draw, and so leaves the seed's other choices as they are. */
  boolean hasOddSeed() {
    return seed % 2 != 0;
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

  public void note(String who, String what) {
    lines.add("%7.2f s %s: %s".formatted((clock.millis() - start) / 1e3, who, what));
  }
}

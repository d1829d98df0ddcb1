package dev.lockstep.testbed.joined;

import dev.lockstep.testbed.Pipeline;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The promises hold where features meet. Each seed draws three sinks, perhaps a publisher, and a
 * history. For a long run, give {@code -Dseeds=1-20 -Dsteps=40}.
 */
class JoinedIT {
  private static final int STEPS = Integer.getInteger("steps", 24);

  static LongStream seeds() {
    return Stream.of(System.getProperty("seeds", "50,54").split(","))
        .map(range -> range.split("-", 2))
        .flatMapToLong(
            ends ->
                LongStream.rangeClosed(
                    Long.parseLong(ends[0]), Long.parseLong(ends[ends.length - 1])));
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void nothingIsWrongLostOrLeakedAndEverythingEnds(long seed) {
    History history = new History(seed);
    try (Pipeline pipeline = Pipeline.create()) {
      new Scenario(pipeline, history).run(STEPS);
    } catch (AssertionError | RuntimeException e) {
      throw new AssertionError(
          "With -Dseeds=%d -Dsteps=%d: %s%nThe history:%n%s"
              .formatted(seed, STEPS, e.getMessage(), history),
          e);
    }
  }
}

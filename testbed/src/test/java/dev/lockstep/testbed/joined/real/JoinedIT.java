package dev.lockstep.testbed.joined.real;

import dev.lockstep.testbed.joined.History;
import java.time.InstantSource;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The half of the joined test that runs on real servers. For a long run, give {@code -Dseeds=1-20
 * -Dsteps=40}.
 */
class JoinedIT {
  static LongStream seeds() {
    return History.seeds("1");
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void everyMixOfFeaturesKeepsThePromises(long seed) {
    History history = new History(seed, InstantSource.system());
    // The simulation draws its schedule here, so with this a seed has the same mix in both halves.
    history.fork();
    try (RealPlatform platform = new RealPlatform()) {
      history.play(platform);
    }
  }
}

package dev.lockstep.testbed.joined.simulated;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.joined.History;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/**
 * The half of the joined test that needs no server. For a long run, give {@code -Dseeds=1-2000}.
 * The script {@code testbed/mutations} takes fixes out of the product, and shows that this test
 * then fails.
 */
class JoinedTest {
  @Test
  void everyMixOfFeaturesKeepsThePromises() {
    Map<String, Integer> tally = new TreeMap<>();
    History.seeds("1-16,22,23,63")
        .forEach(
            seed -> {
              Clock clock = new Clock();
              History history = new History(seed, clock);
              history.play(new SimulatedPlatform(history, clock, tally));
            });

    System.out.println(tally);
    // The usual seeds must go on meeting these, however the draws change.
    if (System.getProperty("seeds") == null) {
      assertThat(tally)
          .containsKeys(
              "copy",
              "alter",
              "replay",
              "wipe",
              "REPAIR request",
              "narrowed request",
              "a checkpoint lies inside a pack",
              "a task finds that it is fenced",
              "a stale task goes on beside a new one",
              "join a trimmed topic");
    }
  }
}

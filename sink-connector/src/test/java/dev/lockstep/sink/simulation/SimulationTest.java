package dev.lockstep.sink.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/**
 * {@code sink-connector/mutations} breaks the product in several ways, and shows that this test
 * then fails.
 */
class SimulationTest {
  private static final int SCHEDULES = Integer.getInteger("simulation.schedules", 300);

  @Test
  void everyScheduleShowsOnlyStatesOfTheSourceAndEndsVerified() throws InterruptedException {
    Tally tally = new Tally();
    for (long seed = 0; seed < SCHEDULES; seed++) {
      try {
        new Simulation(seed, tally).run();
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError("Seed " + seed + ": " + e.getMessage(), e);
      }
    }
    System.out.println(SCHEDULES + " schedules: " + tally.counts());

    assertThat(tally.counts())
        .containsKeys(
            "commit",
            "copy",
            "wipe",
            "checkpoints inside a pack",
            "requests",
            "repairs",
            "fenced tasks",
            "stale source tasks",
            "late joiners",
            "commits while reconciling",
            "narrowed ranges");
  }
}

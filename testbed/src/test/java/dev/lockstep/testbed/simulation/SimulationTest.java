package dev.lockstep.testbed.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class SimulationTest {
  private static final int SCHEDULES = Integer.getInteger("simulation.schedules", 3000);

  @Test
  void everyScheduleEndsEqualWithEachTransactionAppliedOnce() {
    Tally tally = new Tally();
    Map<String, Long> firstSeeds = failures(Flaw.NONE, SCHEDULES, tally);
    System.out.println(SCHEDULES + " schedules: " + tally.counts());

    assertThat(firstSeeds).isEmpty();
    assertThat(tally.counts())
        .containsKeys(
            "transactions",
            "ranges",
            "checksums",
            "rewinds",
            "new streams",
            "stale tasks",
            "sink crashes",
            "late joiners",
            "stops after lost records");
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "NONE")
  void findsASinkThat(Flaw flaw) {
    String symptom =
        switch (flaw) {
          case ACKNOWLEDGES_EARLY -> "Kafka has pruned records that the checkpoint needs";
          case CHECKPOINTS_EARLY -> "a sink stopped although nothing was lost";
          default -> "the target is not as the source was at its checkpoint";
        };
    assertThat(failures(flaw, 200, new Tally()).keySet()).anyMatch(why -> why.startsWith(symptom));
  }

  /** Each kind of failure, with the first seed that shows it. */
  private static Map<String, Long> failures(Flaw flaw, int schedules, Tally tally) {
    Map<String, Long> firstSeeds = new TreeMap<>();
    for (long seed = 0; seed < schedules; seed++) {
      try {
        new Simulation(seed, flaw, tally).run();
      } catch (AssertionError e) {
        firstSeeds.putIfAbsent(e.getMessage().replaceAll("\\d.*", ""), seed);
      }
    }
    return firstSeeds;
  }
}

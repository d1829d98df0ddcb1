package dev.lockstep.testbed.crash;

import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Faults in a seeded order. One in four strikes before the one before it has healed. */
@EnabledIfSystemProperty(named = "soak.faults", matches = "\\d+")
class SoakIT {
  @Test
  void endsEqualAfterAnyFaults() {
    int faults = Integer.getInteger("soak.faults");
    long seed = Long.getLong("soak.seed", 1);
    Map<Fault, Integer> struck = new EnumMap<>(Fault.class);
    Deque<Fault> deck = new ArrayDeque<>();
    try (Rig rig = new Rig(seed, Map.of(), true)) {
      rig.addWorker();
      rig.pipeline.start();
      rig.awaitRecovery();
      for (int i = 1; i <= faults; i++) {
        if (deck.isEmpty()) {
          deck.addAll(Fault.shuffledDeck(rig.random));
        }
        Fault fault = deck.remove();
        System.out.printf("%s fault %d of %d: %s%n", Instant.now(), i, faults, fault);
        fault.strike(rig);
        struck.merge(fault, 1, Integer::sum);
        if (rig.random.nextInt(4) > 0) {
          rig.awaitRecovery();
        }
      }
      System.out.printf("Equal with seed %d after %s: %s%n", seed, rig.finish(), struck);
    }
  }
}

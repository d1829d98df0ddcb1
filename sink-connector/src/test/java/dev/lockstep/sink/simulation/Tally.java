package dev.lockstep.sink.simulation;

import java.util.Map;
import java.util.TreeMap;

/** How often each thing happened, over all schedules. */
record Tally(Map<String, Integer> counts) {
  Tally() {
    this(new TreeMap<>());
  }

  void count(String what) {
    counts.merge(what, 1, Integer::sum);
  }
}

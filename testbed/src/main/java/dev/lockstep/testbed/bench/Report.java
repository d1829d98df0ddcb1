package dev.lockstep.testbed.bench;

import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** Prints each figure as it comes, and at the end how many times as fast as each peer we are. */
final class Report {
  /** For each phase, how long each contender took. */
  private final Map<String, Map<Entry, Double>> times = new LinkedHashMap<>();

  void add(String phase, Entry who, Measurement measurement) {
    note(phase, who, measurement.seconds());
    line(phase, who, measurement);
  }

  void add(String phase, Entry who, Latency latency) {
    note(phase + " p50", who, latency.p50());
    note(phase + " p99", who, latency.p99());
    line(phase, who, latency);
  }

  private void note(String phase, Entry who, double time) {
    times.computeIfAbsent(phase, unused -> new LinkedHashMap<>()).put(who, time);
  }

  static void line(String phase, Object who, Object figure) {
    System.out.printf("%-16s %-17s %s%n", phase, who, figure);
  }

  void printRatios() {
    times.forEach(
        (phase, byEntry) ->
            byEntry.keySet().stream()
                .filter(Entry::isOurs)
                .forEach(ours -> printRatios(phase, ours, byEntry)));
  }

  private static void printRatios(String phase, Entry ours, Map<Entry, Double> times) {
    double ourTime = times.getOrDefault(ours, Double.NaN);
    times.forEach(
        (peer, time) -> {
          if (!peer.isOurs()) {
            line(
                phase,
                ours,
                String.format(Locale.ROOT, "%.2f times as fast as %s", time / ourTime, peer));
          }
        });
  }
}

package dev.lockstep.testbed.bench;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** Prints each figure as it comes, and at the end the ratios between them. */
final class Report {
  private final Set<String> phases = new LinkedHashSet<>();
  private final Map<String, Measurement> measurements = new HashMap<>();
  private final Map<String, Latency> latencies = new HashMap<>();

  void add(String phase, Benchmark.Entry who, Measurement measurement) {
    phases.add(phase);
    measurements.put(phase + " " + who, measurement);
    line(phase, who, measurement);
  }

  void add(String phase, Benchmark.Entry who, Latency latency) {
    latencies.put(phase + " " + who, latency);
    line(phase, who, latency);
  }

  static void line(String phase, Object who, Object figure) {
    System.out.printf("%-16s %-17s %s%n", phase, who, figure);
  }

  void printRatios() {
    System.out.println("\nRatios");
    for (String phase : phases) {
      for (String ours : List.of("lockstep", "lockstep-minimal", "lockstep-avro")) {
        for (String theirs : List.of("debezium", "debezium-avro", "native")) {
          ratio("rate", measurements, Measurement::rate, phase + " " + ours, phase + " " + theirs);
        }
      }
      ratio("rate", measurements, Measurement::rate, phase + " sync", phase + " lockstep");
    }
    for (String ours : List.of("latency lockstep", "latency lockstep-minimal")) {
      ratio("p50", latencies, Latency::p50, "latency debezium", ours);
      ratio("p99", latencies, Latency::p99, "latency debezium", ours);
    }
    ratio("p99", latencies, Latency::p99, "latency in pass lockstep", "latency lockstep");
    ratio("rate", measurements, Measurement::rate, "checksum lockstep", "copy lockstep");
    ratio(
        "bytes",
        measurements,
        Measurement::bytesPerRow,
        "catch-up lockstep-avro",
        "catch-up debezium-avro");
  }

  private static <T> void ratio(
      String what, Map<String, T> figures, Function<T, Double> value, String over, String under) {
    T a = figures.get(over);
    T b = figures.get(under);
    if (a != null && b != null) {
      System.out.printf(
          Locale.ROOT, "%7.2f  %-5s %s / %s%n", value.apply(a) / value.apply(b), what, over, under);
    }
  }
}

package dev.lockstep.admin.sync;

import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** The names that {@code sync} gives its connectors. */
final class ConnectorNames {
  static final String SOURCE = "source";

  private static final Pattern ANY_SOURCE = Pattern.compile("source(-\\d+)?");
  private static final Pattern ANY_SINK = Pattern.compile("target-\\d+");
  private static final Pattern WAY_BACK = Pattern.compile("(target-\\d+)-reverse(-\\d+)?");

  private ConnectorNames() {}

  static boolean isSource(String name) {
    return ANY_SOURCE.matcher(name).matches();
  }

  static boolean isSink(String name) {
    return ANY_SINK.matcher(name).matches();
  }

  /** Whether a cut-over of this sink, or a later one back, has given a sink that name. */
  static boolean isWayBack(String name, String sink) {
    return WAY_BACK.matcher(name).matches() && name.startsWith(sink + "-");
  }

  static String sink(int number) {
    return "target-" + number;
  }

  static String freeSource(Predicate<String> taken) {
    return taken.test(SOURCE) ? free(SOURCE + "-", 2, taken) : SOURCE;
  }

  static String freeSink(Predicate<String> taken) {
    return free("target-", 1, taken);
  }

  private static String free(String prefix, int first, Predicate<String> taken) {
    return IntStream.iterate(first, number -> number + 1)
        .mapToObj(number -> prefix + number)
        .filter(taken.negate())
        .findFirst()
        .orElseThrow();
  }
}

package dev.lockstep.admin.sync;

import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** The names that {@code sync} gives its connectors, and those that a move makes of them. */
final class ConnectorNames {
  static final String SOURCE = "source";

  private static final String REVERSE = "-reverse";
  private static final String SINKS = "target-\\d+(-reverse)?(-\\d+)?";
  private static final Pattern ANY_SINK = Pattern.compile(SINKS);
  private static final Pattern ANY_SOURCE =
      Pattern.compile("(" + SINKS + "-)?source(-reverse)?(-\\d+)?");

  private ConnectorNames() {}

  static boolean isSource(String name) {
    return ANY_SOURCE.matcher(name).matches();
  }

  static boolean isSink(String name) {
    return ANY_SINK.matcher(name).matches();
  }

  static boolean isWayBack(String name) {
    return name.contains(REVERSE);
  }

  /** The sink that feeds the old primary once this one's target has become the primary. */
  static String opposite(String sink) {
    return isWayBack(sink) ? sink.substring(0, sink.indexOf(REVERSE)) : sink + REVERSE;
  }

  static String reverseSource(String sink) {
    return opposite(sink) + "-" + SOURCE;
  }

  static String reverseTopic(String topic) {
    return topic + ".reverse";
  }

  static String sink(int number) {
    return "target-" + number;
  }

  static String freeSource(Predicate<String> taken) {
    return taken.test(SOURCE) ? free(SOURCE + "-", 2, taken) : SOURCE;
  }

  /** A move back needs the plain name of each way back. */
  static String freeSink(Predicate<String> taken) {
    return free("target-", 1, name -> taken.test(name) || taken.test(opposite(name)));
  }

  private static String free(String prefix, int first, Predicate<String> taken) {
    return IntStream.iterate(first, number -> number + 1)
        .mapToObj(number -> prefix + number)
        .filter(taken.negate())
        .findFirst()
        .orElseThrow();
  }
}

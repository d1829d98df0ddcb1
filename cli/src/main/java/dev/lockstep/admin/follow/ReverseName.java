package dev.lockstep.admin.follow;

import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The names after a move. Each move adds the suffix or takes it away, so none piles up. */
final class ReverseName {
  private static final Pattern SUFFIX = Pattern.compile("[-.]reverse(-\\d+)?$");
  private static final Pattern SOURCE_SUFFIX = Pattern.compile("-reverse(-\\d+)?(-source)?$");

  private ReverseName() {}

  /** Whether a name is in use. */
  interface Taken {
    boolean test(String name) throws InterruptedException;
  }

  static String ofSink(String moved, Taken taken) throws InterruptedException {
    return toggled(moved, "-reverse", taken);
  }

  static String ofTopic(String topic, Taken taken) throws InterruptedException {
    return toggled(topic, ".reverse", taken);
  }

  /**
   * @param former the source that the old one took over from, if any
   * @param sink the way back of its first moved sink, if any
   */
  static String ofSource(String old, @Nullable String former, @Nullable String sink, Taken taken)
      throws InterruptedException {
    if (former != null && SOURCE_SUFFIX.matcher(old).find() && !taken.test(former)) {
      return former;
    } else if (sink != null && !taken.test(sink + "-source")) {
      return sink + "-source";
    }
    return numbered(SOURCE_SUFFIX.matcher(old).replaceFirst("") + "-reverse", taken);
  }

  private static String toggled(String name, String suffix, Taken taken)
      throws InterruptedException {
    String plain = SUFFIX.matcher(name).replaceFirst("");
    return plain.equals(name) || plain.isEmpty() || taken.test(plain)
        ? numbered(plain + suffix, taken)
        : plain;
  }

  private static String numbered(String first, Taken taken) throws InterruptedException {
    String name = first;
    for (int number = 2; taken.test(name); number++) {
      name = first + "-" + number;
    }
    return name;
  }
}

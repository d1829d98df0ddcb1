package dev.lockstep.admin.follow;

import java.util.Objects;
import java.util.regex.Matcher;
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
    Matcher suffix = SOURCE_SUFFIX.matcher(old);
    String ending = suffix.find() ? Objects.toString(suffix.group(2), "") : "";
    return numbered(suffix.replaceFirst("") + "-reverse", name -> taken.test(name + ending))
        + ending;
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

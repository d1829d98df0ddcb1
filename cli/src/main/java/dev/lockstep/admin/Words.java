package dev.lockstep.admin;

import dev.lockstep.common.stream.Wait;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;

/** How messages word counts, durations and waits. */
public final class Words {
  private Words() {}

  public static String of(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }

  public static String waiting(Wait wait, Instant now) {
    return "waiting for %s, since %s (%s)"
        .formatted(wait.what(), wait.since(), brief(Duration.between(wait.since(), now).abs()));
  }

  public static String count(long number, String noun) {
    return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
  }

  public static String brief(Duration time) {
    if (time.toSeconds() < 10) {
      return String.format(Locale.ROOT, "%.1fs", time.toMillis() / 1000.0);
    } else if (time.toMinutes() == 0) {
      return time.toSeconds() + "s";
    } else if (time.toHours() == 0) {
      return time.toMinutes() + "m" + time.toSecondsPart() + "s";
    }
    return time.toDays() == 0
        ? time.toHours() + "h" + time.toMinutesPart() + "m"
        : time.toDays() + "d" + time.toHoursPart() + "h";
  }
}

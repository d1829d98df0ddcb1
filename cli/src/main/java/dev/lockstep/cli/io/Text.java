package dev.lockstep.cli.io;

import dev.lockstep.common.state.Wait;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.regex.Pattern;

/** Formats text for a terminal, including untrusted text such as names and row values. */
public final class Text {
  private static final Pattern BREAK = Pattern.compile("\\s*\\R\\s*|\\t");
  private static final Pattern CONTROL = Pattern.compile("\\p{Cc}");

  private Text() {}

  /** The text on one line, without control characters. */
  public static String line(String text) {
    return CONTROL.matcher(BREAK.matcher(text).replaceAll(" ")).replaceAll("?");
  }

  public static String waiting(Wait wait, Instant now) {
    return "waiting for %s, since %s (%s)"
        .formatted(
            wait.what(), wait.since(), Times.brief(Duration.between(wait.since(), now).abs()));
  }

  public static String count(long number, String noun) {
    return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
  }
}

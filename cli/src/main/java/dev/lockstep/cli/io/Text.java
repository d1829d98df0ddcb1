package dev.lockstep.cli.io;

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
}

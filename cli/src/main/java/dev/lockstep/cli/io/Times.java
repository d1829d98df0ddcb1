package dev.lockstep.cli.io;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import picocli.CommandLine.TypeConversionException;

/** Times and durations as people type and read them. */
public final class Times {
  private static final Pattern PART = Pattern.compile("(\\d{1,6}) ?(ms|s|m|h|d) ?");
  private static final Pattern PARTS = Pattern.compile("(?:" + PART + ")+");
  private static final Map<String, ChronoUnit> UNITS =
      Map.of(
          "ms", ChronoUnit.MILLIS,
          "s", ChronoUnit.SECONDS,
          "m", ChronoUnit.MINUTES,
          "h", ChronoUnit.HOURS,
          "d", ChronoUnit.DAYS);

  private Times() {}

  /** A bare number is seconds. */
  public static Duration duration(String typed) {
    String text = typed.strip().toLowerCase(Locale.ROOT).replaceFirst("^\\d+$", "$0s");
    if (!PARTS.matcher(text).matches()) {
      throw new TypeConversionException("'" + typed + "' is no duration such as 90s, 5m or 1h30m");
    }
    return PART.matcher(text)
        .results()
        .map(p -> Duration.of(Long.parseLong(p.group(1)), requireNonNull(UNITS.get(p.group(2)))))
        .reduce(Duration.ZERO, Duration::plus);
  }

  /** A time with its offset from UTC, or a duration before {@code now}. */
  public static Instant instant(String typed, Instant now) {
    if (PARTS.matcher(typed.strip().toLowerCase(Locale.ROOT)).matches()) {
      return now.minus(duration(typed));
    }
    try {
      return OffsetDateTime.parse(typed.strip().replaceFirst(" ", "T").replace(" ", ""))
          .toInstant();
    } catch (DateTimeParseException e) {
      throw new TypeConversionException(
          "'%s' is neither a time with its zone, such as 2030-01-31T09:30:00Z, nor an age such as 10m"
              .formatted(typed));
    }
  }
}

package dev.lockstep.source.server;

import dev.lockstep.common.mysql.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.time.ZoneId;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Turns a session's time zone into an offset, which means the same on every server. The server
 * names its SYSTEM zone only by an ambiguous abbreviation, so that zone is measured instead.
 */
final class Zones {
  private static final long DAY = 86_400;
  private static final long SAMPLE_STEP = 14 * DAY;
  private static final long LAST_TIMESTAMP = Integer.MAX_VALUE;
  private static final String MEASURE =
      """
      SELECT TIMESTAMPDIFF(SECOND, utc, CONVERT_TZ(utc, '+00:00', 'SYSTEM'))
      FROM (SELECT n, TIMESTAMP'1970-01-01 00:00:00' + INTERVAL s SECOND AS utc
            FROM JSON_TABLE(?, '$[*]' COLUMNS (n FOR ORDINALITY, s BIGINT PATH '$')) j) instants
      ORDER BY n\
      """;

  record Offset(@Nullable String text, boolean fixed) {}

  /** The SYSTEM zone's offset in seconds, by the instant from which it holds. */
  private final NavigableMap<Long, Integer> system;

  Zones(NavigableMap<Long, Integer> system) {
    this.system = system;
  }

  static Zones read(Connection source) throws SQLException {
    long[] samples =
        LongStream.iterate(DAY, s -> s < LAST_TIMESTAMP, s -> s + SAMPLE_STEP).toArray();
    int[] offsets = measure(source, samples);
    int[] changes =
        IntStream.range(1, samples.length).filter(i -> offsets[i] != offsets[i - 1]).toArray();
    // Bisects all changes at once, until each has its first second.
    long[] before = Arrays.stream(changes).mapToLong(i -> samples[i - 1]).toArray();
    long[] after = Arrays.stream(changes).mapToLong(i -> samples[i]).toArray();
    for (long gap = SAMPLE_STEP; gap > 1 && changes.length > 0; gap = (gap + 1) / 2) {
      long[] middle = new long[changes.length];
      Arrays.setAll(middle, i -> (before[i] + after[i]) / 2);
      int[] measured = measure(source, middle);
      for (int i = 0; i < changes.length; i++) {
        long[] side = measured[i] == offsets[changes[i] - 1] ? before : after;
        side[i] = middle[i];
      }
    }
    NavigableMap<Long, Integer> system = new TreeMap<>(Map.of(0L, offsets[0]));
    for (int i = 0; i < changes.length; i++) {
      system.put(after[i], offsets[changes[i]]);
    }
    return new Zones(system);
  }

  private static int[] measure(Connection source, long[] instants) throws SQLException {
    return Queries.list(source, MEASURE, row -> row.getInt(1), Arrays.toString(instants)).stream()
        .mapToInt(Integer::intValue)
        .toArray();
  }

  /** {@code zone} is null for a statement that used no time zone. */
  Offset offset(@Nullable String zone, long seconds) {
    if (zone == null) {
      return new Offset("+00:00", true);
    }
    if (zone.startsWith("+") || zone.startsWith("-")) {
      return new Offset(zone, true);
    }
    if (zone.equalsIgnoreCase("SYSTEM")) {
      Map.Entry<Long, Integer> current = system.floorEntry(seconds);
      return current == null
          ? new Offset(null, false)
          : new Offset(text(current.getValue()), system.size() == 1);
    }
    String name = zone.replaceFirst("(?i)^posix/", "");
    return ZoneId.getAvailableZoneIds().stream()
        .filter(name::equalsIgnoreCase)
        .findAny()
        .map(id -> named(ZoneId.of(id).getRules(), seconds))
        .orElse(new Offset(null, false));
  }

  private static Offset named(ZoneRules rules, long seconds) {
    ZoneOffsetTransition change = rules.nextTransition(Instant.EPOCH);
    return new Offset(
        text(rules.getOffset(Instant.ofEpochSecond(seconds)).getTotalSeconds()), change == null);
  }

  private static String text(int seconds) {
    int minutes = Math.abs(seconds) / 60;
    return String.format(
        Locale.ROOT, "%s%02d:%02d", seconds < 0 ? "-" : "+", minutes / 60, minutes % 60);
  }
}

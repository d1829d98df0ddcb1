package dev.lockstep.common.position;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A set of GTIDs, tagged ones too. It prints as MySQL prints it, without the line breaks. */
public final class GtidSet implements Position {
  public static final GtidSet EMPTY = new GtidSet(new Entry[0]);

  private static final Pattern UUID = Pattern.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}");
  private static final Pattern TAG = Pattern.compile("[a-z_][a-z0-9_]{0,31}");

  private static volatile @Nullable Origin lastParsed;

  /** Who numbered a transaction: a server's UUID and a tag, which is empty for most. */
  public record Origin(String uuid, String tag) implements Comparable<Origin> {
    public Origin {
      if (!UUID.matcher(uuid).matches() || !(tag.isEmpty() || TAG.matcher(tag).matches())) {
        throw new IllegalArgumentException("Not a lower-case UUID and tag: " + uuid + ':' + tag);
      }
    }

    @Override
    public int compareTo(Origin other) {
      int order = uuid.compareTo(other.uuid);
      return order != 0 ? order : tag.compareTo(other.tag);
    }
  }

  private record Entry(Origin origin, Intervals numbers) {}

  /** Sorted by origin; none is empty. */
  private final Entry[] entries;

  private @Nullable String text;

  private GtidSet(Entry[] entries) {
    this.entries = entries;
  }

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public static GtidSet parse(String text) {
    GtidSet set = EMPTY;
    if (text.isEmpty()) {
      return set;
    }
    try {
      for (String server : text.toLowerCase(Locale.ROOT).split(",", -1)) {
        String[] parts = server.strip().split(":", -1);
        Origin origin = untagged(parts[0]);
        boolean numbered = false;
        for (int i = 1; i < parts.length; i++) {
          String part = parts[i];
          if (!part.isEmpty() && part.charAt(0) <= '9') {
            int dash = part.indexOf('-');
            long first = number(dash < 0 ? part : part.substring(0, dash));
            long last = dash < 0 ? first : number(part.substring(dash + 1));
            set = set.with(origin, Intervals.of(first, last));
            numbered = true;
          } else if (!part.isEmpty() && (numbered || i == 1)) {
            origin = new Origin(parts[0], part);
            numbered = false;
          } else {
            throw new IllegalArgumentException("A number is missing");
          }
        }
        if (!numbered) {
          throw new IllegalArgumentException("A number is missing");
        }
      }
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "'" + text + "' is not a GTID set such as 3e11fa47-71ca-11e1-9e33-c80aa9429562:1-5", e);
    }
    return set;
  }

  /** A stream names the same server again and again, and checking a UUID is slow. */
  private static Origin untagged(String uuid) {
    Origin origin = lastParsed;
    if (origin == null || !origin.uuid.equals(uuid)) {
      origin = new Origin(uuid, "");
      lastParsed = origin;
    }
    return origin;
  }

  private static long number(String digits) {
    for (int i = 0; i < digits.length(); i++) {
      if (digits.charAt(i) < '0' || digits.charAt(i) > '9') {
        throw new IllegalArgumentException("Not a number: " + digits);
      }
    }
    return Long.parseLong(digits);
  }

  public boolean isEmpty() {
    return entries.length == 0;
  }

  public List<Origin> origins() {
    return Arrays.stream(entries).map(Entry::origin).toList();
  }

  /** An origin's numbers as rising pairs of a start and an exclusive end. */
  public long[] intervals(Origin origin) {
    return numbers(origin).edges();
  }

  /** This set and one more GTID. */
  public GtidSet with(Origin origin, long number) {
    return with(origin, Intervals.of(number, number));
  }

  private GtidSet with(Origin origin, Intervals numbers) {
    int at = 0;
    while (at < entries.length && entries[at].origin.compareTo(origin) < 0) {
      at++;
    }
    Entry[] result;
    if (at < entries.length && entries[at].origin.equals(origin)) {
      result = entries.clone();
      result[at] = new Entry(origin, entries[at].numbers.union(numbers));
    } else {
      result = Arrays.copyOf(entries, entries.length + 1);
      System.arraycopy(entries, at, result, at + 1, entries.length - at);
      result[at] = new Entry(origin, numbers);
    }
    return new GtidSet(result);
  }

  private Intervals numbers(Origin origin) {
    for (Entry entry : entries) {
      if (entry.origin.equals(origin)) {
        return entry.numbers;
      }
    }
    return Intervals.NONE;
  }

  public GtidSet minus(GtidSet other) {
    List<Entry> result = new ArrayList<>();
    for (Entry entry : entries) {
      Intervals left = entry.numbers.minus(other.numbers(entry.origin));
      if (!left.isEmpty()) {
        result.add(new Entry(entry.origin, left));
      }
    }
    return new GtidSet(result.toArray(Entry[]::new));
  }

  @Override
  public boolean contains(Position other) {
    if (!(other instanceof GtidSet that)) {
      return false;
    }
    for (Entry entry : that.entries) {
      if (!numbers(entry.origin).contains(entry.numbers)) {
        return false;
      }
    }
    return true;
  }

  @Override
  public GtidSet union(Position other) {
    if (!(other instanceof GtidSet that)) {
      throw new IllegalArgumentException("Cannot join the GTID set " + this + " with " + other);
    }
    GtidSet result = this;
    for (Entry entry : that.entries) {
      result = result.with(entry.origin, entry.numbers);
    }
    return result;
  }

  @Override
  public long lastNumber() {
    return isEmpty() ? 0 : entries[entries.length - 1].numbers.last();
  }

  @Override
  public @Nullable GtidSet idNumbered(long number) {
    return isEmpty() || number < 1 || number == Long.MAX_VALUE
        ? null
        : EMPTY.with(entries[entries.length - 1].origin, number);
  }

  @Override
  public int mostTextBytes() {
    int bytes = 0;
    for (Entry entry : entries) {
      bytes +=
          entry.origin.uuid.length()
              + entry.origin.tag.length()
              + 2
              + entry.numbers.mostTextBytes();
    }
    return bytes;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof GtidSet that && Arrays.equals(entries, that.entries);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(entries);
  }

  @JsonValue
  @Override
  public String toString() {
    // Threads that race here each build the same immutable string.
    String result = text;
    if (result == null) {
      result = print();
      text = result;
    }
    return result;
  }

  private String print() {
    StringBuilder result = new StringBuilder(56 * entries.length);
    String uuid = "";
    for (Entry entry : entries) {
      if (!entry.origin.uuid.equals(uuid)) {
        result.append(uuid.isEmpty() ? "" : ",").append(entry.origin.uuid);
        uuid = entry.origin.uuid;
      }
      if (!entry.origin.tag.isEmpty()) {
        result.append(':').append(entry.origin.tag);
      }
      entry.numbers.appendTo(result);
    }
    return result.toString();
  }
}

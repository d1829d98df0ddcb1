package dev.lockstep.common.position;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import org.jspecify.annotations.Nullable;

/** A byte offset in a binlog file. It means something on one server only. */
public record FilePosition(String file, long offset) implements Position, Comparable<FilePosition> {
  /** Where a file's first event starts, after the magic number. */
  public static final long FIRST_EVENT = 4;

  public FilePosition {
    int dot = file.lastIndexOf('.');
    if (dot < 1 || !isNumber(file, dot + 1) || offset < 0) {
      throw malformed(file + ':' + offset);
    }
  }

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public static FilePosition parse(String text) {
    int colon = text.lastIndexOf(':');
    if (colon < 0 || !isNumber(text, colon + 1)) {
      throw malformed(text);
    }
    return new FilePosition(text.substring(0, colon), Long.parseLong(text.substring(colon + 1)));
  }

  /** The file's sequence number, which outgrows its six digits after 999999. */
  public long fileNumber() {
    return Long.parseLong(file, file.lastIndexOf('.') + 1, file.length(), 10);
  }

  /** The file's name without its number. */
  public String baseName() {
    return file.substring(0, file.lastIndexOf('.'));
  }

  @Override
  public int compareTo(FilePosition other) {
    if (file.equals(other.file)) {
      return Long.compare(offset, other.offset);
    }
    int order = Long.compare(fileNumber(), other.fileNumber());
    return order != 0 ? order : file.compareTo(other.file);
  }

  @Override
  public boolean contains(Position other) {
    return other instanceof FilePosition that && compareTo(that) >= 0;
  }

  @Override
  public FilePosition union(Position other) {
    if (other instanceof FilePosition that) {
      return compareTo(that) >= 0 ? this : that;
    }
    throw new IllegalArgumentException("Cannot join " + this + " with the GTID set " + other);
  }

  @Override
  public long lastNumber() {
    return offset;
  }

  @Override
  public @Nullable FilePosition idNumbered(long number) {
    return number < 0 ? null : new FilePosition(file, number);
  }

  @Override
  public int mostTextBytes() {
    return 3 * file.length() + Intervals.MOST_NUMBER_BYTES;
  }

  @JsonValue
  @Override
  public String toString() {
    return file + ':' + offset;
  }

  private static boolean isNumber(String text, int from) {
    for (int i = from; i < text.length(); i++) {
      if (text.charAt(i) < '0' || text.charAt(i) > '9') {
        return false;
      }
    }
    return from < text.length() && text.length() - from <= 18;
  }

  private static IllegalArgumentException malformed(String text) {
    return new IllegalArgumentException(
        "'" + text + "' is not a binlog position such as binlog.000042:157");
  }
}

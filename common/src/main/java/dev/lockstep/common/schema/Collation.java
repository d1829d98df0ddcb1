package dev.lockstep.common.schema;

import java.util.Locale;

/** A collation, under the name that current servers give it. */
public record Collation(String name) {
  static final Collation BINARY = new Collation("binary");

  public Collation {
    name = modern(name.toLowerCase(Locale.ROOT));
  }

  /** Servers before 8.0.30 call utf8mb3 and its collations utf8. */
  public static String modern(String name) {
    return name.equals("utf8") || name.startsWith("utf8_") ? "utf8mb3" + name.substring(4) : name;
  }

  public String charset() {
    int end = name.indexOf('_');
    return end < 0 ? name : name.substring(0, end);
  }

  @Override
  public String toString() {
    return name;
  }
}

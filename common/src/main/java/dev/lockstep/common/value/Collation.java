package dev.lockstep.common.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.common.Refusal;
import java.util.Arrays;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A collation, and with it a character set, under the name that every server version accepts. */
public final class Collation {
  public static final Collation BINARY = new Collation("binary");
  private static final char REPLACEMENT = 0xfffd;

  private final String name;
  private final String charset;
  private final Encoding encoding;
  private final int bytesPerCharacter;

  private Collation(String name) {
    this.name = name;
    this.charset = name.split("_", -1)[0];
    this.encoding =
        switch (charset) {
          case "utf8mb3", "utf8mb4" -> Encoding.UTF8;
          case "latin1" -> Encoding.LATIN1;
          case "ascii" -> Encoding.ASCII;
          default -> Encoding.BYTES;
        };
    this.bytesPerCharacter =
        switch (charset) {
          case "big5", "cp932", "euckr", "gb2312", "gbk", "sjis", "ucs2" -> 2;
          case "eucjpms", "ujis", "utf8mb3" -> 3;
          case "gb18030", "utf16", "utf16le", "utf32", "utf8mb4" -> 4;
          default -> 1;
        };
  }

  /** A null name gives the binary collation. */
  public static Collation named(@Nullable String spelled) {
    if (spelled == null) {
      return BINARY;
    }
    String name = modern(spelled.toLowerCase(Locale.ROOT));
    // The name goes into statements unquoted, so only a plain identifier is accepted.
    if (name.isEmpty()
        || !name.chars()
            .allMatch(c -> c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z'))) {
      throw new Refusal(
          "'" + name + "' is not the name of a collation. Exclude the table that uses it.");
    }
    return new Collation(name);
  }

  /** Servers before 8.0.30 call utf8mb3 and its collations utf8. */
  public static String modern(String name) {
    return name.equals("utf8") || name.startsWith("utf8_") ? "utf8mb3" + name.substring(4) : name;
  }

  /** The most bytes that one character takes. */
  public int bytesPerCharacter() {
    return bytesPerCharacter;
  }

  /**
   * Decodes the bytes for a person to read. Characters may be lost, so never replicate the result.
   */
  public String display(byte[] bytes) {
    if (encoding == Encoding.LATIN1) {
      return (String) encoding.decode(bytes, 0, bytes.length);
    }
    return new String(bytes, encoding == Encoding.BYTES ? JavaCharsets.of(charset) : UTF_8);
  }

  /** Decodes the bytes, or returns null if Java cannot decode one of their characters. */
  public @Nullable String decode(byte[] bytes) {
    String text = display(bytes);
    return text.indexOf(REPLACEMENT) < 0
            || Arrays.equals(bytes, text.getBytes(JavaCharsets.of(charset)))
        ? text
        : null;
  }

  /**
   * Whether ORDER BY is known to give the same order as comparisons and indexes do. In some older
   * collations, such as latin7's, sorting and comparing pad a short value differently.
   */
  public boolean sortsAsItCompares() {
    return encoding != Encoding.BYTES || isBinary();
  }

  public String charset() {
    return charset;
  }

  Encoding encoding() {
    return encoding;
  }

  boolean isBinary() {
    return name.equals("binary");
  }

  /** The text that this collation adds to a column type's signature and description. */
  String suffix() {
    return isBinary() ? "" : " collate " + name;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Collation collation && name.equals(collation.name);
  }

  @Override
  public int hashCode() {
    return name.hashCode();
  }

  @Override
  public String toString() {
    return name;
  }
}

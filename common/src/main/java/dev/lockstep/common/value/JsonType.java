package dev.lockstep.common.value;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** JSON, carried as the text that MySQL prints and the types that this text hides. */
public record JsonType() implements ColumnType {
  /** A number, or the text up to the next one. */
  private static final Pattern PIECE =
      Pattern.compile("(-?\\d++(?:\\.\\d++)?(?:e[-+]?\\d++)?)|[^-\\d]++|-");

  /** A carried value as MySQL prints it. */
  public static String text(Object value) {
    return JsonDocument.of(value).text();
  }

  /**
   * False only if MySQL is sure to find two carried values unequal. It compares numbers by their
   * values, and does not tell a DATETIME from a TIMESTAMP.
   */
  public static boolean mayCompareEqual(Object one, Object other) {
    Matcher a = PIECE.matcher(text(one));
    Matcher b = PIECE.matcher(text(other));
    while (a.find() && b.find()) {
      boolean numbers = a.group(1) != null && b.group(1) != null;
      if (numbers
          ? Double.parseDouble(a.group()) != Double.parseDouble(b.group())
          : !a.group().equals(b.group())) {
        return false;
      }
    }
    return true;
  }

  @Override
  public WireType wireType() {
    return WireType.STRING;
  }

  @Override
  public String signature() {
    return "json";
  }

  @Override
  public Object decode(ByteReader in) {
    return BinaryJson.read(in.slice(in.unsigned(4))).carried();
  }

  /**
   * The expression for the second cell that a document is read from. One cell cannot hold both the
   * text and the types, since CONCAT gives NULL past {@code max_allowed_packet}.
   */
  public String selectTypes(String column) {
    return JsonTypeList.sql(column);
  }

  /**
   * Converts a document for which {@link #selectTypes} gave NULL, so that its text shows all its
   * types.
   */
  @Override
  public Object read(byte[] cell) {
    return read(cell, null);
  }

  /** Converts the cells of {@link #select} and {@link #selectTypes}. */
  public Object read(byte[] cell, byte @Nullable [] types) {
    String text = Encoding.utf8(cell, 0, cell.length);
    return types == null
        ? text
        : JsonTypeList.document(text, new String(types, ISO_8859_1)).carried();
  }

  @Override
  public void write(SqlText out, Object value) {
    new JsonLiteral(JsonDocument.of(value)).write(out);
  }

  @Override
  public Effort effort(Object value) {
    JsonDocument document = JsonDocument.of(value);
    return document.marks().isEmpty() ? Effort.LITERAL : new JsonLiteral(document).effort();
  }

  @Override
  public void matchExactly(SqlText out, String column, Object value) {
    JsonDocument document = JsonDocument.of(value);
    ByteStrings.matchDigest(out, column, document.text().getBytes(UTF_8));
    String types = JsonTypeList.of(document);
    ByteStrings.matchDigest(
        out.append(" AND "), "IFNULL(" + selectTypes(column) + ",'')", types.getBytes(UTF_8));
  }

  /**
   * Hashes the text and the types. The argument for the types is NULL if parsing the text would
   * give the same types.
   */
  @Override
  public String hash(String column) {
    return hashOfText(column) + ",CONCAT('T',SHA2(" + selectTypes(column) + ",256))";
  }

  /** As {@link #hash}, but blind to the types inside the document, and cheaper. */
  public String hashOfText(String column) {
    return "SHA2(" + column + ",256)";
  }
}

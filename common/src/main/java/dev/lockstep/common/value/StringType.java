package dev.lockstep.common.value;

import java.util.Arrays;
import java.util.List;

/**
 * CHAR, VARCHAR and TEXT, and with the binary collation BINARY, VARBINARY and BLOB.
 *
 * @param size the length in characters; for a BLOB or TEXT, the bytes that hold a value's length
 */
public record StringType(Kind kind, int size, Collation collation) implements ColumnType {
  private static final List<String> BLOB_SIZES = List.of("tiny", "", "medium", "long");
  private static final int LONGEST_INDEXED = 3072;

  /** How the values are stored. */
  public enum Kind {
    FIXED,
    VARYING,
    BLOB
  }

  @Override
  public WireType wireType() {
    return collation.encoding() == Encoding.BYTES ? WireType.BYTES : WireType.STRING;
  }

  @Override
  public String signature() {
    boolean binary = collation.isBinary();
    String name =
        switch (kind) {
          case FIXED -> (binary ? "binary(" : "char(") + size + ")";
          case VARYING -> (binary ? "varbinary(" : "varchar(") + size + ")";
          case BLOB -> BLOB_SIZES.get(size - 1) + (binary ? "blob" : "text");
        };
    return name + collation.suffix();
  }

  /**
   * The binlog drops a value's padding. A SELECT drops it for CHAR but keeps it for BINARY, so only
   * a BINARY value is padded again here.
   */
  @Override
  public Object decode(ByteReader in) {
    int width = kind == Kind.BLOB ? size : size * collation.bytesPerCharacter() > 255 ? 2 : 1;
    long length = in.unsigned(width);
    if (kind == Kind.FIXED && length < size && collation.isBinary()) {
      return Arrays.copyOf(in.bytes(length), size);
    }
    return collation.encoding().decode(in.array(), in.take(length), (int) length);
  }

  /** A CHAR value as InnoDB stores it, with spaces up to one byte for each character. */
  public Object padded(Object value) {
    return value instanceof String text
        ? text + " ".repeat(Math.max(0, size - collation.encoding().encode(text).length))
        : value;
  }

  @Override
  public Object read(byte[] cell) {
    return wireType() == WireType.BYTES ? cell : collation.encoding().decode(cell, 0, cell.length);
  }

  @Override
  public void write(SqlText out, Object value) {
    if (isQuotable(value)) {
      out.string((String) value);
    } else {
      out.bytes(collation.encoding().encode(value));
    }
  }

  /**
   * Whether the value can be written as a utf8mb4 string literal, which the server then converts to
   * exactly the column's bytes.
   */
  private boolean isQuotable(Object value) {
    return value instanceof String text
        && text.length() <= SqlText.LARGE
        && (collation.encoding() != Encoding.ASCII || isAscii(text));
  }

  private static boolean isAscii(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (text.charAt(i) > 127) {
        return false;
      }
    }
    return true;
  }

  @Override
  public void operand(SqlText out, Object value) {
    if (isQuotable(value)) {
      write(out, value);
    } else {
      sortable(out, value);
    }
  }

  @Override
  public void sortable(SqlText out, Object value) {
    byte[] bytes = collation.encoding().encode(value);
    if (collation.isBinary()) {
      out.bytes(bytes);
    } else if (collation.encoding() != Encoding.UTF8
        && collation.encoding() != Encoding.LATIN1
        && bytes.length <= SqlText.LARGE) {
      // CONVERT would raise a warning for a byte that the character set does not assign, or for a
      // deprecated character set.
      out.unchecked(bytes, collation);
    } else {
      out.append("CONVERT(").bytes(bytes);
      out.append(" USING " + collation.charset() + ") COLLATE " + collation);
    }
  }

  /** Compares the bytes, and also compares by the collation so that MySQL can use an index. */
  @Override
  public void matchExactly(SqlText out, String column, Object value) {
    byte[] bytes = collation.encoding().encode(value);
    if (bytes.length <= LONGEST_INDEXED) {
      operand(out.append(column).append("="), value);
      out.append(" AND ");
    }
    ByteStrings.match(out, column, bytes);
  }

  @Override
  public String hash(String column) {
    return kind == Kind.BLOB ? ByteStrings.hashLong(column) : ByteStrings.hashShort(column);
  }
}

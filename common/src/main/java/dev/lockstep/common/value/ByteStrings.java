package dev.lockstep.common.value;

/**
 * SQL expressions that treat a column as its stored bytes. A long value is never cast or
 * concatenated, because both give NULL for a result above {@code max_allowed_packet}.
 */
final class ByteStrings {
  private static final int SHORT = 255;

  private ByteStrings() {}

  static String hashShort(String column) {
    return "LENGTH(" + column + "),CAST(" + column + " AS BINARY)";
  }

  static String hashLong(String column) {
    return "LENGTH(%1$s),IF(LENGTH(%1$s)>%2$s,SHA2(%1$s,256),CAST(%1$s AS BINARY))"
        .formatted(column, SHORT);
  }

  static void match(SqlText out, String column, byte[] value) {
    if (value.length <= SHORT) {
      out.append("LEFT(" + column + "," + (SHORT + 1) + ")=CAST(")
          .bytes(value)
          .append(" AS BINARY)");
    } else {
      matchDigest(
          out.append("LENGTH(" + column + ")=").append(value.length).append(" AND "),
          column,
          value);
    }
  }

  static void matchDigest(SqlText out, String column, byte[] value) {
    out.append("SHA2(" + column + ",256)=").string(Sha256.hex(value));
  }
}

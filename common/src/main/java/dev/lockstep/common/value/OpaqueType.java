package dev.lockstep.common.value;

import java.util.Locale;

/** The spatial types and VECTOR, carried as the bytes that MySQL stores and accepts back. */
public enum OpaqueType implements ColumnType {
  GEOMETRY,
  VECTOR;

  @Override
  public WireType wireType() {
    return WireType.BYTES;
  }

  @Override
  public String signature() {
    return name().toLowerCase(Locale.ROOT);
  }

  @Override
  public Object decode(ByteReader in) {
    return in.bytes(in.unsigned(4));
  }

  @Override
  public Object read(byte[] cell) {
    return cell;
  }

  @Override
  public void write(SqlText out, Object value) {
    out.bytes((byte[]) value);
  }

  @Override
  public void matchExactly(SqlText out, String column, Object value) {
    ByteStrings.matchDigest(out, asBytes(column), (byte[]) value);
  }

  @Override
  public String hash(String column) {
    return "SHA2(" + asBytes(column) + ",256)";
  }

  /** Converts a VECTOR to bytes first, because few SQL functions accept the type itself. */
  private String asBytes(String column) {
    return this == VECTOR ? "CAST(" + column + " AS BINARY)" : column;
  }
}

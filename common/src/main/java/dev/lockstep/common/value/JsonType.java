package dev.lockstep.common.value;

import static java.nio.charset.StandardCharsets.UTF_8;

/** JSON, carried as the text that MySQL prints. */
public record JsonType() implements ColumnType {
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
    return BinaryJson.print(in.slice(in.unsigned(4)));
  }

  @Override
  public Object read(byte[] cell) {
    return Encoding.utf8(cell, 0, cell.length);
  }

  @Override
  public void write(SqlText out, Object value) {
    JsonLiteral.write(out, (String) value);
  }

  @Override
  public void matchExactly(SqlText out, String column, Object value) {
    ByteStrings.matchDigest(out, column, ((String) value).getBytes(UTF_8));
  }

  @Override
  public String hash(String column) {
    return "SHA2(" + column + ",256)";
  }
}

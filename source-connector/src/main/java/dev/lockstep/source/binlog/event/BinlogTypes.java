package dev.lockstep.source.binlog.event;

import dev.lockstep.common.TableRefusal;
import dev.lockstep.common.value.BitType;
import dev.lockstep.common.value.ByteReader;
import dev.lockstep.common.value.Collation;
import dev.lockstep.common.value.ColumnType;
import dev.lockstep.common.value.DecimalType;
import dev.lockstep.common.value.FloatType;
import dev.lockstep.common.value.IntegerType;
import dev.lockstep.common.value.JsonType;
import dev.lockstep.common.value.OpaqueType;
import dev.lockstep.common.value.StringType;
import dev.lockstep.common.value.TemporalType;
import dev.lockstep.common.value.YearType;

/** Turns a table map's type codes, and the details that go with them, into column types. */
final class BinlogTypes {
  private static final int TINY = 1;
  private static final int SHORT = 2;
  private static final int LONG = 3;
  private static final int FLOAT = 4;
  private static final int DOUBLE = 5;
  private static final int LONGLONG = 8;
  private static final int INT24 = 9;
  private static final int DATE = 10;
  private static final int YEAR = 13;
  private static final int VARCHAR = 15;
  private static final int BIT = 16;
  private static final int TIMESTAMP2 = 17;
  private static final int DATETIME2 = 18;
  private static final int TIME2 = 19;
  private static final int VECTOR = 242;
  private static final int JSON = 245;
  private static final int NEWDECIMAL = 246;
  private static final int ENUM = 247;
  private static final int SET = 248;
  private static final int BLOB = 252;
  private static final int STRING = 254;
  private static final int GEOMETRY = 255;

  private BinlogTypes() {}

  /** Takes from {@code details} and {@code metadata} the entries of one column. */
  static ColumnType next(int code, ByteReader details, TableMetadata metadata) {
    boolean unsigned =
        switch (code) {
          case TINY, SHORT, INT24, LONG, LONGLONG, FLOAT, DOUBLE, NEWDECIMAL, YEAR ->
              metadata.nextUnsigned();
          default -> false;
        };
    return switch (code) {
      case TINY -> new IntegerType(1, unsigned);
      case SHORT -> new IntegerType(2, unsigned);
      case INT24 -> new IntegerType(3, unsigned);
      case LONG -> new IntegerType(4, unsigned);
      case LONGLONG -> new IntegerType(8, unsigned);
      case YEAR -> new YearType();
      case FLOAT, DOUBLE -> new FloatType(within(details.u8(), 4, 8) == 4, 0, 0);
      case NEWDECIMAL -> {
        int precision = within(details.u8(), 1, 65);
        yield new DecimalType(precision, within(details.u8(), 0, precision));
      }
      case BIT -> new BitType(within(details.u8() + 8 * details.u8(), 1, 64));
      case DATE -> new TemporalType(TemporalType.Kind.DATE, 0);
      case TIME2 -> temporal(TemporalType.Kind.TIME, details);
      case DATETIME2 -> temporal(TemporalType.Kind.DATETIME, details);
      case TIMESTAMP2 -> temporal(TemporalType.Kind.TIMESTAMP, details);
      case VARCHAR -> string(StringType.Kind.VARYING, details.u16(), metadata);
      case STRING -> fixedWidth(details.u8(), details.u8(), metadata);
      case BLOB ->
          new StringType(
              StringType.Kind.BLOB, within(details.u8(), 1, 4), metadata.nextCollation());
      case JSON -> withLongLength(new JsonType(), details);
      case GEOMETRY -> withLongLength(OpaqueType.GEOMETRY, details);
      case VECTOR -> {
        metadata.nextCollation();
        yield withLongLength(OpaqueType.VECTOR, details);
      }
      default ->
          throw new TableRefusal(
              "A column has the unsupported binlog type "
                  + code
                  + ". Rebuild the table with ALTER TABLE ... FORCE if it dates from MySQL 5.5, or"
                  + " exclude it.");
    };
  }

  /**
   * CHAR, ENUM and SET share a type code, and the column's metadata holds the real one. Two bits of
   * that hold the high bits of CHAR's length.
   */
  private static ColumnType fixedWidth(int realCode, int length, TableMetadata metadata) {
    return switch (realCode | 0x30) {
      case ENUM -> metadata.nextEnum();
      case SET -> metadata.nextSet();
      case STRING -> string(StringType.Kind.FIXED, ((~realCode & 0x30) << 4) | length, metadata);
      default -> throw ByteReader.damaged("a column has the unknown string type " + realCode);
    };
  }

  private static ColumnType string(StringType.Kind kind, int bytes, TableMetadata metadata) {
    Collation collation = metadata.nextCollation();
    return new StringType(kind, bytes / collation.bytesPerCharacter(), collation);
  }

  private static ColumnType temporal(TemporalType.Kind kind, ByteReader details) {
    return new TemporalType(kind, within(details.u8(), 0, 6));
  }

  private static ColumnType withLongLength(ColumnType type, ByteReader details) {
    within(details.u8(), 4, 4);
    return type;
  }

  static int within(int value, int least, int most) {
    if (value < least || value > most) {
      throw ByteReader.damaged("a column's description is out of range");
    }
    return value;
  }
}

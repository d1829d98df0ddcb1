package dev.lockstep.common.value;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.TableRefusal;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds a column's type from its text. */
public final class ColumnTypes {
  private static final Pattern TYPE =
      Pattern.compile(
          "([a-z]+)(?:\\((.*)\\))?( unsigned)?(?: zerofill)?(?: collate (\\w+))?", Pattern.DOTALL);

  private ColumnTypes() {}

  public static ColumnType of(ColumnDefinition column) {
    return parse(
        column.collation() == null
            ? column.type()
            : column.type() + " collate " + column.collation());
  }

  /** Reads what {@link ColumnType#describe} wrote. */
  public static ColumnType parse(String description) {
    Matcher parts = TYPE.matcher(description);
    if (!parts.matches()) {
      throw unknown(description);
    }
    String name = parts.group(1);
    String arguments = Objects.requireNonNullElse(parts.group(2), "");
    boolean unsigned = parts.group(3) != null;
    Collation collation = Collation.named(parts.group(4));
    if (name.equals("enum")) {
      return new EnumType(Labels.parse(arguments), collation);
    }
    if (name.equals("set")) {
      return new SetType(Labels.parse(arguments), collation);
    }
    if (!arguments.matches("(\\d{1,9}(,\\d{1,2})?)?")) {
      throw unknown(description);
    }
    String[] numbers = arguments.split(",", -1);
    int size = arguments.isEmpty() ? 0 : Integer.parseInt(numbers[0]);
    int scale = numbers.length < 2 ? 0 : Integer.parseInt(numbers[1]);
    return switch (name) {
      case "tinyint" -> new IntegerType(1, unsigned);
      case "smallint" -> new IntegerType(2, unsigned);
      case "mediumint" -> new IntegerType(3, unsigned);
      case "int" -> new IntegerType(4, unsigned);
      case "bigint" -> new IntegerType(8, unsigned);
      case "year" -> new YearType();
      case "bit" -> new BitType(size);
      case "decimal" -> new DecimalType(size, scale);
      case "float" -> new FloatType(true, size, scale);
      case "double" -> new FloatType(false, size, scale);
      case "date" -> new TemporalType(TemporalType.Kind.DATE, 0);
      case "time" -> new TemporalType(TemporalType.Kind.TIME, size);
      case "datetime" -> new TemporalType(TemporalType.Kind.DATETIME, size);
      case "timestamp" -> new TemporalType(TemporalType.Kind.TIMESTAMP, size);
      case "char", "binary" -> new StringType(StringType.Kind.FIXED, size, collation);
      case "varchar", "varbinary" -> new StringType(StringType.Kind.VARYING, size, collation);
      case "tinytext", "tinyblob" -> new StringType(StringType.Kind.BLOB, 1, collation);
      case "text", "blob" -> new StringType(StringType.Kind.BLOB, 2, collation);
      case "mediumtext", "mediumblob" -> new StringType(StringType.Kind.BLOB, 3, collation);
      case "longtext", "longblob" -> new StringType(StringType.Kind.BLOB, 4, collation);
      case "json" -> new JsonType();
      case "vector" -> OpaqueType.VECTOR;
      case "geometry",
          "point",
          "linestring",
          "polygon",
          "multipoint",
          "multilinestring",
          "multipolygon",
          "geomcollection",
          "geometrycollection" ->
          OpaqueType.GEOMETRY;
      default -> throw unknown(description);
    };
  }

  private static Refusal unknown(String description) {
    return new TableRefusal(
        "The column type '"
            + description
            + "' is not supported. Change the column or exclude its table.");
  }
}

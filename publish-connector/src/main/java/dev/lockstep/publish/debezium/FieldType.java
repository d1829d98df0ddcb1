package dev.lockstep.publish.debezium;

import com.fasterxml.jackson.core.io.NumberOutput;
import dev.lockstep.common.value.BitType;
import dev.lockstep.common.value.Collation;
import dev.lockstep.common.value.ColumnType;
import dev.lockstep.common.value.DecimalType;
import dev.lockstep.common.value.EnumType;
import dev.lockstep.common.value.FloatType;
import dev.lockstep.common.value.IntegerType;
import dev.lockstep.common.value.JsonType;
import dev.lockstep.common.value.OpaqueType;
import dev.lockstep.common.value.SetType;
import dev.lockstep.common.value.StringType;
import dev.lockstep.common.value.TemporalType;
import dev.lockstep.common.value.YearType;
import dev.lockstep.publish.config.PublishConfig;
import dev.lockstep.publish.config.ValueModes;
import dev.lockstep.publish.tables.PublishedColumn;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.jspecify.annotations.Nullable;

/**
 * Debezium's field for a column.
 *
 * @param convert takes a value as the stream carries it, and gives the field's value or an {@link
 *     Inexact}
 */
record FieldType(Supplier<SchemaBuilder> schema, UnaryOperator<Object> convert) {
  private static final int UNSIGNED_BIGINT_DIGITS = 20;

  /**
   * A value that the field cannot hold.
   *
   * @param what the kind of value, for a message
   * @param remedy a setting that would hold it, or null
   * @param nearest what Debezium gives in its place
   * @param nullIfOptional whether Debezium gives null instead, where the field allows that
   */
  record Inexact(String what, @Nullable String remedy, Object nearest, boolean nullIfOptional) {}

  static FieldType of(PublishedColumn column, ValueModes modes) {
    ColumnType type = column.columnType();
    if (type instanceof IntegerType integer) {
      return integer(integer, modes.unsignedBigints());
    } else if (type instanceof DecimalType decimal) {
      return decimal(decimal.precision(), decimal.scale(), modes.decimals());
    } else if (type instanceof FloatType real) {
      return real(real, column.declared());
    } else if (type instanceof BitType bit) {
      return bits(bit.bits());
    } else if (type instanceof YearType) {
      return new FieldType(
          named(SchemaBuilder::int32, "time.Year"), value -> ((Long) value).intValue());
    } else if (type instanceof TemporalType temporal) {
      return TemporalFields.of(temporal, modes.times());
    } else if (type instanceof EnumType choice) {
      return new FieldType(
          labelled("data.Enum", choice.labels()), value -> choice.label((Long) value));
    } else if (type instanceof SetType set) {
      return new FieldType(
          labelled("data.EnumSet", set.labels()), value -> set.members((Long) value));
    } else if (type instanceof StringType string) {
      return string.collation().equals(Collation.BINARY) ? binary(modes.binaries()) : text(string);
    } else if (type instanceof OpaqueType opaque) {
      return opaque == OpaqueType.VECTOR
          ? SpatialFields.vector()
          : SpatialFields.geometry(column.declared().equals("point"));
    }
    return new FieldType(named(SchemaBuilder::string, "data.Json"), JsonType::text);
  }

  /** One of Debezium's semantic types. */
  static Supplier<SchemaBuilder> named(Supplier<SchemaBuilder> base, String name) {
    return () -> base.get().name("io.debezium." + name).version(1);
  }

  /** One of Debezium's structs. */
  static SchemaBuilder struct(String name, int version) {
    return SchemaBuilder.struct().name(name).version(version);
  }

  private static FieldType integer(IntegerType type, ValueModes.UnsignedBigints mode) {
    return switch (type.bytes() + (type.unsigned() ? 1 : 0)) {
      case 1 -> new FieldType(SchemaBuilder::int8, value -> ((Long) value).byteValue());
      case 2 -> new FieldType(SchemaBuilder::int16, value -> ((Long) value).shortValue());
      case 3, 4 -> new FieldType(SchemaBuilder::int32, value -> ((Long) value).intValue());
      case 5, 8 -> new FieldType(SchemaBuilder::int64, value -> value);
      default ->
          mode == ValueModes.UnsignedBigints.PRECISE
              ? decimal(UNSIGNED_BIGINT_DIGITS, 0, ValueModes.Decimals.PRECISE)
              : new FieldType(SchemaBuilder::int64, FieldType::signed);
    };
  }

  private static Object signed(Object unsigned) {
    long bits = Long.parseUnsignedLong((String) unsigned);
    return bits >= 0
        ? bits
        : new Inexact(
            "a BIGINT UNSIGNED of 2^63 or more",
            PublishConfig.UNSIGNED_MODE + "=precise",
            bits,
            false);
  }

  private static FieldType decimal(int precision, int scale, ValueModes.Decimals mode) {
    return switch (mode) {
      case PRECISE ->
          new FieldType(
              () ->
                  Decimal.builder(scale)
                      .parameter("connect.decimal.precision", Integer.toString(precision)),
              value -> new BigDecimal((String) value));
      case STRING -> new FieldType(SchemaBuilder::string, value -> value);
      case DOUBLE -> new FieldType(SchemaBuilder::float64, value -> nearestDouble((String) value));
    };
  }

  /** A double counts as exact if it prints as the same number. */
  private static Object nearestDouble(String decimal) {
    double nearest = Double.parseDouble(decimal);
    return new BigDecimal(NumberOutput.toString(nearest, true)).compareTo(new BigDecimal(decimal))
            == 0
        ? nearest
        : new Inexact(
            "a DECIMAL with more digits than a double has",
            PublishConfig.DECIMAL_MODE + "=precise or string",
            nearest,
            false);
  }

  /** Debezium widens a FLOAT(M,D). */
  private static FieldType real(FloatType type, String declared) {
    if (!type.single()) {
      return new FieldType(SchemaBuilder::float64, value -> Double.valueOf((String) value));
    }
    return declared.contains(",")
        ? new FieldType(SchemaBuilder::float64, value -> (double) Float.parseFloat((String) value))
        : new FieldType(SchemaBuilder::float32, value -> Float.valueOf((String) value));
  }

  private static FieldType bits(int length) {
    if (length == 1) {
      return new FieldType(SchemaBuilder::bool, value -> (Long) value != 0);
    }
    return new FieldType(
        named(
            () -> SchemaBuilder.bytes().parameter("length", Integer.toString(length)), "data.Bits"),
        value ->
            Arrays.copyOf(
                ByteBuffer.allocate(Long.BYTES)
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .putLong((Long) value)
                    .array(),
                (length + 7) / 8));
  }

  private static Supplier<SchemaBuilder> labelled(String name, List<String> labels) {
    String allowed =
        labels.stream().map(label -> label.replace(",", "\\,")).collect(Collectors.joining(","));
    return named(() -> SchemaBuilder.string().parameter("allowed", allowed), name);
  }

  private static FieldType binary(ValueModes.Binaries mode) {
    return switch (mode) {
      case BYTES -> new FieldType(SchemaBuilder::bytes, value -> ByteBuffer.wrap((byte[]) value));
      case BASE64 -> encoded(Base64.getEncoder()::encodeToString);
      case BASE64_URL_SAFE -> encoded(Base64.getUrlEncoder()::encodeToString);
      case HEX -> encoded(HexFormat.of()::formatHex);
    };
  }

  private static FieldType encoded(Function<byte[], String> encoding) {
    return new FieldType(SchemaBuilder::string, value -> encoding.apply((byte[]) value));
  }

  private static FieldType text(StringType type) {
    return new FieldType(
        SchemaBuilder::string,
        value -> {
          if (!(value instanceof byte[] bytes)) {
            return value;
          }
          String exact = type.collation().decode(bytes);
          return exact != null
              ? exact
              : new Inexact(
                  "a character of %s that Java cannot decode".formatted(type.collation().charset()),
                  null,
                  type.collation().display(bytes),
                  false);
        });
  }
}

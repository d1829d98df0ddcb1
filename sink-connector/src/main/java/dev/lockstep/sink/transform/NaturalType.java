package dev.lockstep.sink.transform;

import dev.lockstep.common.value.BitType;
import dev.lockstep.common.value.Collation;
import dev.lockstep.common.value.ColumnType;
import dev.lockstep.common.value.DecimalType;
import dev.lockstep.common.value.EnumType;
import dev.lockstep.common.value.FloatType;
import dev.lockstep.common.value.IntegerType;
import dev.lockstep.common.value.JsonType;
import dev.lockstep.common.value.SetType;
import dev.lockstep.common.value.StringType;
import dev.lockstep.common.value.TemporalType;
import dev.lockstep.common.value.WireType;
import dev.lockstep.common.value.YearType;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.connect.data.Date;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;
import org.jspecify.annotations.Nullable;

/**
 * The Connect type of a MySQL type.
 *
 * @param convert takes a value as the stream carries it, and gives null if the type cannot hold it
 */
record NaturalType(Supplier<SchemaBuilder> schema, Function<Object, @Nullable Object> convert) {
  private static final int MILLISECOND_DIGITS = 3;
  private static final int UNSIGNED_BIGINT_DIGITS = 20;

  static NaturalType of(ColumnType type, boolean temporalsAsText) {
    if (type instanceof IntegerType integer) {
      return integer(integer);
    } else if (type instanceof YearType) {
      return new NaturalType(SchemaBuilder::int16, value -> ((Long) value).shortValue());
    } else if (type instanceof BitType bit && bit.bits() == 1) {
      return new NaturalType(SchemaBuilder::bool, value -> (Long) value != 0);
    } else if (type instanceof DecimalType decimal) {
      return decimal(decimal.precision(), decimal.scale());
    } else if (type instanceof FloatType real) {
      return real.single()
          ? new NaturalType(SchemaBuilder::float32, value -> Float.valueOf((String) value))
          : new NaturalType(SchemaBuilder::float64, value -> Double.valueOf((String) value));
    } else if (type instanceof EnumType choice) {
      return new NaturalType(SchemaBuilder::string, value -> choice.label((Long) value));
    } else if (type instanceof SetType set) {
      return new NaturalType(SchemaBuilder::string, value -> set.members((Long) value));
    } else if (type instanceof JsonType) {
      return new NaturalType(SchemaBuilder::string, JsonType::text);
    } else if (type instanceof TemporalType temporal
        && !temporalsAsText
        && temporal.fraction() <= MILLISECOND_DIGITS) {
      return temporal(temporal.kind());
    } else if (type instanceof StringType text
        && text.wireType() == WireType.BYTES
        && !text.collation().equals(Collation.BINARY)) {
      return new NaturalType(
          SchemaBuilder::string, value -> text.collation().decode((byte[]) value));
    }
    return new NaturalType(
        switch (type.wireType()) {
          case LONG -> SchemaBuilder::int64;
          case STRING -> SchemaBuilder::string;
          case BYTES -> SchemaBuilder::bytes;
        },
        value -> value);
  }

  private static NaturalType integer(IntegerType type) {
    return switch (type.bytes() + (type.unsigned() ? 1 : 0)) {
      case 1 -> new NaturalType(SchemaBuilder::int8, value -> ((Long) value).byteValue());
      case 2 -> new NaturalType(SchemaBuilder::int16, value -> ((Long) value).shortValue());
      case 3, 4 -> new NaturalType(SchemaBuilder::int32, value -> ((Long) value).intValue());
      case 5, 8 -> new NaturalType(SchemaBuilder::int64, value -> value);
      default -> decimal(UNSIGNED_BIGINT_DIGITS, 0);
    };
  }

  private static NaturalType decimal(int precision, int scale) {
    return new NaturalType(
        () ->
            Decimal.builder(scale)
                .parameter("connect.decimal.precision", Integer.toString(precision)),
        value -> new BigDecimal((String) value));
  }

  private static NaturalType temporal(TemporalType.Kind kind) {
    return switch (kind) {
      case DATE -> instant(Date::builder, text -> LocalDate.parse(text).atStartOfDay());
      case TIME -> instant(Time::builder, text -> LocalTime.parse(text).atDate(LocalDate.EPOCH));
      case DATETIME, TIMESTAMP ->
          instant(Timestamp::builder, text -> LocalDateTime.parse(text.replace(' ', 'T')));
    };
  }

  private static NaturalType instant(
      Supplier<SchemaBuilder> schema, Function<String, LocalDateTime> parse) {
    return new NaturalType(
        schema,
        value -> {
          try {
            return java.util.Date.from(parse.apply((String) value).toInstant(ZoneOffset.UTC));
          } catch (DateTimeException e) {
            return null;
          }
        });
  }
}

package dev.lockstep.publish.debezium;

import static dev.lockstep.publish.debezium.FieldType.named;

import dev.lockstep.common.value.TemporalType;
import dev.lockstep.publish.config.PublishConfig;
import dev.lockstep.publish.config.ValueModes;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.TimeUnit;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import org.apache.kafka.connect.data.Date;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;

/** Debezium's fields for dates and times. */
final class TemporalFields {
  private static final long MICROS_PER_DAY = TimeUnit.DAYS.toMicros(1);
  private static final int MILLISECOND_DIGITS = 3;
  private static final int DATE_LENGTH = "0000-00-00".length();
  private static final String ADAPTIVE = PublishConfig.TIME_MODE + "=adaptive_time_microseconds";

  private TemporalFields() {}

  static FieldType of(TemporalType type, ValueModes.Times mode) {
    return switch (type.kind()) {
      case DATE -> date(mode);
      case TIME -> time(mode);
      case DATETIME -> dateTime(mode, type.fraction());
      case TIMESTAMP ->
          new FieldType(
              named(SchemaBuilder::string, "time.ZonedTimestamp"),
              value ->
                  ((String) value).startsWith("0000")
                      ? noDate("1970-01-01T00:00:00Z")
                      : ((String) value).replace(' ', 'T') + 'Z');
    };
  }

  private static FieldType date(ValueModes.Times mode) {
    return switch (mode) {
      case CONNECT -> instant(Date::builder, TemporalFields::connectDate);
      case ISOSTRING ->
          instant(
              named(SchemaBuilder::string, "time.IsoDate"),
              micros -> DateTimeFormatter.ISO_OFFSET_DATE.format(utc(micros)));
      case ADAPTIVE_TIME_MICROSECONDS, MICROSECONDS, NANOSECONDS ->
          instant(
              named(SchemaBuilder::int32, "time.Date"), micros -> (int) (micros / MICROS_PER_DAY));
    };
  }

  private static FieldType dateTime(ValueModes.Times mode, int fraction) {
    return switch (mode) {
      case CONNECT -> instant(Timestamp::builder, TemporalFields::connectDate);
      case ISOSTRING ->
          instant(
              named(SchemaBuilder::string, "time.IsoTimestamp"),
              micros -> DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(utc(micros)));
      case NANOSECONDS ->
          instant(named(SchemaBuilder::int64, "time.NanoTimestamp"), TemporalFields::nanos);
      case ADAPTIVE_TIME_MICROSECONDS, MICROSECONDS ->
          mode == ValueModes.Times.MICROSECONDS || fraction > MILLISECOND_DIGITS
              ? instant(named(SchemaBuilder::int64, "time.MicroTimestamp"), micros -> micros)
              : instant(named(SchemaBuilder::int64, "time.Timestamp"), micros -> micros / 1000);
    };
  }

  private static FieldType time(ValueModes.Times mode) {
    return switch (mode) {
      case CONNECT -> timeOfDay(Time::builder, MICROS_PER_DAY, TemporalFields::connectDate);
      case ISOSTRING ->
          timeOfDay(
              named(SchemaBuilder::string, "time.IsoTime"),
              MICROS_PER_DAY - 1,
              micros -> DateTimeFormatter.ISO_OFFSET_TIME.format(utc(micros)));
      case NANOSECONDS ->
          new FieldType(
              named(SchemaBuilder::int64, "time.NanoTime"),
              value -> duration((String) value) * 1000);
      case ADAPTIVE_TIME_MICROSECONDS, MICROSECONDS ->
          new FieldType(
              named(SchemaBuilder::int64, "time.MicroTime"), value -> duration((String) value));
    };
  }

  /** {@code fromMicros} takes the microseconds since the epoch. */
  private static FieldType instant(
      Supplier<SchemaBuilder> schema, LongFunction<Object> fromMicros) {
    return new FieldType(
        schema,
        value -> {
          String text = (String) value;
          long days;
          try {
            days =
                LocalDate.of(number(text, 0, 4), number(text, 5, 7), number(text, 8, 10))
                    .toEpochDay();
          } catch (DateTimeException e) {
            return noDate(fromMicros.apply(0));
          }
          long clock = text.length() > DATE_LENGTH ? duration(text.substring(DATE_LENGTH + 1)) : 0;
          return fromMicros.apply(days * MICROS_PER_DAY + clock);
        });
  }

  private static FieldType timeOfDay(
      Supplier<SchemaBuilder> schema, long latest, LongFunction<Object> fromMicros) {
    return new FieldType(
        schema,
        value -> {
          long micros = duration((String) value);
          return micros >= 0 && micros <= latest
              ? fromMicros.apply(micros)
              : new FieldType.Inexact(
                  "a TIME outside one day", ADAPTIVE, fromMicros.apply(0), true);
        });
  }

  private static FieldType.Inexact noDate(Object epoch) {
    return new FieldType.Inexact("a zero or invalid date", null, epoch, true);
  }

  private static Object connectDate(long micros) {
    java.util.Date date = java.util.Date.from(Instant.ofEpochMilli(Math.floorDiv(micros, 1000)));
    return micros % 1000 == 0 ? date : new FieldType.Inexact("microseconds", ADAPTIVE, date, false);
  }

  private static Object nanos(long micros) {
    return Math.abs(micros) <= Long.MAX_VALUE / 1000
        ? (Object) (micros * 1000)
        : new FieldType.Inexact("a time outside the years 1678 to 2261", ADAPTIVE, 0L, true);
  }

  private static OffsetDateTime utc(long micros) {
    return Instant.EPOCH.plus(micros, ChronoUnit.MICROS).atOffset(ZoneOffset.UTC);
  }

  /** The microseconds of {@code [-]h:mm:ss[.f]}. */
  private static long duration(String text) {
    boolean negative = text.charAt(0) == '-';
    int colon = text.indexOf(':');
    long seconds =
        3600L * number(text, negative ? 1 : 0, colon)
            + 60L * number(text, colon + 1, colon + 3)
            + number(text, colon + 4, colon + 6);
    long micros = seconds;
    for (int at = colon + 7; at < colon + 13; at++) {
      micros = micros * 10 + (at < text.length() ? text.charAt(at) - '0' : 0);
    }
    return negative ? -micros : micros;
  }

  private static int number(String text, int from, int to) {
    return Integer.parseInt(text, from, to, 10);
  }
}

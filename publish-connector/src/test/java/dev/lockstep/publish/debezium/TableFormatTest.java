package dev.lockstep.publish.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.table.ColumnFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.publish.config.PublishConfig;
import dev.lockstep.publish.tables.PublishedColumn;
import dev.lockstep.publish.tables.PublishedTable;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.JsonConverter;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The expected values are Debezium 3.7's, which {@code DebeziumParityIT} compares with directly.
 */
class TableFormatTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      nullValues = "-",
      textBlock =
          """
          tinyint | -128 | - | INT8 | -128
          tinyint unsigned | 255 | - | INT16 | 255
          int unsigned | 4294967295 | - | INT64 | 4294967295
          bigint unsigned | 9223372036854775807 | - | INT64 | 9223372036854775807
          decimal(6,2) | -0.05 | - | org.apache.kafka.connect.data.Decimal | "+w=="
          decimal(6,2) | 0.10 | decimal.handling.mode=double | FLOAT64 | 0.1
          decimal(6,2) | 0.10 | decimal.handling.mode=string | STRING | "0.10"
          bit(1) | 1 | - | BOOLEAN | true
          bit(9) | 258 | - | io.debezium.data.Bits | "AgE="
          year | 2155 | - | io.debezium.time.Year | 2155
          date | 1969-12-31 | - | io.debezium.time.Date | -1
          time(1) | -838:59:58.5 | - | io.debezium.time.MicroTime | -3020398500000
          datetime(3) | 1969-12-31 23:59:59.999 | - | io.debezium.time.Timestamp | -1
          datetime(4) | 1970-01-01 00:00:00.0001 | - | io.debezium.time.MicroTimestamp | 100
          datetime | 1970-01-02 00:00:00 | time.precision.mode=connect | org.apache.kafka.connect.data.Timestamp | 86400000
          datetime(1) | 1970-01-02 00:00:00.5 | time.precision.mode=isostring | io.debezium.time.IsoTimestamp | "1970-01-02T00:00:00.5Z"
          timestamp(2) | 2017-07-14 02:40:00.20 | - | io.debezium.time.ZonedTimestamp | "2017-07-14T02:40:00.20Z"
          set('a','b','c') collate utf8mb4_bin | 5 | - | io.debezium.data.EnumSet | "a,c"
          varbinary(2) | fbff | binary.handling.mode=base64-url-safe | STRING | "-_8="
          varchar(2) collate koi8r_bin | a3d6 | - | STRING | "ёж"
          json | !.D ["2024-02-29"] | - | io.debezium.data.Json | "[\\"2024-02-29\\"]"
          vector | 0000803f000000c0 | - | io.debezium.data.FloatVector | [1.0,-2.0]
          geometry | e610000001 | - | io.debezium.data.geometry.Geometry | {"wkb":"AQ==","srid":4326,"extensions":null}
          """)
  void givesDebeziumsTypeAndValue(
      String type, String carried, String setting, String name, String json) {
    Struct key = key(type, carried, false, setting);

    Schema field = key.schema().field("c").schema();
    assertThat(Objects.requireNonNullElse(field.name(), field.type().name())).isEqualTo(name);
    assertThat(json(key)).isEqualTo(json);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      nullValues = "-",
      textBlock =
          """
          bigint unsigned | 18446744073709551615 | - | bigint.unsigned.handling.mode=precise | -1 | -1
          decimal(20,0) | 9007199254740993 | decimal.handling.mode=double | decimal.handling.mode=precise | 9.007199254740992E15 | 9.007199254740992E15
          date | 0000-00-00 | - | zero or invalid date | 0 | null
          datetime | 2023-02-31 00:00:00 | - | zero or invalid date | 0 | null
          timestamp | 0000-00-00 00:00:00 | - | zero or invalid date | "1970-01-01T00:00:00Z" | null
          datetime(6) | 1970-01-01 00:00:00.001001 | time.precision.mode=connect | microseconds | 1 | 1
          time | -00:00:01 | time.precision.mode=connect | outside one day | 0 | null
          datetime | 9999-01-01 00:00:00 | time.precision.mode=nanoseconds | outside the years | 0 | null
          char(1) collate swe7_bin | ff | - | Java cannot decode | "\uFFFD" | "\uFFFD"
          """)
  void failsByNameOnAValueThatWouldChangeUnlessToldToConvert(
      String type,
      String carried,
      String setting,
      String advice,
      String required,
      String optional) {
    assertThatThrownBy(() -> key(type, carried, true, setting))
        .hasMessageContainingAll(
            "Column `c` of `shop`.`t`", advice, "inexact.values=convert", "table.exclude.list");
    assertThat(json(key(type, carried, false, setting, "inexact.values=convert")))
        .isEqualTo(required);
    assertThat(json(key(type, carried, true, setting, "inexact.values=convert")))
        .isEqualTo(optional);
  }

  private static Struct key(String type, String text, boolean optional, String... settings) {
    Map<String, String> config =
        new HashMap<>(
            Map.of("topic", "s", "topic.prefix", "p", "kafka.bootstrap.servers", "unused:1"));
    Stream.of(settings)
        .filter(Objects::nonNull)
        .map(pair -> pair.split("="))
        .forEach(pair -> config.put(pair[0], pair[1]));
    PublishedColumn column = new PublishedColumn("c", type, "", false, optional, null);
    PublishedTable table =
        new PublishedTable(
            new TableId("shop", "t"),
            List.of(column),
            List.of(0),
            "",
            PublishedTable.Known.DEFINITION,
            List.of(),
            null,
            null);
    Object carried =
        switch (column.columnType().wireType()) {
          case LONG -> Long.valueOf(text);
          case STRING -> text;
          case BYTES -> HexFormat.of().parseHex(text);
        };
    return new TableFormat(table, "p.shop.t", ColumnFilter.NONE, new PublishConfig(config))
        .key(new Row(carried));
  }

  private static String json(Struct key) {
    JsonConverter converter = new JsonConverter();
    converter.configure(Map.of("schemas.enable", false), true);
    String json = new String(converter.fromConnectData("t", key.schema(), key), UTF_8);
    return json.substring("{\"c\":".length(), json.length() - 1);
  }
}

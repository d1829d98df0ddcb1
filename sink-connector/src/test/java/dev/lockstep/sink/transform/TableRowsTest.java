package dev.lockstep.sink.transform;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.stream.Image;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.Column;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.ColumnTypes;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.wire.RecordEncoder;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class TableRowsTest {
  private static final TableId TABLE = new TableId("shop", "t");
  private static final Layout TEXT = layout("longtext collate utf8mb4_bin", 0);

  private final RecordEncoder encoder = new RecordEncoder("stream", "run");
  private final List<SinkRecord> stream = new ArrayList<>();

  static Stream<Arguments> types() {
    return Stream.of(
        Arguments.of("tinyint", -128L, (byte) -128),
        Arguments.of("tinyint unsigned", 255L, (short) 255),
        Arguments.of("smallint unsigned", 65535L, 65535),
        Arguments.of("mediumint unsigned", 16777215L, 16777215),
        Arguments.of("int unsigned", 4294967295L, 4294967295L),
        Arguments.of("bigint", Long.MIN_VALUE, Long.MIN_VALUE),
        Arguments.of(
            "bigint unsigned", "18446744073709551615", new BigDecimal("18446744073709551615")),
        Arguments.of("decimal(5,2)", "-1.50", new BigDecimal("-1.50")),
        Arguments.of("float", "0.1", 0.1f),
        Arguments.of("double", "-0.0", -0.0),
        Arguments.of("bit(1)", 1L, true),
        Arguments.of("bit(9)", 257L, 257L),
        Arguments.of("year", 2155L, (short) 2155),
        Arguments.of("enum('a','b') collate utf8mb4_bin", 2L, "b"),
        Arguments.of("enum('a','b') collate utf8mb4_bin", 0L, ""),
        Arguments.of("set('a','b','c') collate utf8mb4_bin", 5L, "a,c"),
        Arguments.of("date", "1000-01-01", at("1000-01-01T00:00:00Z")),
        Arguments.of("time(3)", "23:59:59.999", at("1970-01-01T23:59:59.999Z")),
        Arguments.of("datetime", "9999-12-31 23:59:59", at("9999-12-31T23:59:59Z")),
        Arguments.of("timestamp(2)", "2020-01-02 03:04:05.06", at("2020-01-02T03:04:05.060Z")),
        Arguments.of("datetime(6)", "2020-01-02 03:04:05.000006", "2020-01-02 03:04:05.000006"),
        Arguments.of("varchar(9) collate utf16_bin", "é😀".getBytes(UTF_16BE), "é😀"),
        Arguments.of("varchar(9) collate cp1251_bin", new byte[] {(byte) 0xdf}, "Я"),
        Arguments.of("blob", new byte[] {0, -1}, new byte[] {0, -1}),
        Arguments.of("json", "{\"a\": 1}", "{\"a\": 1}"));
  }

  @ParameterizedTest
  @MethodSource("types")
  void givesNaturalTypes(String type, Object carried, Object natural) throws Exception {
    change(layout(type, 0), null, new Row(1L, carried));
    assertThat(((Struct) transform("format", "Flat").get(0).value()).get("the value"))
        .isEqualTo(natural);
  }

  @ParameterizedTest
  @CsvSource({
    "date, 0000-00-00",
    "date, 2021-02-30",
    "datetime, 2020-00-01 00:00:00",
    "time, -00:00:01",
    "time, 24:00:00",
    "time, 838:59:59"
  })
  void stopsAtAValueWithoutATypeUnlessToldWhatToDo(String type, String value) throws Exception {
    change(layout(type, 0), null, new Row(1L, value));
    assertThatThrownBy(this::transform)
        .hasMessageContainingAll("offset 0", "`the value` of `shop`.`t`", "invalid.values=null")
        .hasMessageNotContaining(value);
    assertThat(values("format", "flat", "invalid.values", "null")).containsExactly("Struct{id=1}");
    assertThat(values("format", "flat", "temporal.types", "text"))
        .containsExactly("Struct{id=1,the value=" + value + "}");
  }

  @Test
  void neverPutsNullInAKey() throws Exception {
    change(layout("date", 1), null, new Row(1L, "0000-00-00"));
    assertThatThrownBy(() -> transform("invalid.values", "null"))
        .hasMessageContaining("temporal.types=text");
  }

  @Test
  void givesEnvelopesOrFlatRowsWithDeletesAsAsked() throws Exception {
    encoder.control(new Message.RangeEnd(true), this::add);
    encoder.rows(TEXT, List.of(new Row(1L, "a")), 1, this::add);
    change(TEXT, new Row(1L, "a"), new Row(1L, "b"));
    change(TEXT, new Row(1L, "b"), null);

    assertThat(transform())
        .extracting(r -> r.topic() + " " + r.key())
        .containsOnly("in.shop.t Struct{id=1}");
    assertThat(values())
        .containsExactly(
            "Struct{after=Struct{id=1,the value=a},source=Struct{db=shop,table=t},op=r}",
            "Struct{before=Struct{id=1,the value=a},after=Struct{id=1,the"
                + " value=b},source=Struct{db=shop,table=t,ts_ms=7},op=u,ts_ms=7}",
            "Struct{before=Struct{id=1,the"
                + " value=b},source=Struct{db=shop,table=t,ts_ms=7},op=d,ts_ms=7}");
    assertThat(values("format", "flat"))
        .containsExactly("Struct{id=1,the value=a}", "Struct{id=1,the value=b}", "null");
    assertThat(values("format", "flat", "deletes", "record"))
        .endsWith(
            "Struct{id=1,the value=b,__deleted=false}", "Struct{id=1,the value=b,__deleted=true}");
    assertThat(values("deletes", "tombstone")).endsWith("null");
    assertThat(values("deletes", "drop")).hasSize(2);
    assertThat(values("table.exclude.list", "shop.x, shop.t,")).isEmpty();
  }

  @Test
  void refusesATombstoneWithoutAKey() throws Exception {
    change(layout("int"), new Row(1L, 2L), null);
    assertThatThrownBy(() -> transform("format", "flat")).hasMessageContaining("has no key");
    assertThat(transform()).singleElement().extracting(SinkRecord::key).isNull();
  }

  @Test
  void stopsAtAKeyChangeOrNamesTheOldKey() throws Exception {
    change(TEXT, new Row(1L, "a"), new Row(2L, "a"));
    assertThatThrownBy(this::transform).hasMessageContaining("key.changes=pass");
    SinkRecord moved = transform("key.changes", "pass").get(0);
    assertThat(moved.key()).hasToString("Struct{id=2}");
    assertThat(moved.headers().lastWithName("lockstep.old.key").value())
        .hasToString("Struct{id=1}");
  }

  @Test
  void refusesPackedRows() throws Exception {
    encoder.rows(TEXT, List.of(new Row(1L, "a"), new Row(2L, "b")), 2, this::add);
    assertThatThrownBy(this::transform).hasMessageContaining("rows.per.record=1");
    assertThat(values("table.exclude.list", "shop.t")).isEmpty();
  }

  @Test
  void refusesPackedChanges() throws Exception {
    Image row = new Image.Plain(new Row(1L, "a"));
    Message.Change insert =
        new Message.Change(TEXT.table(), TEXT.fingerprint(), null, row, false, 0, null, null);
    add(encoder.pack(null, insert, 2).value(), 0, true);
    assertThatThrownBy(this::transform).hasMessageContaining("rows.per.record=1");
    assertThat(values("table.exclude.list", "shop.t")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"true", "false"})
  void stopsAtAFragmentedRowOrSkipsIt(boolean copied) throws Exception {
    Row large = new Row(1L, "x".repeat(1_000_000));
    if (copied) {
      encoder.rows(TEXT, List.of(large), 1, this::add);
    } else {
      change(TEXT, null, large);
    }
    change(TEXT, null, new Row(2L, "small"));
    assertThatThrownBy(this::transform).hasMessageContainingAll("`shop`.`t`", "large.rows=skip");
    assertThat(values("format", "flat", "large.rows", "skip"))
        .containsExactly("Struct{id=2,the value=small}");
    assertThat(values("table.include.list", "shop.other")).isEmpty();
  }

  @Test
  void dropsAFragmentedControlMessage() throws Exception {
    encoder.control(new Message.Stalled(TABLE, "x".repeat(1_000_000)), this::add);
    assertThat(stream).hasSizeGreaterThan(1);
    assertThat(transform()).isEmpty();
  }

  @Test
  void saysThatItNeedsSchemas() {
    stream.add(new SinkRecord("in", 0, null, null, null, Map.of("op", "c"), 0));
    assertThatThrownBy(this::transform).hasMessageContaining("schemas.enable=true");
  }

  @Test
  void givesEveryTableALegalTopicOfItsOwn() {
    assertThat(
            Stream.of(
                    "a b",
                    "a.b",
                    "a_b",
                    "a$b",
                    "表",
                    "格",
                    "${database}",
                    "x".repeat(60) + 1,
                    "x".repeat(60) + 2)
                .map(
                    name ->
                        TopicNames.of(
                            "${topic}.${table}", "t".repeat(200), new TableId("db", name))))
        .doesNotHaveDuplicates()
        .allMatch(topic -> topic.matches("[A-Za-z0-9._-]{1,249}"));
    assertThatThrownBy(() -> transform("topic.pattern", "${db}"))
        .hasMessageContaining("${database}");
  }

  private static Date at(String instant) {
    return Date.from(Instant.parse(instant));
  }

  private static Layout layout(String type, Integer... key) {
    return new Layout(
        TABLE,
        List.of(
            new Column("id", ColumnTypes.parse("int")),
            new Column("the value", ColumnTypes.parse(type))),
        List.of(key));
  }

  private void change(Layout layout, Row before, Row after) throws InterruptedException {
    encoder.change(
        layout,
        new Message.Change(
            TABLE, layout.fingerprint(), image(before), image(after), false, 7, null, null),
        this::add);
  }

  private static Image image(Row row) {
    return row == null ? null : new Image.Plain(row);
  }

  private void add(Struct value, long unusedWeight, boolean unusedLast) {
    stream.add(new SinkRecord("in", 0, null, null, value.schema(), value, stream.size()));
  }

  private List<String> values(String... settings) {
    return transform(settings).stream().map(record -> String.valueOf(record.value())).toList();
  }

  private List<SinkRecord> transform(String... settings) {
    Map<String, String> config = new HashMap<>();
    for (int i = 0; i < settings.length; i += 2) {
      config.put(settings[i], settings[i + 1]);
    }
    try (TableRows<SinkRecord> transform = new TableRows<>()) {
      transform.configure(config);
      return stream.stream().map(transform::apply).filter(Objects::nonNull).toList();
    }
  }
}

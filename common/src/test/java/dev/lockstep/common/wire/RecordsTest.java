package dev.lockstep.common.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.luben.zstd.Zstd;
import dev.lockstep.common.Refusal;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.Envelope;
import dev.lockstep.common.stream.Image;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.KeyPart;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.ColumnDefinition;
import dev.lockstep.common.value.Row;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.JsonConverter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Messages through the encoder, a real converter and the decoder. */
class RecordsTest {
  private static final Position TXN = Position.parse("binlog.000001:200");
  private static final Position END = Position.parse("binlog.000001:300");
  private static final Layout LAYOUT =
      Layout.of(
          new TableDefinition(
              new TableId("shop", "a b"),
              "",
              "InnoDB",
              List.of(
                  column("id", "bigint", null),
                  column("a b", "longtext", "utf8mb4_bin"),
                  column("_1_ab", "longblob", null)),
              List.of(new KeyPart("id", 0, false)),
              false,
              List.of()));

  private int brokerLimit = 1_000_000;
  private RecordEncoder encoder = new RecordEncoder("stream", "run");
  private final List<Struct> values = new ArrayList<>();
  private final RecordEncoder.Output output = (value, estimatedBytes, last) -> values.add(value);

  @ParameterizedTest
  @CsvSource({"true,1", "false,1", "true,1000", "false,1000"})
  void carriesRandomRowsOfAnySize(boolean schemas, int perRecord) throws InterruptedException {
    Random random = new Random(7);
    List<Row> rows = Stream.generate(() -> row(random)).limit(150).toList();
    encoder.rows(LAYOUT, rows, perRecord, output);

    List<Row> decoded =
        received(schemas).stream()
            .flatMap(message -> ((Message.Rows) message).rows().stream())
            .map(image -> image.row(LAYOUT))
            .toList();

    assertThat(decoded).isEqualTo(rows);
    assertThat(values)
        .extracting(value -> value.getString("op"))
        .contains("fragment", perRecord == 1 ? "r" : "rows");
  }

  @ParameterizedTest
  @ValueSource(ints = {10, 2_000_000})
  void carriesAChangeWithItsPositions(int size) throws InterruptedException {
    Row before = new Row(Long.MIN_VALUE, "\0".repeat(size), null);
    Row after = new Row(Long.MAX_VALUE, null, new byte[size]);
    encoder.change(
        LAYOUT,
        new Message.Change(
            LAYOUT.table(),
            LAYOUT.fingerprint(),
            new Image.Plain(before),
            new Image.Plain(after),
            true,
            5,
            TXN,
            END),
        output);

    Message.Change change = (Message.Change) received(false).get(0);

    assertThat(List.of(change.before().row(LAYOUT), change.after().row(LAYOUT)))
        .containsExactly(before, after);
    assertThat(List.of(change.txn(), change.position(), change.time(), change.cascades()))
        .containsExactly(TXN, END, 5L, true);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void carriesRandomChangesInPacksThatAnyOtherRecordEnds(boolean schemas)
      throws InterruptedException {
    assertCarriesRandomChanges(schemas, 1500);
    assertThat(values).hasSizeBetween(50, 500);
  }

  @Test
  void fitsEveryKindOfRecordToASmallLimit() throws InterruptedException {
    brokerLimit = 16_384;
    encoder = new RecordEncoder("stream", "run", 11_264, 11_264);
    assertCarriesRandomChanges(true, 100);

    Random random = new Random(9);
    encoder.rows(LAYOUT, Stream.generate(() -> row(random)).limit(100).toList(), 1000, output);
    Message notice = new Message.Notice("\"".repeat(20_000));
    encoder.control(notice, output);

    assertThat(received(true)).endsWith(notice);
    assertThat(values).extracting(value -> value.getString("op")).contains("changes", "rows");
  }

  private void assertCarriesRandomChanges(boolean schemas, int count) throws InterruptedException {
    Random random = new Random(8);
    List<Message> sent = new ArrayList<>();
    PackedChanges open = null;
    for (int i = 0; i < count; i++) {
      Message.Change change = change(random);
      sent.add(change);
      PackedChanges pack = encoder.packs(change) ? encoder.pack(open, change, 1000) : null;
      if (open != null && !open.equals(pack)) {
        values.add(open.value());
      }
      if (pack == null) {
        encoder.change(LAYOUT, change, output);
      } else if (pack.full()) {
        values.add(pack.value());
      }
      open = pack == null || pack.full() ? null : pack;
    }
    if (open != null) {
      values.add(open.value());
    }

    assertThat(received(schemas))
        .map(RecordsTest::plain)
        .containsExactlyElementsOf(sent.stream().map(RecordsTest::plain).toList());
  }

  /** Each pair is a transaction's id and the position after it; U and V stand for UUIDs. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "U:5 U:1-5,V:1-9 U:6 U:1-6,V:1-9 U:7 U:1-7,V:1-9 | 2",
        "U:5 U:1-5 U:8 U:1-8 V:1 U:1-8,V:1 U:tag:1 U:1-8:tag:1,V:1 U:9 U:1-9:tag:1,V:1 | 6",
        "U:9 U:1-7:9 U:8 U:1-9 | 2",
        "b.1:100 b.1:180 b.1:200 b.1:300 b.2:4 b.2:90 | 2",
        "b.1:100 U:1-5 U:6 b.1:200 U:7 U:1-7 | 5"
      })
  void printsOnlyThePositionsThatDoNotFollowFromTheOnesBefore(String pairs, int printed) {
    String uuid = "3e11fa47-71ca-11e1-9e33-c80aa942956";
    List<Position> positions =
        Stream.of(pairs.replace("U", uuid + 1).replace("V", uuid + 2).split(" "))
            .map(Position::parse)
            .toList();
    PackedPositions writer = new PackedPositions();
    PackedPositions reader = new PackedPositions();
    List<Object> written = new ArrayList<>();
    for (int i = 0; i < positions.size(); i++) {
      Position position = positions.get(i);
      Object value = i % 2 == 0 ? writer.writeTxn(position) : writer.writeEnd(position);
      assertThat(i % 2 == 0 ? reader.readTxn(value) : reader.readEnd(value)).isEqualTo(position);
      assertThat(position.mostTextBytes()).isGreaterThan(position.toString().length());
      written.add(value);
    }
    assertThat(written).filteredOn(String.class::isInstance).hasSize(printed);
  }

  @Test
  void namesATableAgainInAPackOnceItsColumnsHaveChanged() {
    List<Message> sent = new ArrayList<>();
    PackedChanges pack = null;
    for (String name : List.of("a1", "b1", "a1", "a2", "b1", "a2", "a1")) {
      Message.Change change =
          new Message.Change(
              new TableId("shop", name.substring(0, 1)),
              name,
              null,
              new Image.Plain(new Row(1L)),
              false,
              0,
              null,
              null);
      sent.add(change);
      pack = encoder.pack(pack, change, 100);
    }
    values.add(pack.value());
    assertThat(received(false)).isEqualTo(sent);
  }

  @Test
  void fillsAPackOfCopiedRowsByItsRealSize() throws InterruptedException {
    Row row = new Row(1L, "x".repeat(1_000), null);
    encoder.rows(LAYOUT, Collections.nCopies(3_000, row), 5_000, output);
    assertThat(values).hasSize(9);
  }

  @Test
  void addsNothingToThePackOfAnotherRunOrToOneThatARecordHasFollowed() throws InterruptedException {
    Message.Change change = change(new Random(1));
    PackedChanges ours = encoder.pack(null, change, 9);
    RecordEncoder stale = new RecordEncoder("stream", "stale");
    stale.pack(null, change, 9);
    assertThat(stale.pack(ours, change, 9)).isNotSameAs(ours);
    assertThat(encoder.pack(ours, change, 9)).isSameAs(ours);
    encoder.control(new Message.RangeEnd(true), output);
    assertThat(encoder.pack(ours, change, 9)).isNotSameAs(ours);
  }

  @Test
  void givesEachColumnAFieldOfItsOwnThatAvroAllows() {
    assertThat(Fields.of(LAYOUT)).containsExactly("id", "_1_ab", "_2__1_ab");
  }

  @Test
  void refusesAPackThatIsCutOrChanged() throws InterruptedException {
    encoder.rows(
        LAYOUT, List.of(new Row(1L, "secret", null), new Row(-2L, "é", new byte[3])), 9, output);
    byte[] pack = values.get(0).getBytes("pack");

    for (int length = 0; length < pack.length; length++) {
      assertRefused(Arrays.copyOf(pack, length));
    }
    // The frame's header has bits that do not bear on its content.
    for (int at = 9; at < pack.length; at++) {
      byte[] damaged = pack.clone();
      damaged[at] ^= 0x55;
      assertRefused(damaged);
    }
  }

  @Test
  void refusesAPackThatOpensToMoreThanARecordHolds() {
    assertThatThrownBy(() -> decodePack(Zstd.compress(new byte[50 << 20])))
        .hasMessageContaining("opens to more than");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", "01", "0101", "0105", "0102ff", "01f3ff7f00", "ffffffff7f", "010b72", "0100"})
  void refusesAPackWhoseContentIsMalformed(String hex) {
    assertRefused(Zstd.compress(HexFormat.of().parseHex(hex)));
  }

  private static void assertRefused(byte[] pack) {
    assertThatThrownBy(() -> decodePack(pack))
        .isExactlyInstanceOf(IllegalArgumentException.class)
        .hasMessageStartingWith("its ")
        .hasMessageNotContaining("secre");
  }

  private static void decodePack(byte[] pack) {
    new RecordDecoder()
        .decode(Map.of("v", 4, "stream", "s", "run", "r", "seq", 0, "op", "rows", "pack", pack));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "i1;",
        "i1",
        "t6:secret",
        "t-1:|",
        "t9999999999:secret|",
        "b6:secre!|",
        "x|",
        "=|"
      })
  void refusesAMalformedTextPackWithoutQuotingIt(String text) {
    assertThatThrownBy(() -> PackReader.images(new TextPack(text)))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("malformed")
        .hasMessageNotContaining("secre");
  }

  @Test
  void refusesANullThatAMessageDoesNotAllow() {
    String body = "{\"type\":\"heartbeat\",\"position\":null,\"serverUuid\":\"u\",\"time\":1}";
    assertThatThrownBy(() -> Json.read(body, Message.class)).hasMessage("its 'position' is null");
  }

  @Test
  void refusesARowThatDoesNotFitItsTable() {
    for (Row wrong : List.of(new Row(1L, "a"), new Row("secret", "a", null))) {
      assertThatThrownBy(() -> new Image.Plain(wrong).row(LAYOUT))
          .isInstanceOf(Refusal.class)
          .hasMessageNotContaining("secret");
    }
  }

  private List<Message> received(boolean schemas) {
    List<Message> messages = new ArrayList<>();
    RecordDecoder decoder = new RecordDecoder();
    Fragments fragments = new Fragments();
    try (JsonConverter converter = new JsonConverter()) {
      converter.configure(Map.of("schemas.enable", schemas), false);
      for (Struct value : values) {
        byte[] bytes = converter.fromConnectData("t", value.schema(), value);
        assertThat(bytes.length).isLessThan(brokerLimit);
        for (Envelope envelope : decoder.decode(converter.toConnectData("t", bytes).value())) {
          assertThat(envelope.seq()).isEqualTo(messages.size());
          Message message = envelope.message();
          messages.add(message instanceof Message.Fragment piece ? fragments.add(piece) : message);
        }
      }
    }
    return messages.stream().filter(Objects::nonNull).toList();
  }

  private static Message.Change change(Random random) {
    Row before = row(random);
    Row other = row(random);
    Row after =
        new Row(before.get(0), (random.nextBoolean() ? before : other).get(1), other.get(2));
    int op = random.nextInt(3);
    return new Message.Change(
        LAYOUT.table(),
        LAYOUT.fingerprint(),
        op == 0 ? null : new Image.Plain(before),
        op == 1 ? null : new Image.Plain(after),
        random.nextBoolean(),
        random.nextInt(3),
        random.nextBoolean() ? TXN : null,
        random.nextBoolean() ? END : null);
  }

  /** The change with images that compare by their values. */
  private static Message plain(Message message) {
    Message.Change change = (Message.Change) message;
    return new Message.Change(
        change.table(),
        change.fingerprint(),
        change.before() == null ? null : new Image.Plain(change.before().row(LAYOUT)),
        change.after() == null ? null : new Image.Plain(change.after().row(LAYOUT)),
        change.cascades(),
        change.time(),
        change.txn(),
        change.position());
  }

  private static Row row(Random random) {
    int size = random.nextInt(25) == 0 ? random.nextInt(400_000) : random.nextInt(300);
    byte[] bytes = new byte[size];
    random.nextBytes(bytes);
    String text = List.of("\0", "|", "t1:", "\"", "é", "🦊").get(random.nextInt(6)).repeat(size);
    return new Row(
        random.nextLong(),
        random.nextInt(9) == 0 ? null : text,
        random.nextInt(9) == 0 ? null : bytes);
  }

  private static ColumnDefinition column(String name, String type, String collation) {
    return new ColumnDefinition(name, type, collation, true, false, false, false);
  }
}

package dev.lockstep.common.wire;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.Envelope;
import dev.lockstep.common.stream.Image;
import dev.lockstep.common.stream.Lineage;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.Digest;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.KeySignature;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.JsonConverter;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Records and requests as releases wrote them. Each folder in {@code golden} is one format. */
@ParameterizedClass
@MethodSource("files")
class GoldenRecordsTest {
  private static final Path GOLDEN = Path.of("src/test/resources/golden");
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String UUID = "3e11fa47-71ca-11e1-9e33-c80aa9429562";
  private static final Position TXN = Position.parse(UUID + ":8");
  private static final Position END = Position.parse(UUID + ":1-8:blue:1-2");
  private static final long TIME = 1_700_000_000_123L;
  private static final TableId TABLE = new TableId("shop", "order lines");
  private static final Row FIRST =
      new Row(Long.MIN_VALUE, "é|\"\0🦊", new byte[] {0, -1}, "-12.30", null);
  private static final Row UPDATED =
      new Row(Long.MIN_VALUE, "é|\"\0🦊", new byte[] {0, -1}, "0.00", null);
  private static final Row SECOND =
      new Row(Long.MAX_VALUE, "", new byte[0], null, "2024-02-29 01:02:03.004");

  private final Path folder;
  private final boolean schemas;
  private final JsonConverter converter = new JsonConverter();
  private final List<Envelope> envelopes = new ArrayList<>();
  private List<String> lines;
  private TableDefinition definition;
  private Layout layout;

  GoldenRecordsTest(Path folder, boolean schemas) {
    this.folder = folder;
    this.schemas = schemas;
  }

  static List<Object[]> files() throws IOException {
    try (Stream<Path> folders = Files.list(GOLDEN)) {
      return folders
          .filter(folder -> Files.exists(folder.resolve("records.jsonl")))
          .flatMap(folder -> Stream.of(true, false).map(schemas -> new Object[] {folder, schemas}))
          .toList();
    }
  }

  @BeforeEach
  void decode() throws IOException {
    converter.configure(Map.of("schemas.enable", schemas), false);
    lines =
        Files.readAllLines(
            folder.resolve(schemas ? "records-with-schemas.jsonl" : "records.jsonl"));
    RecordDecoder decoder = new RecordDecoder();
    for (String line : lines) {
      byte[] bytes = line.getBytes(StandardCharsets.UTF_8);
      envelopes.addAll(decoder.decode(converter.toConnectData("t", bytes).value()));
    }
    definition = first(Message.Schemas.class).tables().get(0).definition();
    layout = Layout.of(definition);
  }

  @AfterEach
  void close() {
    converter.close();
  }

  @Test
  void readsEachEnvelope() {
    for (int i = 0; i < envelopes.size(); i++) {
      assertThat(envelopes.get(i))
          .extracting(Envelope::stream, Envelope::run, Envelope::seq)
          .containsExactly("5712ea30aaaa", "0123456789ab", (long) i);
    }
  }

  @Test
  void readsChangesAloneAndPacked() {
    assertThat(all(Message.Change.class))
        .map(this::plain)
        .containsExactlyElementsOf(Stream.concat(changes().stream(), changes().stream()).toList());
  }

  @Test
  void readsCopiedRowsAloneAndPacked() {
    assertThat(all(Message.Rows.class))
        .map(this::rowsOf)
        .containsExactly(List.of(FIRST), List.of(FIRST, SECOND));
  }

  @Test
  void joinsFragments() {
    Fragments fragments = new Fragments();
    List<Message> joined = all(Message.Fragment.class).stream().map(fragments::add).toList();

    assertThat(first(Message.Fragment.class).txn()).isEqualTo(TXN);
    assertThat(plain((Message.Change) joined.get(1)))
        .isEqualTo(change(FIRST, SECOND, true, TIME, TXN, END));
    assertThat(rowsOf((Message.Rows) joined.get(3))).containsExactly(SECOND);
  }

  @Test
  void readsControlRecords() {
    assertThat(first(Message.Resume.class))
        .extracting(m -> m.position(), m -> m.serverUuid(), m -> m.head(), m -> m.topicEnd())
        .containsExactly(TXN, UUID, END, 41L);
    assertThat(first(Message.Resume.class).scope().exclude()).containsExactly("shop\\.tmp");
    assertThat(first(Message.Heartbeat.class))
        .extracting(m -> m.position(), m -> m.serverUuid(), m -> m.time())
        .containsExactly(Position.parse("binlog.000002:300"), UUID, TIME);
    assertThat(first(Message.Ddl.class))
        .extracting(m -> m.databaseCollation(), m -> m.time(), m -> m.txn(), m -> m.position())
        .containsExactly("utf8mb4_bin", TIME, TXN, END);
    assertThat(first(Message.Schemas.class))
        .extracting(m -> m.complete(), m -> m.checksums(), m -> m.tables().get(0).estimatedRows())
        .containsExactly(true, true, 1200L);
    assertThat(List.of(first(Message.Range.class).chunk(), first(Message.Checksum.class).chunk()))
        .allSatisfy(
            chunk ->
                assertThat(chunk)
                    .extracting(
                        c -> c.table(),
                        c -> c.fingerprint(),
                        c -> c.keys(),
                        c -> c.changedKeys(),
                        c -> c.since())
                    .containsExactly(
                        TABLE,
                        layout.fingerprint(),
                        new KeyRange(key(1), key(9)),
                        List.of(key(5)),
                        END));
    assertThat(first(Message.RangeEnd.class).whole()).isTrue();
    assertThat(first(Message.Checksum.class).digest()).isEqualTo(new Digest(7, -2));
    assertThat(first(Message.Stalled.class).reason()).isEqualTo("It is locked.");
    assertThat(first(Message.Recopy.class))
        .extracting(m -> m.tables(), m -> m.connector())
        .containsExactly(List.of(TABLE), "shop-sink");
    assertThat(first(Message.Notice.class).text()).isEqualTo("A new stream begins.");
  }

  @Test
  void readsWhatFormatTwoAdded() {
    boolean added = !folder.endsWith("v1");
    Lineage.Ancestor origin =
        new Lineage.Ancestor(UUID, new TableId("origin", "lines"), "origin-sink");

    assertThat(first(Message.Schemas.class).tables().get(0))
        .extracting(t -> t.autoIncrement(), t -> t.lineage())
        .containsExactly(
            added ? new BigInteger("18446744073709551615") : null,
            added ? new Lineage(List.of(origin), true) : null);
    assertThat(first(Message.Checksum.class).chunk().autoIncrement())
        .isEqualTo(added ? BigInteger.valueOf(500003) : null);
  }

  @Test
  void keepsEveryFieldOfAControlRecord() throws IOException {
    for (String line : lines) {
      JsonNode record = schemas ? JSON.readTree(line).get("payload") : JSON.readTree(line);
      if (record.has("body")) {
        Message message = envelopes.get(record.get("seq").asInt()).message();
        Golden.assertHolds(
            JSON.readTree(Json.write(message)),
            JSON.readTree(record.get("body").asText()),
            record.get("op").asText());
      }
    }
  }

  @Test
  void writesTheSameRowRecords() throws InterruptedException {
    RecordEncoder encoder = new RecordEncoder("5712ea30aaaa", "0123456789ab");
    List<Struct> values = new ArrayList<>();
    RecordEncoder.Output output = (value, estimatedBytes, last) -> values.add(value);
    for (Message.Change change : changes()) {
      encoder.change(layout, change, output);
    }
    encoder.rows(layout, List.of(FIRST), 1, output);

    assertThat(values)
        .map(value -> converter.fromConnectData("t", value.schema(), value))
        .map(bytes -> new String(bytes, StandardCharsets.UTF_8))
        .containsExactly(
            lines.get(0),
            lines.get(1),
            lines.get(2),
            lines.get(4).replace("\"seq\":6", "\"seq\":3"));
  }

  /** Another version of zstd may compress to other bytes, so this compares what they open to. */
  @Test
  void readsAndWritesThePacksOfFormatFour() throws IOException, InterruptedException {
    RecordEncoder encoder = new RecordEncoder("5712ea30aaaa", "0123456789ab");
    List<Struct> values = new ArrayList<>();
    RecordEncoder.Output output = (value, estimatedBytes, last) -> values.add(value);
    PackedChanges pack = null;
    for (Message.Change change : changes()) {
      pack = encoder.pack(pack, change, 100);
    }
    values.add(pack.value());
    encoder.rows(layout, List.of(FIRST, SECOND), 100, output);
    RecordEncoder cutting = new RecordEncoder("5712ea30aaaa", "0123456789ab", 100, 100);
    Message.Notice notice = new Message.Notice("é".repeat(100));
    cutting.change(layout, changes().get(0), output);
    cutting.control(notice, output);
    List<String> written =
        values.stream()
            .map(value -> converter.fromConnectData("t", value.schema(), value))
            .map(bytes -> new String(bytes, StandardCharsets.UTF_8))
            .toList();
    Path file = GOLDEN.resolve(schemas ? "v4/packs-with-schemas.jsonl" : "v4/packs.jsonl");
    for (List<String> records : List.of(Files.readAllLines(file), written)) {
      List<Message> read = joined(records);
      assertThat(read.subList(0, 3))
          .map(change -> plain((Message.Change) change))
          .isEqualTo(changes());
      assertThat(rowsOf((Message.Rows) read.get(3))).containsExactly(FIRST, SECOND);
      assertThat(plain((Message.Change) read.get(4))).isEqualTo(changes().get(0));
      assertThat(read.subList(5, read.size())).containsExactly(notice);
    }
  }

  private List<Message> joined(List<String> records) {
    RecordDecoder decoder = new RecordDecoder();
    Fragments fragments = new Fragments();
    return records.stream()
        .map(line -> converter.toConnectData("t", line.getBytes(StandardCharsets.UTF_8)).value())
        .flatMap(value -> decoder.decode(value).stream().map(Envelope::message))
        .map(message -> message instanceof Message.Fragment piece ? fragments.add(piece) : message)
        .filter(Objects::nonNull)
        .toList();
  }

  @Test
  void readsRequests() throws IOException {
    String shape = KeySignature.of(definition);

    assertThat(request("request.json"))
        .extracting(Request::connector, Request::offset, Request::catalog, Request::needs)
        .containsExactly(
            "shop-sink",
            42L,
            true,
            List.of(
                new Request.Need(Request.Kind.COPY, TABLE, new KeyRange(key(1), null), shape),
                Request.Need.whole(Request.Kind.CHECKSUM, null),
                new Request.Need(Request.Kind.REPAIR, TABLE, new KeyRange(key(1), key(9)), shape),
                Request.Need.whole(Request.Kind.RECOPY, TABLE)));
    assertThat(request("request-of-operator.json"))
        .extracting(Request::connector, Request::offset, Request::catalog)
        .containsExactly(null, Request.OPERATOR, false);
  }

  private Request request(String file) throws IOException {
    return Json.read(Files.readString(folder.resolve(file)), Request.class);
  }

  private List<Message.Change> changes() {
    return List.of(
        change(null, FIRST, false, TIME, TXN, null),
        change(FIRST, UPDATED, true, TIME, null, null),
        change(SECOND, null, true, TIME + 1, null, END));
  }

  private Message.Change change(
      Row before, Row after, boolean cascades, long time, Position txn, Position end) {
    return new Message.Change(
        TABLE, layout.fingerprint(), image(before), image(after), cascades, time, txn, end);
  }

  /** The change with images that compare by their values. */
  private Message.Change plain(Message.Change change) {
    assertThat(change.table()).isEqualTo(TABLE);
    assertThat(change.fingerprint()).isEqualTo(layout.fingerprint());
    return change(
        change.before() == null ? null : change.before().row(layout),
        change.after() == null ? null : change.after().row(layout),
        change.cascades(),
        change.time(),
        change.txn(),
        change.position());
  }

  private List<Row> rowsOf(Message.Rows rows) {
    assertThat(rows.table()).isEqualTo(TABLE);
    assertThat(rows.fingerprint()).isEqualTo(layout.fingerprint());
    return rows.rows().stream().map(image -> image.row(layout)).toList();
  }

  private static Image image(Row row) {
    return row == null ? null : new Image.Plain(row);
  }

  private static Row key(long id) {
    return new Row(id, "é", new byte[] {0, -1});
  }

  private <T> List<T> all(Class<T> type) {
    return envelopes.stream()
        .map(Envelope::message)
        .filter(type::isInstance)
        .map(type::cast)
        .toList();
  }

  private <T> T first(Class<T> type) {
    return all(type).get(0);
  }
}

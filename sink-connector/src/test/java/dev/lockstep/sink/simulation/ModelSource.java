package dev.lockstep.sink.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.common.ddl.Logged;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.Image;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.Messages;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.Buckets;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.wire.Json;
import dev.lockstep.common.wire.PackedChanges;
import dev.lockstep.common.wire.RecordEncoder;
import dev.lockstep.sink.memory.Tables;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.connect.data.Struct;

/** A model of a source task. Its records come from the real encoder, with packs and fragments. */
final class ModelSource {
  private static final int ROWS_PER_RECORD = 5;
  private static final int BUCKETS = 8;

  /** A stored offset: all up to transaction {@code at} is in the topic. */
  record Offset(String stream, int at) {}

  private record Queued(Supplier<Struct> value, Offset offset) {}

  /** What is left of a scan, which began as {@code span}. */
  private record Scan(
      Request.Kind kind, Layout layout, KeyRange span, Row after, Buckets buckets) {}

  private final History history;
  private final boolean onRequest;
  private final List<Struct> topic;
  private final Random random;
  private final InstantSource clock;
  private final Deque<Queued> queue = new ArrayDeque<>();
  private final List<Struct> lastBatch = new ArrayList<>();
  private final List<Scan> scans = new ArrayList<>();
  private RecordEncoder encoder;
  private PackedChanges pack;
  private Offset emitted;
  private Offset acknowledged;
  private int read;
  private Scan reading;
  private int lowWatermark;
  private int snapshot;

  ModelSource(
      History history,
      List<Struct> topic,
      Random random,
      InstantSource clock,
      Offset stored,
      boolean onRequest)
      throws InterruptedException {
    this.onRequest = onRequest;
    this.history = history;
    this.topic = topic;
    this.random = random;
    this.clock = clock;
    emitted = stored == null ? new Offset(newId(), history.head()) : stored;
    connect();
    if (stored == null && !onRequest) {
      scanAll(Request.Kind.COPY);
    }
  }

  private String newId() {
    return Integer.toHexString(random.nextInt());
  }

  private void connect() throws InterruptedException {
    encoder = new RecordEncoder(emitted.stream(), newId());
    read = emitted.at();
    reading = null;
    scans.clear();
    control(
        Messages.resume(
            here(), History.UUID, history.boundary(history.head()), topic.size(), Tables.SCOPE),
        read);
    listTables();
  }

  /** Loses the binlog connection, inside a transaction if there is one to read. */
  void reconnect() throws InterruptedException {
    if (!caughtUp()) {
      List<Message> parts = parts(read + 1);
      for (Message part : parts.subList(0, random.nextInt(Math.max(1, parts.size())))) {
        emit(part, emitted.at());
      }
    }
    connect();
  }

  boolean caughtUp() {
    return read == history.head();
  }

  void readTransaction() throws InterruptedException {
    if (!caughtUp()) {
      List<Message> parts = parts(++read);
      for (int i = 0; i < parts.size(); i++) {
        emit(parts.get(i), i == parts.size() - 1 ? read : emitted.at());
      }
    }
  }

  private List<Message> parts(int n) {
    List<Message> parts = new ArrayList<>();
    if (history.transaction(n).hasDdl()) {
      parts.add(
          new Message.Ddl(
              Logged.of("CREATE TABLE other.t (a INT)"),
              null,
              clock.millis(),
              history.id(n),
              null));
    }
    List<History.Change> changes = history.transaction(n).changes();
    for (int i = 0; i < changes.size(); i++) {
      History.Change row = changes.get(i);
      Message.Change change =
          new Message.Change(
              row.layout().table(),
              row.layout().fingerprint(),
              image(row.before()),
              image(row.after()),
              false,
              clock.millis(),
              i == 0 ? history.id(n) : null,
              i == changes.size() - 1 ? history.boundary(n) : null);
      parts.addAll(perhapsInFragments(change, change.txn()));
    }
    return parts;
  }

  private static Image image(Row row) {
    return row == null ? null : new Image.Plain(row);
  }

  private List<Message> perhapsInFragments(Message message, Position txn) {
    if (random.nextInt(16) > 0) {
      return List.of(message);
    }
    byte[] json = Json.write(message).getBytes(UTF_8);
    return List.of(
        Messages.fragment(0, false, txn, Arrays.copyOf(json, 20)),
        Messages.fragment(1, true, txn, Arrays.copyOfRange(json, 20, json.length)));
  }

  void heartbeat() throws InterruptedException {
    control(Messages.heartbeat(here(), History.UUID, clock.millis()), read);
  }

  private void listTables() throws InterruptedException {
    atBoundary(
        new Message.Schemas(
            History.TABLES.stream().map(table -> new Message.Schemas.Table(table, 0)).toList(),
            true,
            Tables.SCOPE,
            true,
            List.of(),
            onRequest,
            null,
            List.of()));
  }

  void scanAll(Request.Kind kind) {
    History.LAYOUTS.forEach(layout -> schedule(kind, layout, KeyRange.ALL, null));
  }

  /** As an operator's {@code lockstep recopy} does. */
  void recopy(Layout layout) throws InterruptedException {
    atBoundary(new Message.Recopy(List.of(layout.table()), null));
  }

  void serve(Request request) throws InterruptedException {
    if (request.catalog()) {
      listTables();
    }
    for (Request.Need need : request.needs()) {
      schedule(need.kind(), layoutOf(need.table()), need.keys(), need.buckets());
    }
  }

  private void schedule(Request.Kind kind, Layout layout, KeyRange span, Buckets buckets) {
    if (scans.stream().noneMatch(scan -> scan.kind() == kind && scan.layout().equals(layout))) {
      scans.add(new Scan(kind, layout, span, span.after(), buckets));
    }
  }

  boolean hasScans() {
    return !scans.isEmpty();
  }

  /** Takes a chunk's low watermark, or its snapshot, or emits it once the stream is past that. */
  void stepChunk() throws InterruptedException {
    if (reading == null) {
      reading = scans.isEmpty() ? null : scans.get(random.nextInt(scans.size()));
      lowWatermark = read;
      snapshot = -1;
    } else if (snapshot < 0) {
      snapshot = read + random.nextInt(history.head() - read + 1);
    } else if (read >= snapshot) {
      Scan scan = reading;
      reading = null;
      Row limit = scan.span().upTo();
      long end =
          (scan.after() == null ? 0 : Tables.keyOf(scan.after()))
              + 1
              + random.nextInt(History.KEYS);
      boolean last = end >= (limit == null ? History.KEYS : Tables.keyOf(limit));
      KeyRange range = new KeyRange(scan.after(), last ? limit : new Row(end));
      emitChunk(scan, range);
      scans.remove(scan);
      if (!last) {
        scans.add(new Scan(scan.kind(), scan.layout(), scan.span(), range.upTo(), scan.buckets()));
      } else if (scan.kind() == Request.Kind.REPAIR) {
        scans.add(
            new Scan(
                Request.Kind.CHECKSUM,
                scan.layout(),
                scan.span(),
                scan.span().after(),
                scan.buckets()));
      }
    }
  }

  private void emitChunk(Scan scan, KeyRange range) throws InterruptedException {
    Layout layout = scan.layout();
    List<Row> changedKeys =
        IntStream.rangeClosed(lowWatermark + 1, read)
            .boxed()
            .flatMap(n -> history.transaction(n).changes().stream())
            .filter(change -> change.layout().equals(layout))
            .flatMap(change -> Stream.of(change.before(), change.after()))
            .filter(Objects::nonNull)
            .map(layout::keyOf)
            .distinct()
            .toList();
    Message.Chunk chunk =
        new Message.Chunk(
            layout.table(),
            layout.fingerprint(),
            range,
            changedKeys,
            history.boundary(lowWatermark),
            null,
            scan.buckets());
    List<Row> rows =
        Tables.select(history.rows(snapshot, layout.table()), range, changedKeys, scan.buckets());
    if (scan.kind() == Request.Kind.CHECKSUM) {
      atBoundary(
          new Message.Checksum(
              chunk,
              Tables.digest(rows),
              scan.buckets() == null ? Tables.sums(rows, BUCKETS) : null,
              null,
              false));
      return;
    }
    atBoundary(new Message.Range(chunk, false));
    encoder.rows(layout, rows, ROWS_PER_RECORD, output(emitted.at()));
    control(new Message.RangeEnd(true), emitted.at());
  }

  private void atBoundary(Message message) throws InterruptedException {
    if (emitted.at() != read) {
      heartbeat();
    }
    for (Message part : perhapsInFragments(message, null)) {
      control(part, emitted.at());
    }
  }

  private Position here() {
    return history.boundary(read);
  }

  private void emit(Message message, int at) throws InterruptedException {
    if (!(message instanceof Message.Change change)) {
      control(message, at);
    } else if (random.nextInt(4) == 0) {
      encoder.change(layoutOf(change.table()), change, output(at));
    } else {
      PackedChanges holder = encoder.pack(pack, change, ROWS_PER_RECORD);
      if (holder.equals(pack)) {
        queue.removeLast();
      }
      enqueue(holder::value, at);
      pack = holder.full() ? null : holder;
    }
  }

  private static Layout layoutOf(TableId table) {
    return History.LAYOUTS.stream()
        .filter(layout -> layout.table().equals(table))
        .findAny()
        .orElseThrow();
  }

  private void control(Message message, int at) throws InterruptedException {
    encoder.control(message, output(at));
  }

  private RecordEncoder.Output output(int at) {
    return (value, estimatedBytes, last) -> enqueue(() -> value, at);
  }

  private void enqueue(Supplier<Struct> value, int at) {
    emitted = new Offset(emitted.stream(), at);
    queue.add(new Queued(value, emitted));
  }

  /** Kafka acknowledges a batch, and keeps it unless it is {@code lost}. */
  void send(int records, boolean lost) {
    lastBatch.clear();
    while (lastBatch.size() < records && !queue.isEmpty()) {
      acknowledged = queue.element().offset();
      lastBatch.add(queue.remove().value().get());
    }
    pack = queue.isEmpty() ? null : pack;
    if (!lost) {
      topic.addAll(lastBatch);
    }
  }

  void repeatBatch() {
    topic.addAll(lastBatch);
  }

  /** What an offset flush would store now; null if nothing. */
  Offset acknowledged() {
    return acknowledged;
  }
}

package dev.lockstep.testbed.simulation;

import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.Envelope;
import dev.lockstep.common.stream.Image;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.wire.Json;
import dev.lockstep.source.plan.ChangeWindow;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Random;

/** A source task with its outbox. It sweeps the table without end, so no sink has to ask. */
final class ModelSource {
  /** A stored offset: all up to transaction {@code at} is in the topic. */
  record Offset(String stream, int at) {}

  private record Pending(Envelope envelope, Offset offset) {}

  private final History history;
  private final List<Envelope> topic;
  private final Random random;
  private final Deque<Pending> queue = new ArrayDeque<>();
  private final List<Envelope> lastBatch = new ArrayList<>();
  private Offset emitted;
  private Offset acknowledged;
  private String run;
  private long seq;
  private int read;

  private ChangeWindow window;
  private int snapshot;
  private Row sweptTo;
  private boolean copying;

  ModelSource(History history, List<Envelope> topic, Random random, Offset stored) {
    this.history = history;
    this.topic = topic;
    this.random = random;
    emitted = stored == null ? new Offset(newId(), history.head()) : stored;
    connect();
  }

  private String newId() {
    return Integer.toHexString(random.nextInt());
  }

  private void connect() {
    run = newId();
    seq = 0;
    read = emitted.at();
    window = null;
    sweptTo = null;
    Position head = history.boundary(history.head());
    put(new Message.Resume(here(), History.UUID, head, topic.size(), History.SCOPE), read);
  }

  /** Loses the binlog connection, inside a transaction if there is one to read. */
  void reconnect() {
    if (!caughtUp()) {
      List<Message> parts = parts(read + 1);
      parts.subList(0, random.nextInt(Math.max(1, parts.size()))).forEach(this::put);
    }
    connect();
  }

  boolean caughtUp() {
    return read == history.head();
  }

  void readTransaction() {
    if (caughtUp()) {
      return;
    }
    List<Message> parts = parts(++read);
    for (int i = 0; i < parts.size(); i++) {
      put(parts.get(i), i == parts.size() - 1 ? read : emitted.at());
    }
    if (window != null) {
      for (History.Edit edit : history.transaction(read).edits()) {
        window.changed(history.id(read), History.LAYOUT, edit.before(), edit.after(), false);
      }
    }
  }

  /** The time of each part is its transaction's number, by which the model's target checks it. */
  private List<Message> parts(int n) {
    List<Message> parts = new ArrayList<>();
    if (history.transaction(n).creates()) {
      parts.add(new Message.Ddl(null, null, n, history.id(n), null));
    }
    List<History.Edit> edits = history.transaction(n).edits();
    for (int i = 0; i < edits.size(); i++) {
      Message.Change change =
          new Message.Change(
              History.TABLE.id(),
              History.LAYOUT.fingerprint(),
              image(edits.get(i).before()),
              image(edits.get(i).after()),
              false,
              n,
              i == 0 ? history.id(n) : null,
              i == edits.size() - 1 ? history.boundary(n) : null);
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
    byte[] json = Json.write(message).getBytes(StandardCharsets.UTF_8);
    return List.of(
        new Message.Fragment(0, false, txn, Arrays.copyOf(json, 20)),
        new Message.Fragment(1, true, txn, Arrays.copyOfRange(json, 20, json.length)));
  }

  void heartbeat() {
    put(new Message.Heartbeat(here(), History.UUID, read), read);
  }

  void listTables() {
    view(new Message.Schemas(List.of(), true, History.SCOPE, true));
  }

  /** Opens a window, or takes its snapshot, or emits its view once the stream is past that. */
  void stepView() {
    if (window == null) {
      window = new ChangeWindow(History.LAYOUT, List.of(), here());
      snapshot = -1;
    } else if (snapshot < 0) {
      snapshot = read + random.nextInt(history.head() - read + 1);
    } else if (read >= snapshot) {
      long end = (sweptTo == null ? 0 : History.keyOf(sweptTo)) + 1 + random.nextInt(History.KEYS);
      KeyRange range = new KeyRange(sweptTo, end < History.KEYS ? new Row(end) : null);
      copying = sweptTo == null ? !copying : copying;
      emit(range, window.unchanged(History.select(history.state(snapshot), range, List.of())));
      sweptTo = range.upTo();
      window = null;
    }
  }

  private void emit(KeyRange range, List<Row> rows) {
    if (!copying) {
      view(new Message.Checksum(window.view(range), History.digest(rows)));
      return;
    }
    view(new Message.Range(window.view(range)));
    for (Row row : rows) {
      view(new Message.Rows(History.TABLE.id(), History.LAYOUT.fingerprint(), List.of(image(row))));
    }
    put(new Message.RangeEnd(true));
  }

  private void view(Message message) {
    if (emitted.at() != read) {
      heartbeat();
    }
    perhapsInFragments(message, null).forEach(this::put);
  }

  private Position here() {
    return history.boundary(read);
  }

  private void put(Message message) {
    put(message, emitted.at());
  }

  private void put(Message message, int at) {
    emitted = new Offset(emitted.stream(), at);
    queue.add(new Pending(new Envelope(emitted.stream(), run, seq++, message), emitted));
  }

  /** Kafka acknowledges a batch, and keeps it unless it is {@code lost}. */
  void send(int records, boolean lost) {
    lastBatch.clear();
    while (lastBatch.size() < records && !queue.isEmpty()) {
      acknowledged = queue.element().offset();
      lastBatch.add(queue.remove().envelope());
    }
    if (!lost) {
      topic.addAll(lastBatch);
    }
  }

  void repeatBatch() {
    topic.addAll(lastBatch);
  }

  /** What a flush would store now; null if nothing. */
  Offset acknowledged() {
    return acknowledged;
  }
}

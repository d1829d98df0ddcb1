package dev.lockstep.sink.memory;

import dev.lockstep.common.ddl.Logged;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.Image;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.Messages;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.wire.RecordEncoder;
import dev.lockstep.sink.tables.TargetTable;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.ErrantRecordReporter;

/** A scripted stream and one sink, for tests of the apply loop's decisions. */
public final class Scenario {
  private static final String UUID = "3e11fa47-71ca-11e1-9e33-c80aa9429562";

  public final MemoryServer server = new MemoryServer();
  private final List<Struct> records = new ArrayList<>();
  public final MemoryTopic topic = new MemoryTopic(records, offset -> 0);
  private final RecordEncoder encoder = new RecordEncoder("stream", "run");
  private final Map<String, String> settings = new HashMap<>();
  private ErrantRecordReporter deadLetters;
  private MemoryTask task;
  private Instant now = Instant.parse("2030-01-01T00:00:00Z");
  private int transactions = 1;

  public Scenario() {
    emit(Messages.resume(position(), UUID, position(), 0, Tables.SCOPE));
  }

  /** A sink that holds the tables {@code a} and {@code b}, both copied and empty. */
  public static Scenario following() {
    Scenario scenario =
        new Scenario()
            .schemas(Tables.table("a"), Tables.table("b"))
            .chunk("a", KeyRange.ALL)
            .chunk("b", KeyRange.ALL)
            .settle();
    scenario.server.events.clear();
    return scenario;
  }

  /** The next step starts a new task with this setting. */
  public Scenario set(String key, String value) {
    settings.put(key, value);
    return restart();
  }

  public Scenario deadLetters(ErrantRecordReporter queue) {
    deadLetters = queue;
    return restart();
  }

  public Scenario restart() {
    task = null;
    return this;
  }

  /** The position after the last transaction that has ended. */
  public Position position() {
    return Position.parse(UUID + ":1-" + transactions);
  }

  public Position nextId() {
    return Position.parse(UUID + ":" + (transactions + 1));
  }

  public Scenario schemas(TableDefinition... tables) {
    return emit(
        Messages.schemas(
            Stream.of(tables).map(table -> Messages.described(table, 0)).toList(),
            true,
            Tables.SCOPE,
            true));
  }

  /** A transaction that inserts the rows. */
  public Scenario insert(String table, Row... rows) {
    for (int i = 0; i < rows.length; i++) {
      change(table, rows[i], i == 0, i == rows.length - 1);
    }
    return this;
  }

  public Scenario change(String table, Row after, boolean first, boolean last) {
    Layout layout =
        Layout.of(
            Tables.table(Tables.id(table), List.of("id", "v", "extra").subList(0, after.size())));
    Position id = first ? nextId() : null;
    transactions += last ? 1 : 0;
    return emit(
        new Message.Change(
            layout.table(),
            layout.fingerprint(),
            null,
            new Image.Plain(after),
            false,
            now.toEpochMilli(),
            id,
            last ? position() : null));
  }

  public Scenario ddl(String sql) {
    Position id = nextId();
    transactions++;
    return emit(new Message.Ddl(Logged.of(sql), null, now.toEpochMilli(), id, position()));
  }

  public Scenario chunk(String table, KeyRange keys, Row... rows) {
    Message.Chunk chunk = chunkOf(table, keys);
    emit(new Message.Range(chunk, false));
    try {
      encoder.rows(
          Layout.of(Tables.table(table)),
          List.of(rows),
          10,
          (value, estimatedBytes, last) -> records.add(value));
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
    return emit(new Message.RangeEnd(true));
  }

  public Scenario checksum(String table, Row... rows) {
    return emit(Messages.checksum(chunkOf(table, KeyRange.ALL), Tables.digest(List.of(rows))));
  }

  private Message.Chunk chunkOf(String table, KeyRange keys) {
    return Messages.chunk(
        Tables.id(table),
        Layout.of(Tables.table(table)).fingerprint(),
        keys,
        List.of(),
        position());
  }

  public Scenario emit(Message message) {
    try {
      encoder.control(message, (value, estimatedBytes, last) -> records.add(value));
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
    return this;
  }

  /** Kafka gets an earlier record once more. */
  public Scenario repeatRecord(long offset) {
    records.add(records.get(Math.toIntExact(offset)));
    return this;
  }

  /** The last record never reaches the topic. */
  public Scenario loseLastRecord() {
    records.remove(records.size() - 1);
    return this;
  }

  public Scenario after(Duration time) {
    now = now.plus(time);
    return this;
  }

  /** One step over all that is in the topic, with no time passing. */
  public Scenario step() {
    return step(0);
  }

  /** As {@link #step()}, with each message taken to have this size. */
  public Scenario step(long bytesEach) {
    if (task == null) {
      task = new MemoryTask(server, topic, settings, deadLetters, () -> now);
      task.step(0, item -> item);
    }
    task.step(Integer.MAX_VALUE, item -> MemoryTask.resized(item, bytesEach));
    return this;
  }

  /**
   * Enough steps to connect again, to apply all records, to finish digests and to send requests.
   */
  public Scenario settle() {
    for (int i = 0; i < 5; i++) {
      after(Duration.ofSeconds(1)).step();
      IntStream.range(0, 3).forEach(task::runJob);
    }
    return this;
  }

  public long acknowledged() {
    return task.acknowledged();
  }

  public Collection<Row> rows(String table) {
    return server.rows(Tables.id(table));
  }

  public TargetTable stored(String table) {
    return server.tables().at(Tables.id(table));
  }

  /** The events on the target, but for commits. */
  public List<String> ddlEvents() {
    return server.events.stream().filter(event -> !event.equals("commit")).toList();
  }

  public static Row row(long id) {
    return new Row(id, 0L);
  }
}

package dev.lockstep.sink.apply;

import static dev.lockstep.sink.memory.Scenario.row;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.Image;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.Messages;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.wire.RecordEncoder;
import dev.lockstep.sink.inbox.Inbox;
import dev.lockstep.sink.memory.MemoryServer;
import dev.lockstep.sink.memory.MemoryTask;
import dev.lockstep.sink.memory.MemoryTopic;
import dev.lockstep.sink.memory.Tables;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.connect.data.Struct;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A source that was down for two hours comes back, to a sink that is meant to stay in the past. */
class NewStreamTest {
  private static final String UUID = "3e11fa47-71ca-11e1-9e33-c80aa9429562";
  private static final Layout LAYOUT = Layout.of(Tables.table("a"));
  private static final Position START = Position.parse(UUID + ":1");
  private static final Position LATER = Position.parse(UUID + ":1-2");
  private static final Instant BEGAN = Instant.parse("2030-01-01T00:00:00Z");
  private static final Map<String, String> AN_HOUR = Map.of("apply.delay.ms", "3600000");

  private final MemoryServer server = new MemoryServer();
  private final List<Struct> records = new ArrayList<>();
  private final List<Instant> written = new ArrayList<>();
  private Instant now = BEGAN;
  private RecordEncoder encoder;

  @BeforeEach
  void copyOneRow() throws InterruptedException {
    beginRun("first", START);
    copy(START, row(1));
    assertThat(rowsAfterRunning(Map.of())).containsExactly(row(1));
    now = now.plus(Duration.ofHours(2));
  }

  @Test
  void aNewStreamWaitsForTheDelay() throws InterruptedException {
    beginRun("second", LATER);
    copy(LATER);

    assertThat(rowsAfterRunning(AN_HOUR)).containsExactly(row(1));
    assertThat(server.tables().at(LAYOUT.table()).progress().copied()).isTrue();

    now = now.plus(Duration.ofHours(1));
    assertThat(rowsAfterRunning(AN_HOUR)).isEmpty();
  }

  @Test
  void aNewRunsBacklogIsDueAtOnceButItsRecopyWaits() throws InterruptedException {
    beginRun("first", START);
    emit(
        new Message.Change(
            LAYOUT.table(),
            LAYOUT.fingerprint(),
            null,
            new Image.Plain(row(2)),
            false,
            BEGAN.toEpochMilli(),
            Position.parse(UUID + ":2"),
            LATER));
    emit(new Message.Recopy(List.of(LAYOUT.table()), null));
    copy(LATER);

    assertThat(rowsAfterRunning(AN_HOUR)).containsExactly(row(1), row(2));
  }

  @Test
  void aNewStreamDoesNotPassAStopTime() throws InterruptedException {
    beginRun("second", LATER);
    copy(LATER);

    String stop = BEGAN.plus(Duration.ofHours(1)).toString();
    assertThat(rowsAfterRunning(Map.of("stop.before.time", stop))).containsExactly(row(1));
  }

  private void beginRun(String stream, Position at) throws InterruptedException {
    encoder = new RecordEncoder(stream, "run" + records.size());
    emit(Messages.resume(at, UUID, LATER, records.size(), Tables.SCOPE));
  }

  private void copy(Position at, Row... rows) throws InterruptedException {
    List<Message.Schemas.Table> tables = List.of(Messages.described(Tables.table("a"), 0));
    emit(Messages.schemas(tables, true, Tables.SCOPE, true));
    emit(
        new Message.Range(
            Messages.chunk(LAYOUT.table(), LAYOUT.fingerprint(), KeyRange.ALL, List.of(), at),
            false));
    encoder.rows(LAYOUT, List.of(rows), 10, this::add);
    emit(new Message.RangeEnd(true));
  }

  private void emit(Message message) throws InterruptedException {
    encoder.control(message, this::add);
  }

  private void add(Struct value, long estimatedBytes, boolean last) {
    records.add(value);
    written.add(now);
  }

  private Collection<Row> rowsAfterRunning(Map<String, String> settings) {
    MemoryTask task =
        new MemoryTask(server, new MemoryTopic(records, offset -> 0), settings, null, () -> now);
    for (int step = 0; step < 5; step++) {
      now = now.plusSeconds(1);
      task.step(Integer.MAX_VALUE, this::withTimestamp);
      IntStream.range(0, 3).forEach(task::runJob);
    }
    return server.rows(LAYOUT.table());
  }

  private Inbox.Item withTimestamp(Inbox.Item item) {
    long time = written.get((int) item.offset()).toEpochMilli();
    return new Inbox.Item(item.offset(), item.last(), item.envelope(), null, 0, null, time);
  }
}

package dev.lockstep.sink.apply;

import static dev.lockstep.sink.memory.Scenario.row;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.memory.MemoryServer.Copy;
import dev.lockstep.sink.memory.Scenario;
import dev.lockstep.sink.memory.Tables;
import java.util.List;
import org.junit.jupiter.api.Test;

class CopyWriterPoolTest {
  private static final KeyRange FIRST = new KeyRange(null, new Row(3L));
  private static final KeyRange SECOND = new KeyRange(new Row(3L), new Row(6L));
  private static final KeyRange REST = new KeyRange(new Row(6L), null);

  private final Scenario sink =
      new Scenario()
          .schemas(
              Tables.table("a"),
              Tables.table(
                  "child", "FOREIGN KEY (v) REFERENCES a (id) ON DELETE CASCADE ON UPDATE CASCADE"),
              Tables.table("coded", "UNIQUE KEY (v)"))
          .step();

  @Test
  void spreadsATableWithASecondUniqueKeyUntilAChangeComesForIt() {
    sink.chunk("coded", FIRST, new Row(1L, 1L))
        .insert("a", row(1))
        .chunk("coded", SECOND, new Row(4L, 4L))
        .insert("coded", new Row(9L, 9L))
        .chunk("coded", new KeyRange(new Row(6L), new Row(7L)), new Row(7L, 7L))
        .chunk("coded", new KeyRange(new Row(7L), null), new Row(8L, 8L))
        .step();

    assertThat(sink.server.copies)
        .containsExactly(
            new Copy(0, true), new Copy(1, true), new Copy(0, false), new Copy(0, false));
  }

  @Test
  void spreadsAChildsChunksButCommitsEarlierChangesFirst() {
    sink.chunk("a", KeyRange.ALL, row(0)).step().server.events.clear();

    sink.chunk("child", FIRST, row(1))
        .chunk("child", SECOND, row(4))
        .insert("a", row(1))
        .chunk("child", REST, row(7))
        .step();

    assertThat(sink.server.events).containsExactly("copy", "copy", "commit", "copy", "commit");
  }

  @Test
  void clearsARangeThatAnEarlierAttemptMayHaveFilled() {
    sink.chunk("a", FIRST, row(1)).step().server.insert(Tables.id("a"), row(5));

    sink.restart().chunk("a", SECOND, row(4)).step();

    assertThat(sink.rows("a")).containsExactly(row(1), row(4));
  }

  @Test
  void clearsARangeThatAnotherChunkOverlapped() {
    sink.chunk("a", FIRST, row(1))
        .chunk("a", new KeyRange(new Row(2L), new Row(6L)), row(5))
        .chunk("a", new KeyRange(new Row(3L), null), row(4))
        .step();

    assertThat(sink.rows("a")).containsExactly(row(1), row(4));
  }

  @Test
  void knowsOfNoEmptyRangeOnceTheCopyHasBegunAgain() {
    sink.emit(new Message.Recopy(List.of(Tables.id("a")), null)).chunk("a", FIRST, row(1)).step();

    assertThat(sink.server.copies).containsExactly(new Copy(0, false));
  }
}

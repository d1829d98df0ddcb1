package dev.lockstep.sink.apply;

import static dev.lockstep.sink.memory.Scenario.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.state.TableState;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.Messages;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.sink.memory.Scenario;
import dev.lockstep.sink.memory.Tables;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StopPointTest {
  private static final String STOP = "stop.before.gtid";
  private static final String SOURCE = "3e11fa47-71ca-11e1-9e33-c80aa9429562";
  private static final String OTHER = "7b22fa47-71ca-11e1-9e33-c80aa9429562";

  @ParameterizedTest
  @CsvSource({
    OTHER + ":3, 0, its UUID is not that of the source",
    SOURCE + ":3000, 1, a delayed sink",
    "binlog.000001:4711, 0, can never be reached",
    SOURCE + ":1, 0, already past its stop"
  })
  void aStopThatCannotBeMetAppliesNothingUntilItIsCorrected(
      String mistyped, String delay, String cause) {
    Scenario sink = Scenario.following().insert("a", row(1));
    String mistake = sink.nextId().toString();
    // More records than the first look at the topic's end covers.
    for (int id = 2; id < 200; id++) {
      sink.insert("a", row(id));
    }

    assertThatThrownBy(sink.set("apply.delay.ms", delay).set(STOP, mistyped)::settle)
        .hasMessageContaining(cause);
    assertThat(sink.rows("a")).isEmpty();

    assertThat(sink.set(STOP, mistake).settle().rows("a")).containsExactly(row(1));
  }

  @Test
  void waitsForATransactionThatTheSourceHasYetToCommit() {
    Scenario sink = Scenario.following().set(STOP, SOURCE + ":3").settle();

    sink.insert("a", row(1)).insert("a", row(2)).insert("a", row(3)).settle();

    assertThat(sink.rows("a")).containsExactly(row(1));
  }

  @Test
  void stopsWaitingForItOnceAnotherServerIsTheSource() {
    Scenario sink = Scenario.following().set(STOP, SOURCE + ":30").settle();

    sink.emit(Messages.heartbeat(sink.position(), OTHER, 0)).insert("a", row(1));

    assertThatThrownBy(sink::settle).hasMessageContainingAll(STOP, OTHER);
    assertThat(sink.rows("a")).isEmpty();
  }

  @Test
  void aRescueWhoseStopLiesWithinARecopyUsesTheCopyBeforeIt() {
    Scenario rescue =
        new Scenario()
            .schemas(Tables.table("a"), Tables.table("b"))
            .chunk("a", KeyRange.ALL, row(1))
            .chunk("b", KeyRange.ALL, row(2));
    rescue
        .emit(Messages.heartbeat(rescue.position(), SOURCE, 0))
        .schemas(Tables.table("a"), Tables.table("b"))
        .emit(new Message.Recopy(List.of(Tables.id("a"), Tables.id("b")), null))
        .chunk("a", KeyRange.ALL, row(1))
        .insert("b", row(3))
        .set(STOP, rescue.nextId().toString())
        .insert("b", row(4))
        .settle()
        .settle();

    assertThat(rescue.rows("b")).containsExactly(row(2), row(3));
    assertThat(rescue.stored("b").state()).isEqualTo(TableState.COPIED);
  }
}

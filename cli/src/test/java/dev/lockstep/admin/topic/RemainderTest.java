package dev.lockstep.admin.topic;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.position.Position;
import dev.lockstep.common.sequence.SequencerState;
import dev.lockstep.common.stream.Envelope;
import dev.lockstep.common.stream.Image;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RemainderTest {
  private static final String UUID = "3e11fa47-71ca-11e1-9e33-c80aa9429562";
  private static final Position APPLIED = Position.parse(UUID + ":1-5");
  private static final Position NEXT = Position.parse(UUID + ":6");
  private static final Position END = Position.parse(UUID + ":1-6");

  @Test
  void aNoticeOrARepeatedRecordLeavesNothingToApply() {
    assertThat(after(record(9, change(NEXT, END)), record(0, new Message.Notice("waiting"))))
        .isEqualTo(Remainder.NOTHING);
  }

  @Test
  void aTransactionWithoutItsEndIsNotWaitedFor() {
    assertThat(after(record(10, change(NEXT, null)), record(11, change(null, null))))
        .isEqualTo(Remainder.HALF_UNIT);
  }

  @Test
  void aWholeTransactionIsWaitedFor() {
    assertThat(after(record(10, change(NEXT, null)), record(11, change(null, END))))
        .isEqualTo(Remainder.BACKLOG);
  }

  @Test
  void aTransactionBehindAMissingRecordDoesNotPassForNothing() {
    assertThat(after(record(11, change(NEXT, END)))).isEqualTo(Remainder.AFTER_GAP);
  }

  /** The sink expects record 10 of its run. */
  private static Remainder after(Envelope... rest) {
    List<SequencerState.Run> runs = List.of(new SequencerState.Run("run", 10, APPLIED, null));
    return Remainder.of(
        new SequencerState("stream", UUID, APPLIED, null, 0, runs, null),
        Stream.of(rest).map(envelope -> new Remainder.Item(envelope, 100)).iterator(),
        message -> true);
  }

  private static Envelope record(long seq, Message message) {
    return new Envelope("stream", "run", seq, message);
  }

  private static Message change(Position txn, Position end) {
    return new Message.Change(
        new TableId("shop", "t"), "", null, new Image.Plain(new Row(1L)), false, 0, txn, end);
  }
}

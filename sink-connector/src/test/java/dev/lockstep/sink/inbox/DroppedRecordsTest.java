package dev.lockstep.sink.inbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.sequence.Decision;
import dev.lockstep.common.stream.Envelope;
import dev.lockstep.common.stream.Message;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DroppedRecordsTest {
  private static final Message.Content MESSAGE = new Message.RangeEnd(true);

  private final DroppedRecords dropped = new DroppedRecords(true);

  @Test
  void suspectsSkippedOffsetsUntilAMessageTakesEffect() {
    dropped.read(4, 7);
    dropped.judged(new Decision(false, false, null, false, false));
    dropped.read(8, 9);
    assertThat(dropped.refusal()).hasMessageContaining("offsets 4 to 6 ");
    dropped.judged(new Decision(false, false, MESSAGE, false, false));
    assertThat(dropped.suspected()).isFalse();
  }

  @Test
  void suspectsNothingWhereConnectCannotDrop() {
    DroppedRecords strict = new DroppedRecords(false);
    strict.read(4, 7);
    assertThat(strict.suspected()).isFalse();
  }

  @ParameterizedTest
  @CsvSource({"0, 0, false", "0, 1, true", "5, 5, false", "5, 6, false", "5, 7, true"})
  void allowsAJoiningSinkOneTransactionMarker(long expected, long offset, boolean refused) {
    dropped.read(expected, offset);
    assertThat(dropped.precede(new Envelope("stream", "run", 3, MESSAGE))).isEqualTo(refused);
  }
}

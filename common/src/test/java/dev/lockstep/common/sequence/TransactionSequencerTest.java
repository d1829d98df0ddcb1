package dev.lockstep.common.sequence;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.Envelope;
import dev.lockstep.common.stream.Image;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.Messages;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class TransactionSequencerTest {
  private static final String UUID = "3e11fa47-71ca-11e1-9e33-c80aa9429562";
  private static final TableFilter SCOPE = new TableFilter(List.of("shop"), List.of(), List.of());

  private final Map<String, Long> seqs = new HashMap<>();
  private TransactionSequencer sequencer = new TransactionSequencer(SequencerState.EMPTY, null);
  private long offset;

  @BeforeEach
  void beginARun() {
    send("old", resume(1, 9));
  }

  @Test
  void hasNoCheckpointInsideATransaction() {
    assertThat(send("old", first(2)).completes()).isFalse();
    assertThat(sequencer.checkpointableState()).isNull();

    assertThat(send("old", last(2)).completes()).isTrue();
    assertThat(sequencer.checkpointableState().position()).isEqualTo(upTo(2));
  }

  @Test
  void skipsARecordThatTheProducerRepeated() {
    send("old", whole(2));
    seqs.merge("old", -1L, Long::sum);

    assertThat(send("old", whole(2)).message()).isNull();
    assertThat(send("old", whole(3)).message()).isNotNull();
  }

  @Test
  void skipsWhatARestartedSourceRepeatsEvenAfterASinkRestart() {
    send("old", whole(2));
    send("new", resume(1, 9));
    sequencer = new TransactionSequencer(sequencer.checkpointableState(), null);

    assertThat(send("new", whole(2)).message()).isNull();
    assertThat(send("new", whole(3)).message()).isNotNull();
  }

  @Test
  void dropsHalfATransactionWhenANewRunBegins() {
    send("old", first(2));

    assertThat(send("new", resume(1, 9)).abandons()).isTrue();
    assertThat(send("new", first(2)).message()).isNotNull();
  }

  @Test
  void rewindsInFavourOfAStaleRunThatFinishesATransactionFirst() {
    send("new", resume(1, 9));
    send("new", first(2));
    send("old", first(2));

    assertThat(send("old", last(2)).rewinds()).isTrue();
    assertThat(sequencer.preference().run()).isEqualTo("old");
  }

  @Test
  void appliesNothingAfterAHoleUntilANewRunCoversIt() {
    seqs.merge("old", 1L, Long::sum);
    assertThat(send("old", whole(3)).message()).isNull();
    assertThat(sequencer.hole()).contains("records 1 to 1 of run old are missing");
    assertThat(sequencer.checkpointableState()).isNull();

    send("new", resume(1, 9));
    assertThat(send("new", whole(2)).message()).isNotNull();
    assertThat(sequencer.hole()).isNull();
  }

  @Test
  void refusesARunThatBeginsBeyondTheAppliedPosition() {
    assertThatThrownBy(() -> send("new", resume(3, 9)))
        .isInstanceOf(CannotResume.class)
        .hasMessageContaining("missing: " + UUID + ":2-3");
  }

  @Test
  void refusesAServerThatLacksWhatWasApplied() {
    send("old", whole(2));

    assertThatThrownBy(() -> send("new", resume(1, 1)))
        .isInstanceOf(CannotResume.class)
        .hasMessageContaining("has diverged");
  }

  @Test
  void skipsAControlMessageFromARunThatIsBehind() {
    send("old", whole(2));
    send("new", resume(1, 9));
    Message stalled = new Message.Stalled(new TableId("shop", "t"), "", false);

    assertThat(send("new", stalled).message()).isNull();
    assertThat(send("old", stalled).message()).isEqualTo(stalled);
  }

  private Decision send(String run, Message message) {
    return sequencer.accept(
        new Envelope("stream", run, seqs.merge(run, 1L, Long::sum) - 1, message), offset++);
  }

  private Message resume(int after, int head) {
    return Messages.resume(upTo(after), UUID, upTo(head), offset, SCOPE);
  }

  private static Message first(int n) {
    return change(Position.parse(UUID + ":" + n), null);
  }

  private static Message last(int n) {
    return change(null, upTo(n));
  }

  private static Message whole(int n) {
    return change(Position.parse(UUID + ":" + n), upTo(n));
  }

  private static Message change(Position txn, Position end) {
    return new Message.Change(
        new TableId("shop", "t"), "", null, new Image.Plain(new Row(1L)), false, 0, txn, end);
  }

  private static Position upTo(int n) {
    return Position.parse(UUID + ":1-" + n);
  }
}

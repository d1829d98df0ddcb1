package dev.lockstep.common.sequence;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.position.FileId;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.Envelope;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.wire.Json;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** Whether a later run reads the binlog that the applied transactions came from. */
class ContinuityTest {
  private static final String A = "3e11fa47-71ca-11e1-9e33-c80aa9429562";
  private static final String B = "7b22fa47-71ca-11e1-9e33-c80aa9429562";
  private static final TableFilter SCOPE = new TableFilter(List.of("shop"), List.of(), List.of());
  private static final FileId FIRST = new FileId(1, 1000);
  private static final FileId SECOND = new FileId(2, 2000);

  private final Map<String, Long> seqs = new HashMap<>();
  private TransactionSequencer sequencer = new TransactionSequencer(SequencerState.EMPTY, null);
  private String stream = "stream";
  private String server = A;
  private long offset;

  private void applyUpTo105() {
    resume("old", A + ":1-100", A + ":1-100", FIRST);
    heartbeat("old", A + ":1-105", FIRST);
  }

  @Test
  void refusesGtidsThatWereIssuedAgainAfterTheStoredOffset() {
    applyUpTo105();
    resume("new", A + ":1-100", A + ":1-110", FIRST);
    heartbeat("new", A + ":1-102", FIRST);

    assertDiverged(() -> heartbeat("new", A + ":1-102", SECOND), A + ":103-105");
  }

  @Test
  void refusesThemWhenTheRunBeginsInTheNewFile() {
    applyUpTo105();

    assertDiverged(() -> resume("new", A + ":1-100", A + ":1-110", SECOND), A + ":101-105");
  }

  @Test
  void refusesAFileThatEndsBeforeTheAppliedOffset() {
    resume("old", "binlog.000001:100", "binlog.000001:100", FIRST);
    heartbeat("old", "binlog.000001:900", FIRST);
    resume("new", "binlog.000001:100", "binlog.000002:5000", FIRST);
    heartbeat("new", "binlog.000001:500", FIRST);

    assertDiverged(() -> heartbeat("new", "binlog.000002:126", SECOND), "binlog.000001:900");
  }

  @Test
  void refusesAFileThatWasWrittenAgainUnderItsNumber() {
    resume("old", A + ":1-100", A + ":1-100", FIRST);
    heartbeat("old", A + ":1-100", SECOND);
    heartbeat("old", A + ":1-105", SECOND);

    assertDiverged(
        () -> resume("new", A + ":1-100", A + ":1-110", new FileId(2, 3000)), A + ":101-105");
  }

  @Test
  void refusesLostTransactionsThatAStaleRunDeliversLate() {
    resume("old", A + ":1-100", A + ":1-100", FIRST);
    resume("new", A + ":1-100", A + ":1-101", SECOND);
    heartbeat("new", A + ":1-101", SECOND);

    assertDiverged(() -> heartbeat("old", A + ":1-105", FIRST), A + ":102-105");
  }

  @Test
  void goesOnAfterACrashThatLostNothing() {
    applyUpTo105();
    resume("new", A + ":1-100", A + ":1-110", FIRST);
    heartbeat("new", A + ":1-105", FIRST);
    heartbeat("new", A + ":1-105", SECOND);
    heartbeat("new", A + ":1-110", SECOND);
    resume("third", A + ":1-100", A + ":1-110", FIRST);
    heartbeat("third", A + ":1-105", FIRST);
    heartbeat("third", A + ":1-105", SECOND);
    heartbeat("third", A + ":1-111", SECOND);

    assertThat(sequencer.position()).hasToString(A + ":1-111");
  }

  @Test
  void goesOnWhenAReplicaFetchesAgainWhatItLost() {
    server = B;
    applyUpTo105();
    resume("new", A + ":1-100", A + ":1-110", SECOND);
    heartbeat("new", A + ":1-110", SECOND);

    assertThat(sequencer.position()).hasToString(A + ":1-110");
  }

  @Test
  void goesOnAfterAFailoverToAServerWithOtherFiles() {
    resume("old", A + ":1-100", A + ":1-100", FIRST);
    heartbeat("old", A + ":1-100," + B + ":1-5", FIRST);
    server = B;
    resume("new", A + ":1-100", A + ":1-100," + B + ":1-9", new FileId(7, 5000));
    heartbeat("new", A + ":1-100," + B + ":1-9", new FileId(7, 5000));

    assertThat(sequencer.position()).hasToString(A + ":1-100," + B + ":1-9");
  }

  @Test
  void refusesANewStreamFromAServerThatWasRestored() {
    applyUpTo105();
    stream = "another";

    assertDiverged(() -> resume("new", A + ":1-90", A + ":1-90", null), A + ":91-105");
  }

  @Test
  void startsOverWithANewStreamFromAServerThatHasItAll() {
    applyUpTo105();
    stream = "another";

    assertThat(resume("new", A + ":1-120", A + ":1-120", SECOND).startsOver()).isTrue();
  }

  private static void assertDiverged(ThrowingCallable step, String lost) {
    assertThatThrownBy(step)
        .hasMessageContaining(lost)
        .isInstanceOfSatisfying(
            CannotResume.class,
            refusal -> assertThat(refusal.fault()).isEqualTo(CannotResume.Fault.DIVERGED));
  }

  private Decision resume(String run, String after, String head, FileId file) {
    return send(
        run,
        new Message.Resume(
            Position.parse(after), server, Position.parse(head), offset, SCOPE, file));
  }

  private void heartbeat(String run, String at, FileId file) {
    send(run, new Message.Heartbeat(Position.parse(at), server, 0, file, null));
  }

  /** The sink restarts after each record. */
  private Decision send(String run, Message message) {
    long seq = seqs.merge(run, 1L, Long::sum) - 1;
    Message read = Json.read(Json.write(message), Message.class);
    Decision decision = sequencer.accept(new Envelope(stream, run, seq, read), offset++);
    String stored = Json.write(sequencer.checkpointableState());
    sequencer = new TransactionSequencer(Json.read(stored, SequencerState.class), null);
    return decision;
  }
}

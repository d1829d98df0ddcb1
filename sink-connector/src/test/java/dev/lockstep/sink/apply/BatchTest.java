package dev.lockstep.sink.apply;

import static dev.lockstep.sink.memory.Scenario.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.state.TableState;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.memory.Scenario;
import dev.lockstep.sink.memory.Tables;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BatchTest {
  private final Scenario sink = Scenario.following();

  @Test
  void commitsAllWaitingTransactionsAtOnceWithTheirCheckpoint() {
    sink.insert("a", row(1), row(2)).insert("b", row(3)).step();

    assertThat(sink.server.events).containsExactly("commit");
    assertThat(sink.rows("a")).containsExactly(row(1), row(2));
    assertThat(sink.rows("b")).containsExactly(row(3));
    assertThat(sink.server.checkpoint().sequencer().position()).isEqualTo(sink.position());
    assertThat(sink.acknowledged()).isEqualTo(sink.topic.extent().end());
  }

  @ParameterizedTest
  @ValueSource(longs = {0, 4 * Batch.MAX_BYTES})
  void showsNoPartOfATransactionUntilItsEnd(long bytesEach) {
    sink.insert("a", row(1)).change("a", row(2), true, false).step(bytesEach).settle();
    assertThat(sink.rows("a")).containsExactly(row(1));
    assertThat(sink.acknowledged()).isEqualTo(sink.topic.extent().end() - 1);

    sink.change("b", row(3), false, true).step(bytesEach);
    assertThat(sink.rows("a")).containsExactly(row(1), row(2));
    assertThat(sink.rows("b")).containsExactly(row(3));
  }

  @Test
  void readsALargeTransactionAgainIfItsEndComesAfterItWasRolledBack() {
    sink.change("a", row(1), true, false)
        .step(4 * Batch.MAX_BYTES)
        .after(Duration.ofSeconds(11))
        .step();

    sink.change("a", row(2), false, true).settle();

    assertThat(sink.rows("a")).containsExactly(row(1), row(2));
  }

  @Test
  void commitsOnlyAfterTheCopyConnectionsHave() {
    sink.emit(new Message.Recopy(List.of(Tables.id("a")), null)).step();
    sink.server.events.clear();

    sink.chunk("a", new KeyRange(null, new Row(5L)), row(1))
        .insert("a", new Row(1L, 7L))
        .chunk("a", new KeyRange(new Row(5L), null), row(6))
        .step();

    assertThat(sink.server.events).containsExactly("copy", "copy", "commit", "commit");
    assertThat(sink.rows("a")).containsExactly(new Row(1L, 7L), row(6));
    assertThat(sink.stored("a").state()).isEqualTo(TableState.COPIED);
  }

  @Test
  void writesTheChangesFromBeforeATablesLastChunkWhileItIsStillBeingCopied() {
    sink.emit(new Message.Recopy(List.of(Tables.id("a")), null)).step();
    List<TableState> onceWritten = new ArrayList<>();
    sink.server.observe(
        event -> {
          if (sink.rows("a").contains(row(1))) {
            onceWritten.add(sink.stored("a").state());
          }
        });

    sink.chunk("a", new KeyRange(null, new Row(5L)))
        .insert("a", row(1))
        .chunk("a", new KeyRange(new Row(5L), null))
        .step();

    assertThat(onceWritten).containsExactly(TableState.COPYING, TableState.COPIED);
  }

  @Test
  void acknowledgesNothingOfACommitThatFailed() {
    long before = sink.acknowledged();
    sink.server.loseConnectionAt(0);

    sink.insert("a", row(1)).step();
    assertThat(sink.acknowledged()).isEqualTo(before);
    assertThat(sink.settle().rows("a")).containsExactly(row(1));
  }

  @Test
  void stopsAtARejectedRowWithoutWritingItsTransaction() {
    sink.insert("a", row(1), new Row(2L, null));

    assertThatThrownBy(sink::step).hasMessageContaining("rejected the row with key (`id` = 2)");
    assertThat(sink.rows("a")).isEmpty();
  }

  @Test
  void passesARejectedRowOnlyOnceItsDeadLetterIsDurable() {
    sink.deadLetters(
            (record, error) -> CompletableFuture.failedFuture(new IOException("no leader")))
        .insert("a", row(1), new Row(2L, null));
    assertThatThrownBy(sink::step).hasMessageContaining("the checkpoint stays before it");
    assertThat(sink.rows("a")).isEmpty();

    sink.deadLetters((record, error) -> CompletableFuture.completedFuture(null)).step();
    assertThat(sink.rows("a")).containsExactly(row(1));
    assertThat(sink.stored("a").state()).isEqualTo(TableState.DIVERGED);
  }

  @Test
  void writesAChunkThatOverlapsEarlierOnesOnlyAfterThem() {
    sink.emit(new Message.Recopy(List.of(Tables.id("a")), null)).step();

    sink.chunk("a", new KeyRange(null, new Row(3L)), row(1))
        .chunk("a", new KeyRange(new Row(3L), new Row(6L)), row(4))
        .chunk("a", new KeyRange(new Row(2L), null), row(5))
        .step();

    assertThat(sink.rows("a")).containsExactly(row(1), row(5));
  }
}

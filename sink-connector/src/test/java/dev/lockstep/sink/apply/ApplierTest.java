package dev.lockstep.sink.apply;

import static dev.lockstep.sink.memory.Scenario.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.state.TableState;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.sink.memory.Scenario;
import dev.lockstep.sink.memory.Tables;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class ApplierTest {
  private final Scenario sink = Scenario.following();

  @Test
  void waitsForARestartOfTheSourceToCoverAGapAndThenStops() {
    sink.insert("a", row(1)).insert("a", row(2)).loseLastRecord().insert("a", row(3)).settle();
    assertThat(sink.rows("a")).containsExactly(row(1));

    assertThatThrownBy(() -> sink.after(Duration.ofMinutes(1)).step())
        .hasMessageContainingAll("The stream has a gap", "As a last resort");
  }

  @Test
  void stopsIfRetentionHasTakenRecordsThatItNeeds() {
    sink.insert("a", row(1)).topic.trimTo(sink.topic.extent().end());

    assertThatThrownBy(sink.restart()::step)
        .hasMessageContaining("retention or an operator has trimmed them");
  }

  @Test
  void staysBeforeItsStopPoint() {
    sink.insert("a", row(1))
        .set("stop.before.gtid", sink.nextId().toString())
        .insert("a", row(2))
        .insert("a", row(3))
        .settle();

    assertThat(sink.rows("a")).containsExactly(row(1));
  }

  @Test
  void verifiesATableAtTheChecksumsOwnPointOfTheStream() {
    sink.insert("a", row(1)).checksum("a", row(1)).insert("a", row(2)).settle();

    assertThat(sink.stored("a").state()).isEqualTo(TableState.VERIFIED);
  }

  @Test
  void commitsForAChecksumOnlyIfPendingRowsReachItsTable() {
    sink.insert("a", row(1)).checksum("b").insert("a", row(2)).checksum("b").step();

    assertThat(sink.server.events).containsExactly("commit");
    assertThat(sink.settle().stored("b").state()).isEqualTo(TableState.VERIFIED);
  }

  @Test
  void storesAMismatchBeforeItStopsForIt() {
    assertThatThrownBy(sink.checksum("a", row(1))::settle)
        .hasMessageContaining("Checksum mismatch in `shop`.`a`");
    assertThat(sink.stored("a").state()).isEqualTo(TableState.DIVERGED);
  }

  @Test
  void asksForARangeThatDiffersAndVerifiesItsRepair() {
    sink.set("checksum.on.mismatch", "repair").checksum("a", row(1)).settle();
    assertThat(sink.topic.requests)
        .flatExtracting(Request::needs)
        .extracting(Request.Need::kind)
        .contains(Request.Kind.REPAIR);

    sink.chunk("a", KeyRange.ALL, row(1)).checksum("a", row(1)).settle();
    assertThat(sink.rows("a")).containsExactly(row(1));
    assertThat(sink.stored("a").state()).isEqualTo(TableState.VERIFIED);
  }

  @Test
  void holdsEachTransactionUntilItIsAsOldAsTheDelayAlsoOverARestart() {
    sink.set("apply.delay.ms", "3600000")
        .insert("a", row(1), row(2))
        .after(Duration.ofMinutes(30))
        .insert("a", row(3))
        .settle();
    assertThat(sink.rows("a")).isEmpty();

    sink.after(Duration.ofMinutes(30)).settle().restart().settle();
    assertThat(sink.rows("a")).containsExactly(row(1), row(2));
    assertThat(sink.acknowledged()).isEqualTo(sink.topic.extent().end() - 1);

    assertThat(sink.after(Duration.ofMinutes(30)).settle().rows("a"))
        .containsExactly(row(1), row(2), row(3));
  }

  @Test
  void takesNoChecksumOfAnotherShapeForProof() {
    Scenario filtered = new Scenario().set("row.filter", "shop.a: id > 1").step();
    filtered
        .schemas(Tables.table("a"))
        .chunk("a", KeyRange.ALL, row(1), row(2))
        .checksum("a", row(2))
        .settle();

    assertThat(filtered.rows("a")).containsExactly(row(2));
    assertThat(filtered.stored("a").state()).isEqualTo(TableState.COPIED);
    assertThat(filtered.topic.requests).isNotEmpty().allMatch(request -> request.shape() != null);
  }
}

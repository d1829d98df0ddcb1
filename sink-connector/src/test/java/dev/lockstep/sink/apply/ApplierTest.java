package dev.lockstep.sink.apply;

import static dev.lockstep.sink.memory.Scenario.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.sink.memory.Scenario;
import dev.lockstep.sink.tables.Progress;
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

    assertThat(sink.stored("a").state()).isEqualTo(Progress.State.VERIFIED);
  }

  @Test
  void storesAMismatchBeforeItStopsForIt() {
    assertThatThrownBy(sink.checksum("a", row(1))::settle)
        .hasMessageContaining("Checksum mismatch in `shop`.`a`");
    assertThat(sink.stored("a").state()).isEqualTo(Progress.State.DIVERGED);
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
    assertThat(sink.stored("a").state()).isEqualTo(Progress.State.VERIFIED);
  }
}

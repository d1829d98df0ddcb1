package dev.lockstep.sink.apply;

import static dev.lockstep.sink.memory.Scenario.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.position.Position;
import dev.lockstep.common.state.TableState;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.Messages;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.memory.Scenario;
import dev.lockstep.sink.memory.Tables;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What the sink does once it has a reason to doubt a table's rows. */
class DoubtTest {
  private static final String FINGERPRINT = Layout.of(Tables.table("a")).fingerprint();

  @Test
  void aChunkThatWasBegunUnderTheOldFilterIsNotUsed() {
    Scenario scenario =
        new Scenario()
            .set("row.filter", Tables.id("a").database() + ".a: id < 5")
            .schemas(Tables.table("a"))
            .settle();
    Position lowWatermark = scenario.position();
    scenario.insert("a", row(7)).settle().set("row.filter", "").settle();
    Message.Chunk withoutTheRow =
        Messages.chunk(
            Tables.id("a"), FINGERPRINT, KeyRange.ALL, List.of(new Row(7L)), lowWatermark);

    scenario
        .schemas(Tables.table("a"))
        .emit(new Message.Range(withoutTheRow, false))
        .emit(new Message.RangeEnd(true))
        .settle();

    assertThat(scenario.stored("a").state()).isEqualTo(TableState.COPYING);
    assertThat(scenario.chunk("a", KeyRange.ALL, row(7)).settle().rows("a"))
        .containsExactly(row(7));
    assertThat(scenario.stored("a").state()).isEqualTo(TableState.COPIED);
  }

  @Test
  void aTableThatTheSourceCannotChecksumIsNoLongerVerified() {
    Scenario scenario = Scenario.following().checksum("a").checksum("b").settle();
    assertThat(scenario.stored("a").state()).isEqualTo(TableState.VERIFIED);
    Message.Chunk ofOtherColumns =
        Messages.chunk(Tables.id("b"), "other", KeyRange.ALL, List.of(), scenario.position());

    scenario
        .emit(new Message.Stalled(Tables.id("a"), "It is locked.", false))
        .emit(Messages.checksum(ofOtherColumns, Tables.digest(List.of())))
        .settle();

    assertThat(List.of(scenario.stored("a"), scenario.stored("b")))
        .allMatch(table -> table.state() == TableState.COPIED && table.reason() != null);
    assertThat(scenario.checksum("a").settle().stored("a").state()).isEqualTo(TableState.VERIFIED);
  }

  @Test
  void aTableThatReturnsToTheListsSavesWhatOnlyItHas() {
    Scenario scenario = Scenario.following().insert("a", row(1), row(2)).settle();
    scenario.set("table.exclude.list", ".*\\.a").settle().set("table.exclude.list", "").settle();

    scenario
        .schemas(Tables.table("a"), Tables.table("b"))
        .chunk("a", KeyRange.ALL, row(1))
        .settle();

    assertThat(scenario.rows("a")).containsExactly(row(1));
    assertThat(scenario.server.displaced()).containsExactly(row(2));
  }

  @Test
  void aRecopyGivesUpOwnRowsOnlyOfATableThatItSinglesOutAndThatCouldNotSaveThem() {
    Scenario scenario = adoptedWithoutRoom();
    assertThat(scenario.stored("a").state()).isEqualTo(TableState.DIVERGED);

    scenario.emit(new Message.Recopy(List.of(Tables.id("a"), Tables.id("b")), null));
    assertThat(scenario.chunk("a", KeyRange.ALL).settle().rows("a")).containsExactly(row(9));

    scenario.emit(new Message.Recopy(List.of(Tables.id("a")), null));
    assertThat(scenario.chunk("a", KeyRange.ALL).settle().rows("a")).isEmpty();
  }

  @Test
  void aRecopyDuringAnAdoptionSavesWhatOnlyTheTargetHas() {
    Scenario scenario = adopting().emit(new Message.Recopy(List.of(Tables.id("a")), null));

    assertThat(scenario.chunk("a", KeyRange.ALL).settle().rows("a")).isEmpty();
    assertThat(scenario.server.displaced()).containsExactly(row(9));
  }

  @Test
  void aSinkDoesNotArriveAtItsStopWithATableThatCouldNotSave() {
    Scenario scenario = adoptedWithoutRoom();
    scenario.set("stop.before.gtid", scenario.nextId().toString()).insert("b", row(1));

    assertThatThrownBy(scenario::settle)
        .hasMessageContaining("`shop`.`a` does not have the source's rows");
  }

  private static Scenario adopting() {
    Scenario scenario = new Scenario().set("existing.tables", "adopt");
    scenario.server.create(Tables.table("a"));
    scenario.server.insert(Tables.id("a"), row(9));
    return scenario
        .settle()
        .schemas(Tables.table("a"), Tables.table("b"))
        .chunk("b", KeyRange.ALL)
        .settle();
  }

  private static Scenario adoptedWithoutRoom() {
    Scenario scenario = adopting();
    scenario.server.maxDisplaced = 0;
    return scenario.chunk("a", KeyRange.ALL).settle();
  }
}

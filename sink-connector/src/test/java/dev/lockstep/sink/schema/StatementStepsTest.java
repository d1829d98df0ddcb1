package dev.lockstep.sink.schema;

import static dev.lockstep.sink.memory.Scenario.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.value.Row;
import dev.lockstep.sink.memory.Scenario;
import dev.lockstep.sink.memory.Tables;
import dev.lockstep.sink.tables.Phase;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StatementStepsTest {
  private final Scenario sink = Scenario.following();

  @Test
  void commitsTheRowsBeforeAStatementAndItsIntentBeforeRunningIt() {
    sink.insert("a", row(1))
        .ddl("ALTER TABLE a ADD extra BIGINT NOT NULL")
        .insert("a", new Row(2L, 0L, 5L))
        .step();

    assertThat(sink.server.events)
        .containsExactly("commit", "commit", "replay ALTER", "commit", "commit");
    assertThat(sink.rows("a")).containsExactly(new Row(1L, 0L, 0L), new Row(2L, 0L, 5L));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "ALTER TABLE a ADD extra BIGINT NOT NULL | replay ALTER",
        "RENAME TABLE a TO c, b TO a, c TO b | replay RENAME",
        "CREATE TABLE c (id BIGINT) | replay CREATE"
      })
  void runsAStatementOnceWhereverTheConnectionIsLost(String sql, String event) {
    int place = 0;
    for (boolean lost = true; lost; place++) {
      Scenario faulty = Scenario.following();
      faulty.server.loseConnectionAt(place);

      faulty.insert("a", row(1)).ddl(sql).settle();

      lost = !faulty.server.faultIsPending();
      assertThat(faulty.ddlEvents()).as("lost at %d", place).containsExactly(event);
      assertThat(faulty.server.checkpoint().intent()).isNull();
      assertThat(faulty.server.tables().all()).allMatch(table -> table.progress().presumedEqual());
    }
    assertThat(place).isGreaterThan(8);
  }

  @Test
  void savesTheRowsOfAllTablesThatLeaveBeforeItDropsOrForgetsAny() {
    sink.set("checksum.on.mismatch", "report").insert("b", row(1)).checksum("b").settle();

    sink.ddl("DROP TABLE a, b").settle();

    assertThat(sink.server.displaced()).containsExactly(row(1));
    assertThat(sink.server.events).containsSequence("drop a", "drop b");
  }

  @Test
  void leavesAStatementThatItCannotReplayToTheNextSchemaRecord() {
    sink.ddl("ALTER TABLE a ADD extra BIGINT DEFAULT (UUID_SHORT())")
        .insert("a", new Row(1L, 0L, 5L))
        .settle();
    assertThat(sink.ddlEvents()).isEmpty();
    assertThat(sink.stored("a").waiting()).isTrue();

    sink.schemas(Tables.table(Tables.id("a"), List.of("id", "v", "extra")), Tables.table("b"))
        .settle();
    assertThat(sink.ddlEvents()).containsExactly("drop a", "create a");
  }

  @Test
  void releasesATableThatIsRenamedOutOfScopeAndTouchesNoOther() {
    sink.insert("a", row(1)).ddl("RENAME TABLE a TO other.a");
    sink.ddl("DROP TABLE other.a, other.b").settle();
    assertThat(sink.ddlEvents()).isEmpty();
    assertThat(sink.stored("a").progress().phase()).isEqualTo(new Phase.Released());
    assertThat(sink.rows("a")).containsExactly(row(1));
  }

  @Test
  void savesTheRowsOfADroppedTableOnlyIfSomeMayBeItsOwn() {
    sink.set("checksum.on.mismatch", "report").insert("a", row(1)).insert("b", row(2));
    sink.checksum("a", row(7)).settle().ddl("DROP TABLE a, b").settle();
    assertThat(sink.ddlEvents()).containsExactly("drop a", "drop b");
    assertThat(sink.server.displaced()).containsExactly(row(1));
  }

  @Test
  void releasesADroppedTableWhoseOwnRowsCannotBeSaved() {
    sink.server.maxDisplaced = 0;
    sink.set("checksum.on.mismatch", "report").insert("a", row(1));
    sink.checksum("a", row(7)).settle().ddl("DROP TABLE a").settle();
    assertThat(sink.stored("a").progress().phase()).isEqualTo(new Phase.Released());
    assertThat(sink.rows("a")).containsExactly(row(1));
  }

  @Test
  void stopsAtAStatementThatTheTargetRejectsAndForgetsItsIntent() {
    sink.ddl("ALTER TABLE a ADD extra BIGINT").ddl("ALTER TABLE a ADD extra BIGINT");

    assertThatThrownBy(sink::settle)
        .hasMessageContaining("failed on the target: Duplicate column name");
    assertThat(sink.server.checkpoint().intent()).isNull();
  }

  @Test
  void waitsForApprovalWithAllBeforeItApplied() {
    String id = sink.insert("a", row(1)).nextId().toString();
    sink.ddl("TRUNCATE a").set("ddl.approval", "destructive");

    assertThatThrownBy(sink::settle).hasMessageContaining("set ddl.approved=" + id);
    assertThat(sink.rows("a")).containsExactly(row(1));
    assertThat(sink.set("ddl.approved", id).settle().rows("a")).isEmpty();
  }

  @Test
  void aHarmlessStatementWaitsForApprovalIfItsStepsWouldDropATable() {
    sink.insert("a", row(1)).ddl("ALTER TABLE a ADD extra BIGINT DEFAULT (UUID_SHORT())").settle();
    String id = sink.nextId().toString();
    sink.ddl("RENAME TABLE a TO c").set("ddl.approval", "destructive");

    assertThatThrownBy(sink::settle).hasMessageContaining("destructive DROP and RENAME");
    assertThat(sink.rows("a")).containsExactly(row(1));
    assertThat(sink.set("ddl.approved", id).settle().ddlEvents()).containsExactly("drop a");
  }

  @Test
  void refusesARecordThatIsNoTableDdl() {
    assertThatThrownBy(sink.ddl("DELETE FROM a")::settle).hasMessageContaining("was not run");
  }
}

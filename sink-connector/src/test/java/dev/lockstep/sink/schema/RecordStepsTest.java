package dev.lockstep.sink.schema;

import static dev.lockstep.sink.memory.Scenario.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.state.TableState;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.Messages;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.sink.memory.Scenario;
import dev.lockstep.sink.memory.Tables;
import dev.lockstep.sink.tables.Phase;
import dev.lockstep.sink.tables.TargetTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RecordStepsTest {
  private static final TableDefinition WIDER =
      Tables.table(Tables.id("a"), List.of("id", "v", "extra"));

  private final Scenario sink = new Scenario().step();

  @Test
  void createsWhatIsMissingAndAdoptsAnEmptyTable() {
    sink.server.create(Tables.table("a"));

    sink.schemas(Tables.table("a"), Tables.table("b")).settle();

    assertThat(sink.ddlEvents()).containsExactly("create b");
    assertThat(sink.server.tables().all()).hasSize(2).allMatch(TargetTable::takesChanges);
  }

  @Test
  void definesOnlyTheDatabasesThatItsListsTakeAndNeverItsStateDatabase() {
    List<String> captured = List.of("shop", "empty", "excluded", "_lockstep");
    Map<String, String> collations = new HashMap<>();
    captured.forEach(database -> collations.put(database, "latin1_bin"));
    TableFilter scope = new TableFilter(captured, List.of(), List.of());
    sink.set("table.exclude.list", "excluded\\..*").set("database.rename", "empty:void").restart();

    sink.emit(
            Messages.schemas(List.of(Messages.described(Tables.table("a"), 0)), true, scope, true)
                .withDatabases(collations))
        .settle();

    assertThat(sink.server.databases).containsOnlyKeys("shop", "void").containsValue("latin1_bin");
  }

  @Test
  void refusesATableWithRowsBeforeItCreatesAnyOther() {
    createWithARow();

    assertThatThrownBy(sink.schemas(Tables.table("b"), Tables.table("a"))::settle)
        .hasMessageContainingAll("`shop`.`a` has rows", "That drops `shop`.`a` with all rows");
    assertThat(sink.ddlEvents()).isEmpty();
  }

  @Test
  void forceDropsATableOnlyForARecordFromAfterItsStartAndIsThenSpent() {
    createWithARow();

    sink.schemas(Tables.table("a")).set("force", "true").settle();
    assertThat(sink.ddlEvents()).isEmpty();
    assertThat(sink.topic.requests).anyMatch(Request::catalog);

    sink.schemas(Tables.table("a")).settle();
    assertThat(sink.ddlEvents()).containsExactly("drop a", "create a");

    sink.server.create(Tables.table("b"));
    sink.server.insert(Tables.id("b"), row(1));
    assertThatThrownBy(sink.schemas(Tables.table("a"), Tables.table("b"))::settle)
        .hasMessageContaining("counts only once");
  }

  @Test
  void namesTheStatementThatMendsATableWhichDiffers() {
    sink.server.create(WIDER);

    assertThatThrownBy(sink.schemas(Tables.table("a"))::settle)
        .hasMessageEndingWith("ALTER TABLE `shop`.`a` DROP COLUMN `extra`;");
  }

  @Test
  void aRebuildWaitsForApproval() {
    sink.schemas(Tables.table("a"))
        .ddl("ALTER TABLE a ADD extra BIGINT DEFAULT (UUID_SHORT())")
        .schemas(WIDER)
        .set("ddl.approval", "destructive");

    assertThatThrownBy(sink::settle).hasMessageContaining("set ddl.approved=rebuild-");
    assertThat(sink.ddlEvents()).containsExactly("create a");
  }

  @Test
  void rebuildsATableThatItCreatedJustBeforeACrashIfThatRecordIsSkipped() {
    sink.server.observe(event -> sink.server.loseConnectionAt(event.equals("create a") ? 0 : -1));
    sink.schemas(Tables.table("a")).step();
    sink.server.observe(event -> {});
    sink.server.skipTo(2);

    sink.emit(Messages.resume(sink.position(), "source", sink.position(), 0, Tables.SCOPE));
    sink.restart().schemas(WIDER).settle();

    assertThat(sink.ddlEvents()).containsExactly("create a", "drop a", "create a");
    assertThat(sink.stored("a").takesChanges()).isTrue();
  }

  @Test
  void goesOnGuardingTheOwnersChangesToATableUntilItsRebuildHasDroppedIt() {
    sink.schemas(Tables.table("a")).chunk("a", KeyRange.ALL).settle();
    List<Boolean> altering = new ArrayList<>();
    sink.server.observe(
        event -> {
          if (event.matches("(drop|create) a")) {
            altering.add(sink.stored("a").departures().altering());
          }
        });

    sink.ddl("ALTER TABLE a ADD extra BIGINT DEFAULT (UUID_SHORT())").schemas(WIDER).settle();

    assertThat(altering).containsExactly(false, true);
  }

  @Test
  void withholdsTheNamesakeOfANewlyExcludedColumnInATableThatAppearsBeforeTheNextRecord() {
    Scenario running =
        Scenario.following().set("column.exclude.list", "shop\\.a\\.v").restart().settle();

    running.schemas(Tables.table("a"), Tables.table("b"), Tables.table("c")).settle();

    assertThat(running.server.definition(Tables.id("b")).columnNames()).containsExactly("id", "v");
    assertThat(running.server.definition(Tables.id("c")).columnNames()).containsExactly("id");
  }

  @Test
  void releasesATableThatTheSourceNoLongerLists() {
    sink.schemas(Tables.table("a"), Tables.table("b")).schemas(Tables.table("b")).settle();

    assertThat(sink.stored("a").progress().phase()).isEqualTo(new Phase.Released());
    assertThat(sink.ddlEvents()).containsExactly("create a", "create b");
  }

  @Test
  void aTableThatIsSetAsideIsDivergedAcrossARestartAndAskedAfterUntilItComesBack() {
    sink.schemas(Tables.table("a"), Tables.table("b"))
        .chunk("a", KeyRange.ALL)
        .chunk("b", KeyRange.ALL);
    sink.emit(
            new Message.Schemas(
                List.of(),
                false,
                Tables.SCOPE,
                true,
                List.of(new Message.Schemas.SetAside(Tables.id("a"), "It is MyISAM.")),
                false,
                null,
                List.of(),
                Map.of()))
        .settle();
    sink.topic.requests.clear();
    sink.restart().insert("a", row(1)).insert("b", row(2)).checksum("b", row(2)).settle();
    assertThat(sink.stored("a").state()).isEqualTo(TableState.DIVERGED);
    assertThat(sink.stored("a").reason()).isEqualTo("Set aside. It is MyISAM.");
    assertThat(sink.rows("a")).isEmpty();
    assertThat(sink.stored("b").state()).isEqualTo(TableState.VERIFIED);
    assertThat(sink.topic.requests)
        .noneMatch(Request::catalog)
        .anyMatch(
            request ->
                request.needs().contains(Request.Need.whole(Request.Kind.SCHEMA, Tables.id("a"))));
    sink.schemas(Tables.table("a"), Tables.table("b"))
        .chunk("a", KeyRange.ALL, row(1))
        .checksum("a", row(1))
        .settle();
    assertThat(sink.stored("a").state()).isEqualTo(TableState.VERIFIED);
  }

  @Test
  void withNoFreeConnectionATableIsCopiedButNotCalledVerified() {
    sink.server.hasFreeConnections = false;
    sink.schemas(Tables.table("a")).chunk("a", KeyRange.ALL, row(1)).checksum("a", row(1)).settle();
    assertThat(sink.rows("a")).containsExactly(row(1));
    assertThat(sink.stored("a").state()).isEqualTo(TableState.COPIED);
  }

  private void createWithARow() {
    sink.server.create(Tables.table("a"));
    sink.server.insert(Tables.id("a"), row(1));
  }

  @Test
  void comparesManyUnchangedTablesLaterButBeforeTheirChecksums() {
    TableDefinition[] many =
        IntStream.range(0, 60).mapToObj(i -> Tables.table("t" + i)).toArray(TableDefinition[]::new);
    Scenario wide = new Scenario().schemas(many).chunk("t59", KeyRange.ALL).settle();
    wide.server.execute("shop", "ALTER TABLE t59 ADD extra BIGINT NOT NULL");

    wide.schemas(many).insert("t0", Scenario.row(1)).step();
    assertThat(wide.rows("t0")).containsExactly(Scenario.row(1));

    assertThatThrownBy(wide.checksum("t59")::step)
        .hasMessageContaining("`extra` is not on the source");
  }
}

package dev.lockstep.publish.events;

import static dev.lockstep.publish.events.Topic.table;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.Messages;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.value.Row;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables that change their names, or leave the lists and return. */
class TableMovesTest {
  private static final String ON_MISSING = "event.processing.failure.handling.mode";
  private static final TableDefinition T = table("t", "`id` bigint NOT NULL");
  private static final TableDefinition U = table("u", "`id` bigint NOT NULL");
  private static final Row ONE = new Row(1L);
  private static final Row TWO = new Row(2L);

  private final Topic topic = new Topic();
  private final Tasks tasks = new Tasks(topic).set("tombstones.on.delete", "false");

  private Topic.Run afterCopy() {
    return topic.run(1).catalog(T, U).chunk(T, null, null, ONE, TWO).chunk(U, null, null);
  }

  @Test
  void aSwapDuringASnapshotKeepsTheChangesFlowingAndStartsTheSnapshotOver() {
    topic
        .run(1)
        .catalog(T)
        .chunk(T, null, 1L, ONE)
        .ddl("RENAME TABLE t TO old, staged TO t")
        .layout(T)
        .commit(T, ONE, null)
        .catalog(T)
        .chunk(T, null, null, TWO);

    assertThat(tasks.run()).containsExactly("t r {id=1}", "t d {id=1}", "t r {id=2}");
  }

  @ParameterizedTest
  @ValueSource(strings = {"initial", "no_data"})
  void stopsWhenATableReturnsToTheSourcesLists(String snapshots) {
    tasks.set("snapshot.mode", snapshots);
    afterCopy();
    topic.runWithout(1, "t").passOver().layout(U).commit(U, null, ONE);
    assertThat(tasks.run()).endsWith("u c {id=1}");

    topic.run(3).catalog(T, U).chunk(T, null, null, TWO);

    assertThatThrownBy(tasks::run)
        .hasMessageContainingAll("`shop`.`t`", "source's lists", ON_MISSING + "=warn");
    assertThat(tasks.set("table.exclude.list", "shop.t").run()).endsWith("u c {id=1}");
    assertThat(tasks.set("table.exclude.list", "").set(ON_MISSING, "warn").run())
        .endsWith("u c {id=1}", "t r {id=2}");
  }

  @Test
  void aTableReturnsToItsOwnListsFreelyOnlyIfItHasNotChanged() {
    Topic.Run run = afterCopy();
    tasks.run();
    run.commit(U, null, ONE);
    tasks.set("table.exclude.list", "shop.t").run();
    run.catalog(T, U).commit(T, ONE, null);
    assertThat(tasks.set("table.exclude.list", "").run()).endsWith("t d {id=1}");

    // The stored offset lies inside the transaction, past the change that had no event.
    run.part(T, TWO, null).commit(U, null, TWO);
    tasks.set("table.exclude.list", "shop.t").run();

    assertThatThrownBy(tasks.set("table.exclude.list", "")::run)
        .hasMessageContainingAll("`shop`.`t`", "this connector's lists");
  }

  @Test
  void stopsWhenATableIsRenamedBackIntoTheStream() {
    afterCopy()
        .ddl("RENAME TABLE t TO elsewhere.t")
        .passOver()
        .ddl("RENAME TABLE elsewhere.t TO t");

    assertThatThrownBy(tasks::run).hasMessageContainingAll("`shop`.`t`", "another name");
  }

  @Test
  void onlineSchemaChangesOutsideTheSourcesListsCostNoStopAndNoCopy() {
    topic
        .runWithout(1, "_.*")
        .catalog(T)
        .chunk(T, null, null, ONE)
        .ddl("RENAME TABLE t TO _t_del, _t_gho TO t")
        .ddl("ALTER TABLE t RENAME _t_del")
        .catalog()
        .ddl("ALTER TABLE _t_gho RENAME t")
        .layout(T)
        .commit(T, ONE, null)
        .catalog(T);

    assertThat(tasks.run()).containsExactly("t r {id=1}", "t d {id=1}");
    assertThat(tasks.request).isNull();
  }

  @Test
  void aKeylessTablesChangesFlowDuringItsSecondSnapshot() {
    TableDefinition bag = table("bag", "`v` bigint NOT NULL");
    topic
        .run(1)
        .catalog(bag)
        .chunk(bag, null, null, ONE)
        .add(new Message.Recopy(List.of(bag.id()), "publisher"))
        .commit(bag, ONE, null);

    assertThat(tasks.run()).containsExactly("bag r {v=1}", "bag d {v=1}");
  }

  @Test
  void aTableThatACatalogCouldNotReadGoesOn() {
    afterCopy()
        .add(Messages.schemas(List.of(), true, Topic.SCOPE, true).withPending(List.of(T.id())))
        .commit(T, ONE, null);

    assertThat(tasks.run()).containsExactly("t r {id=1}", "t r {id=2}", "t d {id=1}");
  }

  @Test
  void createIfNotExistsHidesNoTableThatTheSourceHasJustTakenIn() {
    topic.runWithout(1, "t").catalog(U);
    topic
        .run(1)
        .ddl("CREATE TABLE IF NOT EXISTS t (id BIGINT PRIMARY KEY)")
        .catalog(T, U)
        .chunk(T, null, null, ONE);

    assertThat(tasks.run()).containsExactly("t r {id=1}");
  }
}

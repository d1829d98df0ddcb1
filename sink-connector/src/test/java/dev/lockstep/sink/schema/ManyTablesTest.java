package dev.lockstep.sink.schema;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.sink.memory.MemoryServer;
import dev.lockstep.sink.memory.Scenario;
import dev.lockstep.sink.memory.Tables;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What a table and a statement cost a sink that has many tables. */
class ManyTablesTest {
  private static final TableDefinition[] MANY =
      IntStream.range(0, 20).mapToObj(i -> Tables.table("t" + i)).toArray(TableDefinition[]::new);

  private final Scenario sink = new Scenario().step();

  @Test
  void asksForNoDefinitionOfANewTableAndForEachOnceAtARestart() {
    sink.schemas(MANY).settle();
    assertThat(sink.server.inspected).isEmpty();

    sink.restart().settle();

    assertThat(sink.server.inspected).hasSize(MANY.length).doesNotHaveDuplicates();
  }

  @Test
  void readsAnAlteredTableOnceBeforeTheStatementAndOnceAfterIt() {
    sink.schemas(MANY).settle();

    sink.ddl("ALTER TABLE t7 ADD extra BIGINT NOT NULL").settle();

    assertThat(sink.server.inspected).containsExactly(Tables.id("t7"), Tables.id("t7"));
  }

  @Test
  void createsEachTableOnceAndAfterItsParentWhereverTheConnectionIsLost() {
    MemoryServer source = new MemoryServer();
    for (int i = 0; i < 3; i++) {
      source.execute(
          "shop", "CREATE TABLE p%d (id BIGINT NOT NULL, PRIMARY KEY (id))".formatted(i));
      source.execute("shop", child("c" + i, "p" + i));
    }
    List<String> names = List.of("c0", "c1", "c2", "p0", "p1", "p2");
    TableDefinition[] family =
        names.stream().map(Tables::id).map(source::definition).toArray(TableDefinition[]::new);
    int place = 0;
    for (boolean lost = true; lost; place++) {
      Scenario faulty = new Scenario().step();
      faulty.server.loseConnectionAt(place);
      faulty.schemas(family).settle();

      lost = !faulty.server.faultIsPending();
      assertThat(faulty.ddlEvents())
          .as("lost at %d", place)
          .containsExactlyInAnyOrderElementsOf(names.stream().map("create "::concat).toList())
          .containsSubsequence("create p0", "create c0")
          .containsSubsequence("create p2", "create c2");
      assertThat(faulty.server.tables().all()).hasSize(6).allMatch(TargetTable::takesChanges);
    }
    assertThat(place).isGreaterThan(12);
  }

  @Test
  void findsTablesByStateAndByParentAsTheyChange() {
    sink.schemas(Tables.table("a"), Tables.table("b")).chunk("a", KeyRange.ALL);
    TargetTables tables = sink.ddl(child("c", "a")).settle().server.tables();
    TargetTable child = tables.at(Tables.id("c"));
    assertThat(tables.unsettled()).containsExactly(tables.at(Tables.id("b")));
    assertThat(tables.childrenOf(List.of(Tables.id("a")))).containsExactly(child);

    tables.release(child);
    assertThat(tables.unsaved().changed()).containsExactly(child);
    assertThat(tables.cascades().from(Tables.id("a"))).isEmpty();

    tables.claim(child.source(), child.target(), "It is back.");
    tables.markSaved();
    assertThat(tables.unsettled()).contains(child);
    assertThat(tables.cascades().descendants(Tables.id("a"))).containsExactly(child.target());

    tables.remove(child);
    child.editProgress();
    assertThat(tables.unsaved().changed()).isEmpty();
    assertThat(tables.childrenOf(List.of(Tables.id("a")))).isEmpty();
  }

  private static String child(String name, String parent) {
    return "CREATE TABLE %1$s (id BIGINT NOT NULL, p BIGINT, PRIMARY KEY (id), KEY p (p), CONSTRAINT %1$s_p FOREIGN KEY (p) REFERENCES %2$s (id) ON DELETE CASCADE ON UPDATE CASCADE)"
        .formatted(name, parent);
  }
}

package dev.lockstep.source.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.schema.Cascades;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.TableId;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class SchemaCacheTest {
  private static final TableId BUSY = Tables.id("busy");
  private static final Map<TableId, SchemaCache.Entry> BUSY_FOUND =
      Map.of(
          BUSY,
          SchemaCache.Entry.of(
              new Message.Schemas.Table(Tables.table("busy"), 99, BigInteger.TEN, null, null)));

  @Test
  void aTruncateVoidsNoReadButDropsTheCounterAndIsAnnounced() {
    SchemaCache tables = new SchemaCache();
    tables.invalidate(List.of(BUSY));
    Set<TableId> read = tables.beginReading();
    tables.truncated(BUSY);

    assertThat(tables.endReading(read, BUSY_FOUND, Map.of())).containsExactly(BUSY);
    assertThat(tables.getIfCurrent(BUSY).described().autoIncrement()).isNull();

    tables.truncated(BUSY);
    assertThat(tables.getIfCurrent(BUSY)).isNotNull();
    assertThat(tables.endReading(tables.beginReading(), Map.of(), Map.of())).containsExactly(BUSY);
  }

  @Test
  void followsForeignKeysAndRebuildsTheCascadesOnlyForATableThatTheyConcern() {
    List<TableId> parent = List.of(Tables.id("parent"));
    SchemaCache tables = Tables.known(Tables.table("child", "parent"), Tables.table("parent"));
    Cascades before = tables.cascades();
    tables.endReading(Set.of(BUSY), BUSY_FOUND, Map.of());
    assertThat(tables.cascades()).isSameAs(before);
    assertThat(tables.referringTo(parent)).containsExactly(Tables.id("child"));

    TableId child = Tables.id("child");
    tables.endReading(
        Set.of(child), Map.of(child, Tables.entry(Tables.table("child", "busy"), 0)), Map.of());
    assertThat(tables.referringTo(parent)).isEmpty();
    assertThat(tables.cascades().ancestors(child)).containsExactly(BUSY);

    tables.endReading(Set.of(child), Map.of(), Map.of());
    assertThat(tables.referringTo(List.of(BUSY))).isEmpty();
    assertThat(tables.cascades().from(BUSY)).isEmpty();
  }

  @Test
  void theCatalogWaitsForAStaleTableOnlyForAWhile() {
    SchemaCache tables = Tables.known(Tables.table("quiet"), Tables.table("busy"));
    tables.invalidate(List.of(BUSY));

    assertThat(tables.takeCatalog(0)).isNull();
    assertThat(tables.takeCatalog(60_000))
        .isEqualTo(new SchemaCache.Listing(Set.of(Tables.id("quiet")), List.of(BUSY)));
    assertThat(tables.getIfCurrent(BUSY)).isNull();
    assertThat(tables.endReading(tables.beginReading(), BUSY_FOUND, Map.of()))
        .containsExactly(BUSY);
  }

  @Test
  void aDefinitionIsReadAgainIfTheParentThatItNamesWasRenamedMeanwhile() {
    TableId child = Tables.id("child");
    TableId other = Tables.id("other");
    SchemaCache tables = Tables.known(Tables.table("child", "first_name"));
    tables.invalidate(List.of(child, other));

    Set<TableId> read = tables.beginReading();
    assertThat(tables.renamed(List.of(Tables.id("second_name")))).isTrue();
    Map<TableId, SchemaCache.Entry> found =
        Map.of(
            child, Tables.entry(Tables.table("child", "second_name"), 0),
            other, Tables.entry(Tables.table("other"), 0));

    assertThat(tables.endReading(read, found, Map.of())).containsExactly(other);
    assertThat(tables.beginReading()).containsExactly(child);
  }
}

package dev.lockstep.source.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.table.TableId;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class SchemaCacheTest {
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
            child, SchemaCache.Entry.of(Tables.table("child", "second_name"), 0),
            other, SchemaCache.Entry.of(Tables.table("other"), 0));

    assertThat(tables.endReading(read, found, Map.of())).containsExactly(other);
    assertThat(tables.beginReading()).containsExactly(child);
  }
}

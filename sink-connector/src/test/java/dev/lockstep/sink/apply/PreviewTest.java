package dev.lockstep.sink.apply;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.sink.memory.Scenario;
import dev.lockstep.sink.memory.Tables;
import java.util.List;
import org.junit.jupiter.api.Test;

class PreviewTest {
  @Test
  void aRepeatedCatalogHidesNoRenameOfAnExcludedColumn() {
    Scenario sink = new Scenario().set("column.exclude.list", "shop\\.(a\\.v|c\\.secret)");
    long catalog = sink.topic.extent().end();
    sink.schemas(Tables.table("a"), Tables.table("b"))
        .ddl("RENAME TABLE b TO c")
        .repeatRecord(catalog)
        .schemas(Tables.table("a"), Tables.table("c"))
        .schemas(Tables.table("a"), Tables.table(Tables.id("c"), List.of("id", "secret")))
        .settle();

    // Before the last record, the secret values stand in the column v.
    assertThat(sink.ddlEvents()).containsExactly("create a", "create c");
    assertThat(sink.server.definition(Tables.id("c")).columnNames()).containsExactly("id");
  }
}

package dev.lockstep.testbed.joined.simulated;

import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.memory.MemoryTable;
import dev.lockstep.sink.memory.MemoryTables;
import dev.lockstep.testbed.joined.Platform;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The one database of a server in memory. */
record MemoryDatabase(String name, Supplier<MemoryTables> committed, Consumer<String> session)
    implements Platform.Database {
  @Override
  public void execute(String... statements) {
    List.of(statements).forEach(session);
  }

  @Override
  public List<String> tables() {
    return committed.get().all().stream().map(table -> table.definition().id().name()).toList();
  }

  @Override
  public List<String> columns(String table) {
    MemoryTable found = committed.get().find(new TableId(name, table));
    return found == null ? List.of() : found.layout().names();
  }

  @Override
  public List<Map<String, String>> rows(String table) {
    return committed.get().get(new TableId(name, table)).rows().stream()
        .map(MemoryDatabase::asText)
        .toList();
  }

  private static Map<String, String> asText(Map<String, Object> row) {
    Map<String, String> text = new HashMap<>();
    row.forEach((column, value) -> text.put(column, value == null ? null : value.toString()));
    return text;
  }
}

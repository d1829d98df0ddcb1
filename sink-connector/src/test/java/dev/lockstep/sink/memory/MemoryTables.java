package dev.lockstep.sink.memory;

import dev.lockstep.common.table.TableId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** One state of a server's tables. A transaction or a snapshot is a copy of it. */
public final class MemoryTables {
  /** A row of {@code displaced_rows}. */
  record Saved(TableId table, Map<String, Object> row) {}

  final Map<TableId, MemoryTable> byName = new TreeMap<>();
  final List<Saved> displaced = new ArrayList<>();

  public MemoryTables copy() {
    MemoryTables copy = new MemoryTables();
    byName.forEach((name, table) -> copy.byName.put(name, table.copy()));
    copy.displaced.addAll(displaced);
    return copy;
  }

  public Collection<MemoryTable> all() {
    return byName.values();
  }

  /** Null if there is no such table. */
  public MemoryTable find(TableId name) {
    return byName.get(name);
  }

  public MemoryTable get(TableId name) {
    MemoryTable table = find(name);
    if (table == null) {
      throw new SqlError("Table " + name + " doesn't exist");
    }
    return table;
  }

  /** The rows that a sink has saved before they gave way. */
  public List<Map<String, Object>> displaced() {
    return displaced.stream().map(Saved::row).toList();
  }

  void add(MemoryTable table) {
    if (byName.putIfAbsent(table.id, table) != null) {
      throw new SqlError("Table " + table.id + " already exists");
    }
    table.redefine();
  }

  /** The tables whose foreign keys refer to this one. */
  List<MemoryTable> children(TableId parent) {
    return all().stream()
        .filter(table -> table.foreignKeys.stream().anyMatch(key -> key.parent().equals(parent)))
        .toList();
  }
}

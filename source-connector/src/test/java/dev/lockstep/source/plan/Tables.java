package dev.lockstep.source.plan;

import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.common.table.KeyPart;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.ColumnDefinition;
import dev.lockstep.common.value.Row;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Definitions of tables with the columns {@code id} and {@code parent}. */
public final class Tables {
  private Tables() {}

  public static TableId id(String name) {
    return new TableId("shop", name);
  }

  /** A table to which deletes in these parents cascade. */
  public static TableDefinition table(String name, String... parents) {
    List<ColumnDefinition> columns =
        Stream.of("id", "parent")
            .map(column -> new ColumnDefinition(column, "int", null, false, false, false, false))
            .toList();
    List<ForeignKey> keys =
        Stream.of(parents)
            .map(
                parent ->
                    new ForeignKey(
                        parent,
                        List.of("parent"),
                        id(parent),
                        List.of("id"),
                        ForeignKey.Action.CASCADE,
                        ForeignKey.Action.NONE))
            .toList();
    return new TableDefinition(
        id(name),
        "CREATE TABLE t (id int, parent int, PRIMARY KEY (id))",
        "InnoDB",
        columns,
        List.of(new KeyPart("id", 0, false)),
        false,
        keys);
  }

  /** The first copy of a table, from the key {@code after} on. */
  public static TableScan copy(String name, Row after) {
    KeyRange span = new KeyRange(after, null);
    return new TableScan(
        new ScanSpec(
            id(name), TableScan.Kind.COPY, TableScan.Purpose.FULL_PASS, span, "", null, null),
        InstantSource.system());
  }

  static SchemaCache.Entry entry(TableDefinition definition, long estimatedRows) {
    return SchemaCache.Entry.of(
        new Message.Schemas.Table(definition, estimatedRows, null, null, null));
  }

  public static SchemaCache known(TableDefinition... definitions) {
    Map<TableId, SchemaCache.Entry> found = new HashMap<>();
    for (TableDefinition definition : definitions) {
      found.put(definition.id(), entry(definition, 0));
    }
    SchemaCache tables = new SchemaCache();
    tables.endReading(found.keySet(), found, Map.of());
    return tables;
  }
}

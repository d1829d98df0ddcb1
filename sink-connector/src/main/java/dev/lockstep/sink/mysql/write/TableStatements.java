package dev.lockstep.sink.mysql.write;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.table.Buckets;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.sink.tables.TargetTable;
import java.util.Map;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/** Each table's {@link TableSql}, made once for each definition and shared by all connections. */
public final class TableStatements {
  private record Entry(TableSql sql, InsertSql inserts) {}

  private final Map<TargetTable, Entry> entries = new WeakHashMap<>();

  public TableSql of(TargetTable table) {
    return entry(table).sql();
  }

  InsertSql inserts(TargetTable table) {
    return entry(table).inserts();
  }

  private synchronized Entry entry(TargetTable table) {
    TableDefinition definition = requireNonNull(table.definition());
    Entry entry = entries.get(table);
    if (entry == null || !entry.sql().definition().equals(definition)) {
      TableSql sql = new TableSql(definition);
      entry = new Entry(sql, new InsertSql(sql));
      entries.put(table, entry);
    }
    return entry;
  }

  /** With {@code buckets}, each key range has only their rows. */
  public TableSql of(TargetTable table, @Nullable Buckets buckets) {
    return buckets == null
        ? of(table)
        : new TableSql(requireNonNull(table.definition()), true, buckets);
  }
}

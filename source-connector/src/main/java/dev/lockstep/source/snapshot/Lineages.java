package dev.lockstep.source.snapshot;

import dev.lockstep.common.mysql.Grants;
import dev.lockstep.common.state.StateDatabases;
import dev.lockstep.common.state.TableLocks;
import dev.lockstep.common.stream.Lineage;
import dev.lockstep.common.table.TableId;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Where the captured tables get their rows, by the state of sinks that write to this server. */
final class Lineages {
  private final Map<TableId, Lineage> known = new HashMap<>();

  /** Returns null for a table that no sink writes to. */
  @Nullable Lineage of(TableId table) {
    return known.get(table);
  }

  /** Reads these tables' lineages, and returns the tables whose lineage has changed. */
  List<TableId> read(Connection connection, Set<TableId> tables) throws SQLException {
    Map<TableId, Lineage> found = new HashMap<>();
    if (!Grants.of(connection).has("SELECT", null)) {
      TableLocks.held(connection, tables).forEach(table -> found.put(table, Lineage.HIDDEN));
    }
    for (StateDatabases.Written written : new StateDatabases(connection).lineages()) {
      found.put(written.table(), written.lineage());
    }
    List<TableId> changed = new ArrayList<>();
    for (TableId table : tables) {
      Lineage now = found.get(table);
      Lineage before = now == null ? known.remove(table) : known.put(table, now);
      if (!Objects.equals(before, now)) {
        changed.add(table);
      }
    }
    return changed;
  }
}

package dev.lockstep.source.server;

import dev.lockstep.common.mysql.Grants;
import dev.lockstep.common.state.StateDatabases;
import dev.lockstep.common.state.TableLocks;
import dev.lockstep.common.stream.Lineage;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.wire.Json;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds where captured tables get their rows, from the state of sinks that write to the source
 * server.
 */
public final class Lineages {
  private static final String OWNED =
      """
      SELECT table_schema, table_name, c.server_uuid, source_schema, source_table, connector,
      IF(JSON_VALID(d.detail), d.detail->>'$.lineage', NULL)
      FROM %1$s.table_status s JOIN %1$s.checkpoint c USING (connector)
      LEFT JOIN %1$s.table_detail d USING (table_schema, table_name)
      WHERE replicated AND c.server_uuid IS NOT NULL AND source_table IS NOT NULL
      """;

  private Lineages() {}

  /** The lineage of each of these tables that a sink writes to. */
  public static Map<TableId, Lineage> read(Connection connection, Set<TableId> tables)
      throws SQLException {
    Map<TableId, Lineage> lineages = new HashMap<>();
    if (!Grants.of(connection).has("SELECT", null)) {
      TableLocks.held(connection, tables).forEach(table -> lineages.put(table, Lineage.HIDDEN));
    }
    for (Map.Entry<TableId, Lineage> owned :
        StateDatabases.list(connection, OWNED::formatted, database -> Lineages::row)) {
      if (tables.contains(owned.getKey())) {
        lineages.put(owned.getKey(), owned.getValue());
      }
    }
    return lineages;
  }

  private static Map.Entry<TableId, Lineage> row(ResultSet row) throws SQLException {
    Lineage.Ancestor parent =
        new Lineage.Ancestor(
            row.getString(3), new TableId(row.getString(4), row.getString(5)), row.getString(6));
    return Map.entry(
        new TableId(row.getString(1), row.getString(2)),
        Lineage.of(parent, upstream(row.getString(7))));
  }

  private static @Nullable Lineage upstream(@Nullable String stored) {
    try {
      return stored == null ? null : Json.read(stored, Lineage.class);
    } catch (IllegalArgumentException e) {
      // Another sink's state must not stop this stream, nor count as proof that there is no cycle.
      return Lineage.HIDDEN;
    }
  }
}

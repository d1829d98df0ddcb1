package dev.lockstep.common.state;

import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.stream.Lineage;
import dev.lockstep.common.table.ColumnId;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.wire.Json;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Questions about all sinks of a server, whatever their {@code state.database}. The answers cover
 * the state databases that the account can read.
 */
public record StateDatabases(Connection connection) {
  /** The database or table was dropped since it was listed, or is listed but not readable. */
  private static final Set<Integer> UNREADABLE = Set.of(1049, 1142, 1143, 1146);

  /**
   * The tables by which a state database is known, each with the columns that tell it from an
   * application's. The checkpoint is the first table that a sink creates and that a dump restores.
   */
  private static final Map<String, List<String>> MARKERS =
      Map.of(
          "checkpoint", List.of("connector", "kafka_offset", "force_state"),
          "table_status", List.of("connector", "source_table", "replicated"));

  private static final String OWNERS =
      "SELECT connector, table_schema, table_name FROM %s.table_status WHERE replicated";

  /** The sink that replicates a table. */
  public record Owner(TableId table, SinkIdentity sink) {}

  /** A replicated table, and where its sink gets the rows. */
  public record Written(TableId table, SinkIdentity sink, Lineage lineage) {}

  /** Maps a row whose first column is a connector's name. */
  private interface Mapper<T> {
    T map(SinkIdentity sink, ResultSet row) throws SQLException;
  }

  public List<String> names() throws SQLException {
    NameCase spelling = new Catalog(connection).nameCase();
    Map<TableId, List<String>> columns = new TreeMap<>();
    for (String marker : MARKERS.keySet()) {
      Queries.list(
              connection,
              "SELECT TABLE_SCHEMA, COLUMN_NAME FROM information_schema.COLUMNS WHERE TABLE_NAME ="
                  + " ?",
              row ->
                  new ColumnId(
                      new TableId(spelling.fold(row.getString(1)), marker), row.getString(2)),
              marker)
          .forEach(
              column ->
                  columns
                      .computeIfAbsent(column.table(), table -> new ArrayList<>())
                      .add(column.name()));
    }
    return columns.entrySet().stream()
        .filter(table -> isMarker(table.getKey(), table.getValue()))
        .map(table -> table.getKey().database())
        .distinct()
        .toList();
  }

  public static boolean mayBeMarker(TableId table) {
    return MARKERS.containsKey(table.name());
  }

  /** Whether a table with these columns makes its database a state database. */
  public static boolean isMarker(TableId table, List<String> columns) {
    List<String> telling = MARKERS.get(table.name());
    return telling != null && columns.containsAll(telling);
  }

  public List<StoredSink> sinks() throws SQLException {
    return inEach(
        """
        SELECT connector, IF(JSON_VALID(detail), detail->>'$.topic', NULL), kafka_offset,
          server_uuid, position, note IS NOT NULL, force_state
        FROM %s.checkpoint
        """,
        StoredSink::read);
  }

  /** Unlike {@link #sinks}, this also finds a sink that has lost its checkpoint. */
  public List<SinkIdentity> identities() throws SQLException {
    return inEach(
        "SELECT connector FROM %1$s.checkpoint UNION SELECT connector FROM %1$s.table_status",
        (sink, row) -> sink);
  }

  public List<Owner> owners() throws SQLException {
    return inEach(OWNERS, StateDatabases::owner);
  }

  /** The owners of these tables. Where they are few, no other table's row is read. */
  public List<Owner> ownersOf(Set<TableId> tables) throws SQLException {
    if (tables.size() > TableStore.ROWS_PER_STATEMENT) {
      return owners().stream().filter(owner -> tables.contains(owner.table())).toList();
    }
    ValueRows names = ValueRows.ofNames(List.copyOf(tables));
    String query = OWNERS + " AND (table_schema, table_name) IN (" + names.sql() + ")";
    return inEach(query, StateDatabases::owner, names.values());
  }

  private static Owner owner(SinkIdentity sink, ResultSet row) throws SQLException {
    return new Owner(TableStore.name(row, 2), sink);
  }

  public List<Written> lineages() throws SQLException {
    return inEach(
        """
        SELECT connector, table_schema, table_name, c.server_uuid, source_schema, source_table,
          IF(JSON_VALID(d.detail), d.detail->>'$.lineage', NULL)
        FROM %1$s.table_status s JOIN %1$s.checkpoint c USING (connector)
        LEFT JOIN %1$s.table_detail d USING (table_schema, table_name)
        WHERE replicated AND c.server_uuid IS NOT NULL AND source_table IS NOT NULL
        """,
        StateDatabases::written);
  }

  private static Written written(SinkIdentity sink, ResultSet row) throws SQLException {
    Lineage.Ancestor parent =
        new Lineage.Ancestor(row.getString(4), TableStore.name(row, 5), sink.connector());
    return new Written(
        TableStore.name(row, 2), sink, Lineage.of(parent, upstream(row.getString(7))));
  }

  private static @Nullable Lineage upstream(@Nullable String stored) {
    try {
      return stored == null ? null : Json.read(stored, Lineage.class);
    } catch (IllegalArgumentException e) {
      // Another sink's state must not stop the caller, nor count as proof that there is no cycle.
      return Lineage.HIDDEN;
    }
  }

  /** Whether a cut-over of a sink with this name has begun and not ended. */
  public boolean isInCutover(String connector) throws SQLException {
    return inEach(
            "SELECT connector FROM %s.cutover WHERE step <> 'DONE'",
            (sink, row) -> sink.connector())
        .contains(connector);
  }

  /** Whether any cut-over to this server has taken a step since then. */
  public boolean hasCutoverSince(Instant time) throws SQLException {
    return inEach(
            "SELECT connector, UNIX_TIMESTAMP(updated_at) FROM %s.cutover",
            (sink, row) -> row.getDouble(2) * 1000 > time.toEpochMilli())
        .contains(true);
  }

  /** Runs the query with each state database's name in place of {@code %s}. */
  private <T> List<T> inEach(String query, Mapper<T> mapper, @Nullable Object... arguments)
      throws SQLException {
    List<T> rows = new ArrayList<>();
    for (String database : names()) {
      try {
        rows.addAll(
            Queries.list(
                connection,
                query.formatted(Names.quote(database)),
                row -> mapper.map(new SinkIdentity(database, row.getString(1)), row),
                arguments));
      } catch (SQLException e) {
        if (!UNREADABLE.contains(e.getErrorCode())) {
          throw e;
        }
      }
    }
    return rows;
  }
}

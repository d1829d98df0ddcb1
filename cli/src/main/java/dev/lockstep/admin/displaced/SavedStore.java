package dev.lockstep.admin.displaced;

import static java.util.Objects.requireNonNull;

import dev.lockstep.admin.connect.Connector;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.Sessions;
import dev.lockstep.common.rows.SavedSql;
import dev.lockstep.common.rows.Sql;
import dev.lockstep.common.state.Displacement;
import dev.lockstep.common.state.StateRepository;
import dev.lockstep.common.state.StateTable;
import dev.lockstep.common.state.TableStatus;
import dev.lockstep.common.state.TableStore;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.LayoutText;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.wire.Json;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Reads one sink's saved rows as of one moment, a row at a time. It changes nothing. */
final class SavedStore implements AutoCloseable {
  private static final String VARIANT =
      "SHA2(CONCAT(IFNULL(layout_id, ''), IFNULL(JSON_KEYS(row_data), '')), 256)";

  /**
   * Orders the saved versions of one key. An added row comes last: if the sink has displaced its
   * key before, the target had not deleted it. What a change or DDL met may be the source's own
   * row.
   */
  private static final String PREFERENCE =
      "action = 'added', FIELD(cause, 'reused', 'conflict', 'ddl'), id DESC";

  /** The columns that a sink adds to an earlier version's table only when it starts. */
  private static final List<String> LATER_COLUMNS =
      List.of("raw_values", "cause", "layout_id", "replaced_by", "copy_number");

  private final Connector sink;
  private final Connection connection;
  private final Catalog catalog;
  private final Instant since;
  private final Map<TableId, TableId> sources = new HashMap<>();
  private final Map<String, String> sourceDatabases = new HashMap<>();

  /** The table of saved rows with all of today's columns, for a FROM clause. */
  private String saved = "";

  SavedStore(Connector sink, Instant since) throws SQLException {
    this.sink = sink;
    this.since = since;
    this.connection = sink.endpoint().connect();
    this.catalog = new Catalog(connection);
  }

  Connector sink() {
    return sink;
  }

  Catalog catalog() {
    return catalog;
  }

  /** Begins the read. It must come before any other call. */
  List<SavedTable> tables() throws SQLException {
    TableId store = StateTable.DISPLACED.of(sink.identity());
    List<String> present = catalog.columnNames(store);
    if (present.isEmpty()) {
      return List.of();
    }
    saved =
        LATER_COLUMNS.stream()
            .filter(column -> !present.contains(column))
            .map(column -> ", NULL AS " + column)
            .collect(Collectors.joining("", "(SELECT *", " FROM " + store + ") saved"));
    // Counting may take longer than any time limit on a read.
    connection.setNetworkTimeout(Runnable::run, 0);
    Queries.execute(connection, "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
    readNames();
    Map<List<String>, SavedTable> tables = new LinkedHashMap<>();
    Sql query =
        new Sql()
            .append("SELECT table_schema, table_name, " + VARIANT + " AS variant, action, cause,")
            .append(" COUNT(*), MIN(id) AS first FROM " + saved)
            .write(this::whereRecent)
            .append(" GROUP BY 1, 2, 3, 4, 5 ORDER BY 1, 2, first");
    for (Kind kind : query.list(connection, Kind::new)) {
      List<String> id = List.of(kind.table.toString(), kind.variant);
      if (!tables.containsKey(id)) {
        tables.put(id, describe(kind));
      }
      requireNonNull(tables.get(id)).counts().merge(kind.displacement, kind.rows, Long::sum);
    }
    return List.copyOf(tables.values());
  }

  private record Kind(
      TableId table, String variant, Displacement displacement, long rows, long firstId) {
    Kind(ResultSet row) throws SQLException {
      this(
          new TableId(row.getString(1), row.getString(2)),
          row.getString(3),
          Displacement.parse(row.getString(4), row.getString(5)),
          row.getLong(6),
          row.getLong(7));
    }
  }

  private SavedTable describe(Kind kind) throws SQLException {
    String ofFirst = " FROM " + saved + " WHERE id = " + kind.firstId;
    String names = Queries.string(connection, "SELECT JSON_KEYS(row_data)" + ofFirst);
    String layoutId = Queries.string(connection, "SELECT layout_id" + ofFirst);
    String layout =
        layoutId == null
            ? null
            : Queries.string(
                connection,
                "SELECT layout FROM %s WHERE connector = ? AND layout_id = ?"
                    .formatted(StateTable.LAYOUTS.of(sink.identity())),
                sink.name(),
                layoutId);
    return new SavedTable(
        this,
        kind.table,
        kind.variant,
        names == null ? List.of() : List.of(Json.read(names, String[].class)),
        layout == null ? null : Json.read(layout, LayoutText.class).layout(kind.table),
        new HashMap<>());
  }

  /** The config gives the names of tables that the sink has forgotten. */
  private void readNames() throws SQLException {
    RenameRules rename =
        RenameRules.parse(sink.list("database.rename"), sink.list("table.rename"))
            .on(catalog.nameCase());
    rename.databases().keySet().forEach(name -> sourceDatabases.put(rename.apply(name), name));
    rename.tables().keySet().forEach(table -> sources.put(rename.apply(table), table));
    for (TableStatus table : state().statuses(false)) {
      sources.put(table.target(), table.source());
    }
  }

  TableStore state() {
    return new StateRepository(connection, sink.identity()).tables();
  }

  TableId sourceOf(TableId target) {
    String database = sourceDatabases.getOrDefault(target.database(), target.database());
    return sources.getOrDefault(target, new TableId(database, target.name()));
  }

  /** Whether the sink knows a table by this name, with or without saved rows. */
  boolean knows(String typed) {
    return saved.isEmpty()
        || sources.entrySet().stream()
            .anyMatch(table -> TableStatus.answersTo(table.getValue(), table.getKey(), typed));
  }

  /** Streams these columns of all rows, the oldest first. */
  void readAll(SavedTable table, Layout columns, Consumer<SavedRow> rows) throws SQLException {
    read(table, columns, List.of(), "TRUE", "picked.id", rows);
  }

  /**
   * Streams the rows that are to be put back, in an order in which that works. Of each key, it
   * gives the preferred version.
   *
   * @param key empty for a table without one
   */
  void readPreferred(SavedTable table, Layout columns, List<String> key, Consumer<SavedRow> rows)
      throws SQLException {
    String order = "picked.action DESC, IF(picked.action = 'added', -number, number), picked.id";
    List<String> identity = key.isEmpty() ? columns.names() : key;
    read(table, columns, identity, key.isEmpty() ? "TRUE" : "place = 1", order, rows);
  }

  private void read(
      SavedTable table,
      Layout columns,
      List<String> identity,
      String condition,
      String order,
      Consumer<SavedRow> rows)
      throws SQLException {
    SavedValues values = new SavedValues(columns);
    // Only the derived table is sorted, since whole rows may not fit the sort buffer.
    new Sql()
        .append("SELECT saved.id, displaced_at, saved.action, saved.cause, replaced_by, number")
        .append(values.select() + " FROM (SELECT *, IFNULL(copy, place) AS number FROM (SELECT *,")
        .append(" ROW_NUMBER() OVER (PARTITION BY hash ORDER BY " + PREFERENCE + ") AS place")
        .append(
            " FROM (SELECT id, action, cause, copy_number AS copy, " + VARIANT + " AS variant, ")
        .append((identity.isEmpty() ? "id" : SavedSql.hash("row_data", identity)) + " AS hash")
        .append(" FROM " + saved)
        .write(this::whereRecent)
        .append(" AND table_schema = ")
        .string(table.target().database())
        .append(" AND table_name = ")
        .string(table.target().name())
        .append(" LIMIT " + Long.MAX_VALUE + ") hashed) ranked WHERE " + condition)
        .append(" AND variant = ")
        .string(table.variant())
        .append(") picked STRAIGHT_JOIN " + saved + " ON saved.id = picked.id ORDER BY " + order)
        .query(
            connection,
            row ->
                rows.accept(
                    new SavedRow(
                        row.getLong(1),
                        row.getObject(2, LocalDateTime.class).toInstant(ZoneOffset.UTC),
                        Displacement.parse(row.getString(3), row.getString(4)),
                        row.getString(5),
                        row.getLong(6),
                        values.read(row, 6))));
  }

  private void whereRecent(Sql out) {
    out.append(" WHERE connector = ").string(sink.name());
    out.append(" AND displaced_at >= ")
        .string(LocalDateTime.ofInstant(since, ZoneOffset.UTC).toString());
  }

  @Override
  public void close() {
    Sessions.cut(connection);
  }
}

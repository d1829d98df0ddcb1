package dev.lockstep.sink.memory;

import static java.util.stream.Collectors.joining;

import dev.lockstep.common.schema.ColumnClause;
import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.schema.CreateTableParser;
import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Collation;
import dev.lockstep.common.value.Row;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * A table's definition and rows. Every table has an integer column {@code id}, which is its key if
 * it has one. A row is a map by column name, and is replaced rather than changed, so that copies of
 * a table can share their rows.
 */
public final class MemoryTable {
  static final String ID = "id";
  static final String PRIMARY = "PRIMARY";

  private static final String COLLATION = "utf8mb4_0900_ai_ci";

  record Column(String name, String type, boolean nullable, Object initial, boolean counts) {
    Column named(String other) {
      return new Column(other, type, nullable, initial, counts);
    }

    String sql() {
      String value =
          initial != null ? " DEFAULT '" + initial + "'" : nullable ? " DEFAULT NULL" : "";
      return "`%s` %s%s%s"
          .formatted(name, type, nullable ? "" : " NOT NULL", counts ? " AUTO_INCREMENT" : value);
    }
  }

  record Index(String name, boolean unique, List<String> columns) {
    /** MySQL prints the primary key first, and then the unique ones. */
    int rank() {
      return name.equals(PRIMARY) ? 0 : unique ? 1 : 2;
    }

    String sql() {
      String kind = unique ? "UNIQUE KEY" : "KEY";
      return (name.equals(PRIMARY) ? "PRIMARY KEY" : kind + " `" + name + "`") + quoted(columns);
    }
  }

  TableId id;
  String engine = "InnoDB";
  final List<Column> columns = new ArrayList<>();
  final List<Index> indexes = new ArrayList<>();
  final List<ForeignKey> foreignKeys = new ArrayList<>();

  /** In the order of their ids. */
  final List<Map<String, Object>> rows = new ArrayList<>();

  private TableDefinition definition;
  private Layout layout;

  MemoryTable(TableId id) {
    this.id = id;
  }

  MemoryTable copy() {
    MemoryTable copy = new MemoryTable(id);
    copy.engine = engine;
    copy.columns.addAll(columns);
    copy.indexes.addAll(indexes);
    copy.foreignKeys.addAll(foreignKeys);
    copy.rows.addAll(rows);
    copy.definition = definition;
    copy.layout = layout;
    return copy;
  }

  public TableDefinition definition() {
    return definition;
  }

  public Layout layout() {
    return layout;
  }

  public List<Map<String, Object>> rows() {
    return List.copyOf(rows);
  }

  /** The rows with only these columns, as the stream carries them. */
  public List<Row> rows(List<String> names) {
    requireColumns(names);
    return rows.stream().map(row -> values(row, names)).toList();
  }

  public static Row values(Map<String, Object> row, List<String> names) {
    return new Row(names.stream().map(row::get).toArray());
  }

  static Map<String, Object> named(Row row, List<String> names) {
    Map<String, Object> values = new HashMap<>();
    for (int i = 0; i < names.size(); i++) {
      values.put(names.get(i), row.get(i));
    }
    return values;
  }

  List<Map<String, Object>> where(Predicate<Map<String, Object>> condition) {
    return rows.stream().filter(condition).toList();
  }

  /** Adds a row, with defaults for the columns that it lacks, and returns it. */
  Map<String, Object> insert(Map<String, Object> values) {
    requireColumns(values.keySet());
    Map<String, Object> row = new HashMap<>(values);
    for (Column column : columns) {
      if (!row.containsKey(column.name())) {
        row.put(column.name(), column.counts() ? nextNumber(column) : column.initial());
      }
    }
    int place = rows.size();
    while (place > 0 && (Long) rows.get(place - 1).get(ID) > (Long) row.get(ID)) {
      place--;
    }
    rows.add(place, row);
    return row;
  }

  /** Gives a row these values, and returns it as it is then. */
  Map<String, Object> update(Map<String, Object> row, Map<String, Object> values) {
    rows.remove(row);
    Map<String, Object> next = new HashMap<>(row);
    next.putAll(values);
    return insert(next);
  }

  private Object nextNumber(Column column) {
    return 1 + rows.stream().mapToLong(row -> (Long) row.get(column.name())).reduce(0, Math::max);
  }

  int place(String column) {
    int place = columns.stream().map(Column::name).toList().indexOf(column);
    if (place < 0) {
      throw new SqlError("Unknown column '" + column + "' in " + id);
    }
    return place;
  }

  private void requireColumns(Iterable<String> names) {
    List<String> known = layout.names();
    for (String name : names) {
      if (!known.contains(name)) {
        throw new SqlError("Unknown column '" + name + "' in " + id);
      }
    }
  }

  /** Reads the definition again after DDL, from the text that SHOW CREATE TABLE would print. */
  void redefine() {
    String clauses =
        Stream.of(
                columns.stream().map(Column::sql),
                indexes.stream().sorted(Comparator.comparingInt(Index::rank)).map(Index::sql),
                foreignKeys.stream().map(this::sql))
            .flatMap(some -> some)
            .collect(joining(",\n  "));
    CreateTable printed =
        CreateTableParser.parse(
            id,
            "CREATE TABLE `%s` (\n  %s\n) ENGINE=%s DEFAULT CHARSET=utf8mb4 COLLATE=%s"
                .formatted(id.name(), clauses, engine, COLLATION),
            charset -> Collation.named(COLLATION));
    definition =
        printed.definitionWith(printed.columns().stream().map(ColumnClause::definition).toList());
    layout = Layout.of(definition);
  }

  private String sql(ForeignKey key) {
    return "CONSTRAINT `%s` FOREIGN KEY%s REFERENCES `%s`%s ON DELETE CASCADE ON UPDATE CASCADE"
        .formatted(
            key.name(), quoted(key.columns()), key.parent().name(), quoted(key.parentColumns()));
  }

  private static String quoted(List<String> names) {
    return names.stream().collect(joining("`,`", " (`", "`)"));
  }
}

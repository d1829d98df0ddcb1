package dev.lockstep.sink.memory;

import static dev.lockstep.sink.memory.MemoryTable.ID;
import static dev.lockstep.sink.memory.MemoryTable.PRIMARY;

import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.destination.TargetSchema.DdlFailed.Obstacle;
import dev.lockstep.sink.memory.MemoryTable.Column;
import dev.lockstep.sink.memory.MemoryTable.Index;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Applies the clauses of a CREATE TABLE or an ALTER TABLE to a table in memory. */
final class TableClauses {
  /** The options that have no effect here. Each is followed by one value. */
  private static final List<String> IGNORED =
      List.of("CHARSET", "COLLATE", "ALGORITHM", "LOCK", "AUTO_INCREMENT");

  private final MemoryTable table;
  private final Tokens in;
  private final Supplier<TableId> tableName;

  TableClauses(MemoryTable table, Tokens in, Supplier<TableId> tableName) {
    this.table = table;
    this.in = in;
    this.tableName = tableName;
  }

  static ForeignKey foreignKey(String name, List<String> columns, TableId parent) {
    ForeignKey.Action cascade = ForeignKey.Action.CASCADE;
    return new ForeignKey(name, columns, parent, List.of(ID), cascade, cascade);
  }

  void create() {
    in.expect("(");
    do {
      add();
    } while (in.take(","));
    in.expect(")");
    while (!in.atEndOfItem() && !in.take("AS") && !in.take("START", "TRANSACTION")) {
      option();
    }
  }

  void alter() {
    do {
      if (in.take("ADD")) {
        add();
      } else if (in.take("DROP")) {
        drop();
      } else if (in.take("MODIFY")) {
        in.take("COLUMN");
        Column column = column();
        place(column, table.place(column.name()));
      } else if (in.take("RENAME", "COLUMN")) {
        String old = in.name();
        in.expect("TO");
        renameColumn(old, in.name());
      } else if (in.take("RENAME", "INDEX") || in.take("RENAME", "KEY")) {
        Index old = dropIndex(in.name());
        in.expect("TO");
        table.indexes.add(new Index(in.name(), old.unique(), old.columns()));
      } else {
        while (!in.atEndOfItem()) {
          option();
        }
      }
    } while (in.take(","));
    List<String> names = table.columns.stream().map(Column::name).toList();
    table.indexes.removeIf(index -> !names.containsAll(index.columns()));
  }

  private void option() {
    in.take("DEFAULT");
    boolean engine = in.take("ENGINE");
    if (!engine && IGNORED.stream().noneMatch(in::take)) {
      throw in.unknown();
    }
    in.take("=");
    String value = in.name();
    table.engine = engine ? value : table.engine;
  }

  private void add() {
    if (in.take("PRIMARY", "KEY")) {
      addIndex(PRIMARY, true);
    } else if (in.at("UNIQUE") || in.at("KEY") || in.at("INDEX")) {
      boolean unique = in.take("UNIQUE");
      in.take("KEY");
      in.take("INDEX");
      addIndex(in.at("(") ? null : in.name(), unique);
    } else if (in.at("CONSTRAINT") || in.at("FOREIGN")) {
      addForeignKey(in.take("CONSTRAINT") ? in.name() : table.id.name() + "_ibfk_1");
    } else {
      in.take("COLUMN");
      addColumn(column());
    }
  }

  private Column column() {
    String name = in.name();
    String type = in.name().toLowerCase(Locale.ROOT);
    if (in.at("(")) {
      type += "(" + in.inParentheses(in::name).get(0) + ")";
    }
    boolean nullable = true;
    boolean counts = false;
    Object initial = null;
    while (!in.atEndOfItem() && !in.at("AFTER") && !in.at("FIRST")) {
      if (in.take("NOT", "NULL")) {
        nullable = false;
      } else if (in.take("AUTO_INCREMENT")) {
        counts = true;
      } else if (in.take("DEFAULT")) {
        Object value = in.literal();
        initial = value != null && type.endsWith("int") ? Long.valueOf(value.toString()) : value;
      } else if (in.take("CHARACTER", "SET") || in.take("COLLATE")) {
        in.name();
      } else {
        in.expect("NULL");
      }
    }
    return new Column(name, type, nullable, initial, counts);
  }

  private void addColumn(Column column) {
    if (table.columns.stream().anyMatch(other -> other.name().equals(column.name()))) {
      throw new SqlError("Duplicate column name '" + column.name() + "'");
    }
    table.columns.add(column);
    place(column, table.columns.size() - 1);
    AtomicLong counter = new AtomicLong();
    Object initial = column.initial() != null || column.nullable() ? column.initial() : (Object) 0L;
    editRows(row -> row.put(column.name(), column.counts() ? counter.incrementAndGet() : initial));
  }

  /** Replaces the column at this place, and moves it if the clause says so. */
  private void place(Column column, int place) {
    table.columns.remove(place);
    table.columns.add(
        in.take("FIRST") ? 0 : in.take("AFTER") ? table.place(in.name()) + 1 : place, column);
  }

  private void renameColumn(String old, String name) {
    int place = table.place(old);
    table.columns.set(place, table.columns.get(place).named(name));
    editRows(row -> row.put(name, row.remove(old)));
  }

  /** An index without a name gets that of its first column. */
  private void addIndex(String name, boolean unique) {
    List<String> columns = in.inParentheses(in::name);
    Index index = new Index(name == null ? columns.get(0) : name, unique, columns);
    if (table.indexes.stream().anyMatch(other -> other.name().equals(index.name()))) {
      throw new SqlError(Obstacle.DEFINITION, "Duplicate key name '" + index.name() + "'");
    }
    long values =
        table.rows.stream().map(row -> MemoryTable.values(row, columns)).distinct().count();
    if (unique && values < table.rows.size()) {
      throw new SqlError(Obstacle.ROWS, "Duplicate entry for key '" + index.name() + "'");
    }
    table.indexes.add(index);
  }

  private void addForeignKey(String name) {
    in.expect("FOREIGN", "KEY");
    List<String> columns = in.inParentheses(in::name);
    in.expect("REFERENCES");
    TableId parent = tableName.get();
    in.inParentheses(in::name);
    in.expect("ON", "DELETE", "CASCADE", "ON", "UPDATE", "CASCADE");
    table.foreignKeys.add(
        foreignKey(name, columns, new TableId(table.id.database(), parent.name())));
    if (table.indexes.stream().noneMatch(index -> index.columns().equals(columns))) {
      table.indexes.add(new Index(columns.get(0), false, columns));
    }
  }

  private void drop() {
    if (in.take("PRIMARY", "KEY")) {
      dropIndex(PRIMARY);
    } else if (in.take("INDEX") || in.take("KEY")) {
      dropIndex(in.name());
    } else if (in.take("FOREIGN", "KEY")) {
      String name = in.name();
      if (!table.foreignKeys.removeIf(key -> key.name().equals(name))) {
        throw new SqlError(Obstacle.DEFINITION, "Can't DROP '" + name + "'");
      }
    } else {
      in.take("COLUMN");
      String name = in.name();
      table.columns.remove(table.place(name));

      editRows(row -> row.remove(name));
    }
  }

  private Index dropIndex(String name) {
    Index index =
        table.indexes.stream()
            .filter(other -> other.name().equals(name))
            .findAny()
            .orElseThrow(() -> new SqlError(Obstacle.DEFINITION, "Can't DROP '" + name + "'"));
    table.indexes.remove(index);
    return index;
  }

  private void editRows(Consumer<Map<String, Object>> edit) {
    table.rows.replaceAll(HashMap::new);
    table.rows.forEach(edit);
  }
}

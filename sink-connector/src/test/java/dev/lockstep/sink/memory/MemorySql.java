package dev.lockstep.sink.memory;

import static dev.lockstep.sink.memory.MemoryTable.ID;

import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/**
 * Runs one statement of the little SQL that the tests and the sink write, as MySQL would. A
 * statement that fails may have taken effect in part, so run it on a copy.
 */
public final class MemorySql {
  /** A row's change, as the binlog has it. */
  public record Change(Layout layout, Row before, Row after) {}

  private final MemoryTables tables;
  private final Tokens in;
  private final String database;
  private final UnaryOperator<TableId> rename;
  private final List<Change> changes = new ArrayList<>();
  private boolean cascades;

  /**
   * @param database that of the tables which the statement names without one
   * @param rename is applied to each table that the statement names
   */
  MemorySql(MemoryTables tables, String sql, String database, UnaryOperator<TableId> rename) {
    this.tables = tables;
    this.in = new Tokens(sql);
    this.database = database;
    this.rename = rename;
  }

  public MemorySql(MemoryTables tables, String sql, String database) {
    this(tables, sql, database, name -> name);
  }

  /** Turns {@code foreign_key_checks} on. Every foreign key cascades, and the binlog lacks that. */
  public MemorySql withCascades() {
    cascades = true;
    return this;
  }

  public List<Change> run() {
    if (in.take("INSERT", "INTO")) {
      insert(table(), in.inParentheses(in::name));
    } else if (in.take("UPDATE")) {
      update(table());
    } else if (in.take("DELETE", "FROM")) {
      MemoryTable table = table();
      selected(table).forEach(row -> change(table, row, null));
    } else if (in.take("CREATE", "TABLE")) {
      create(new MemoryTable(name()));
    } else if (in.take("ALTER", "TABLE")) {
      MemoryTable table = table();
      new TableClauses(table, in, this::name).alter();
      table.redefine();
    } else if (in.take("RENAME", "TABLE")) {
      in.list(() -> rename(table()));
    } else if (in.take("DROP", "TABLE")) {
      tables.byName.remove(table().id);
    } else {
      in.expect("TRUNCATE");
      in.take("TABLE");
      table().rows.clear();
    }
    in.expectEnd();
    return changes;
  }

  private TableId name() {
    String first = in.name();
    return rename.apply(
        in.take(".") ? new TableId(first, in.name()) : new TableId(database, first));
  }

  private MemoryTable table() {
    return tables.get(name());
  }

  private void create(MemoryTable table) {
    if (in.take("LIKE")) {
      MemoryTable model = table();
      table.engine = model.engine;
      table.columns.addAll(model.columns);
      table.indexes.addAll(model.indexes);
    } else {
      new TableClauses(table, in, this::name).create();
    }
    tables.add(table);
    if (in.at("SELECT")) {
      insert(table, table.layout().names());
    }
  }

  private MemoryTable rename(MemoryTable table) {
    in.expect("TO");
    TableId old = table.id;
    tables.byName.remove(old);
    table.id = name();
    table.foreignKeys.replaceAll(
        key ->
            TableClauses.foreignKey(
                key.name().replace(old.name() + "_ibfk_", table.id.name() + "_ibfk_"),
                key.columns(),
                key.parent()));
    tables.add(table);
    for (MemoryTable child : tables.children(old)) {
      child.foreignKeys.replaceAll(
          key -> TableClauses.foreignKey(key.name(), key.columns(), table.id));
      child.redefine();
    }
    return table;
  }

  private void insert(MemoryTable table, List<String> names) {
    List<List<Object>> rows;
    if (in.take("VALUES")) {
      rows = in.list(() -> in.inParentheses(in::literal));
    } else {
      in.expect("SELECT");
      List<Function<Map<String, Object>, Object>> items = in.list(this::selectItem);
      in.expect("FROM");
      rows =
          selected(table()).stream()
              .map(row -> items.stream().map(item -> item.apply(row)).toList())
              .toList();
    }
    for (List<Object> row : rows) {
      log(table, null, table.insert(MemoryTable.named(new Row(row.toArray()), names)));
    }
  }

  private Function<Map<String, Object>, Object> selectItem() {
    if (in.atLiteral()) {
      Object value = in.literal();
      if (in.take("AS")) {
        in.name();
      }
      return row -> value;
    }
    String column = in.name();
    return row -> row.get(column);
  }

  private void update(MemoryTable table) {
    in.expect("SET");
    Map<String, Object> values = new HashMap<>();
    do {
      String column = in.name();
      in.expect("=");
      values.put(column, in.literal());
    } while (in.take(","));
    selected(table).forEach(row -> change(table, row, values));
  }

  private List<Map<String, Object>> selected(MemoryTable table) {
    Predicate<Map<String, Object>> condition = row -> true;
    while (in.take("WHERE") || in.take("AND")) {
      condition = condition.and(comparison());
    }
    long limit = in.take("ORDER", "BY", ID, "LIMIT") ? (Long) in.literal() : Long.MAX_VALUE;
    return table.where(condition).stream().limit(limit).toList();
  }

  private Predicate<Map<String, Object>> comparison() {
    String column = in.name();
    long modulus = in.take("%") ? (Long) in.literal() : 0;
    Function<Map<String, Object>, Object> left =
        row -> modulus == 0 ? row.get(column) : (Object) ((Long) row.get(column) % modulus);
    String operator = in.name();
    Object right = in.literal();
    return switch (operator) {
      case "=" -> row -> right.equals(left.apply(row));
      case "<>" -> row -> !right.equals(left.apply(row));
      case ">" -> row -> (Long) left.apply(row) > (Long) right;
      default -> throw in.unknown();
    };
  }

  /** Updates the row, or deletes it if there are no values. */
  private void change(MemoryTable table, Map<String, Object> row, Map<String, Object> values) {
    Map<String, Object> after = apply(table, row, values);
    if (!row.equals(after)) {
      log(table, row, after);
    }
  }

  private Map<String, Object> apply(
      MemoryTable table, Map<String, Object> row, Map<String, Object> values) {
    if (cascades && (values == null || values.containsKey(ID))) {
      for (MemoryTable child : tables.children(table.id)) {
        for (ForeignKey key : child.foreignKeys) {
          String column = key.columns().get(0);
          Map<String, Object> moved = values == null ? null : Map.of(column, values.get(ID));
          child
              .where(other -> row.get(ID).equals(other.get(column)))
              .forEach(other -> apply(child, other, moved));
        }
      }
    }
    if (values == null) {
      table.rows.remove(row);
      return null;
    }
    return table.update(row, values);
  }

  private void log(MemoryTable table, Map<String, Object> before, Map<String, Object> after) {
    List<String> names = table.layout().names();
    changes.add(
        new Change(
            table.layout(),
            before == null ? null : MemoryTable.values(before, names),
            after == null ? null : MemoryTable.values(after, names)));
  }
}

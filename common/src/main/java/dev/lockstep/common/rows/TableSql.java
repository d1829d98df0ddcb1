package dev.lockstep.common.rows;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.schema.ColumnClause;
import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.schema.CreateTableParser;
import dev.lockstep.common.schema.IndexClause;
import dev.lockstep.common.table.Buckets;
import dev.lockstep.common.table.Column;
import dev.lockstep.common.table.KeyPart;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.value.ColumnDefinition;
import dev.lockstep.common.value.ColumnType;
import dev.lockstep.common.value.JsonType;
import dev.lockstep.common.value.Row;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The statements that read one table's rows, and the conditions that find them. Rows have every
 * column of the {@link #layout}, generated ones too; keys have the key's columns, in the key's
 * order. It is immutable.
 */
public final class TableSql {
  /**
   * Without these, the optimizer scans the table once a list of keys passes its memory limit, or
   * because its statistics date from before the copy.
   */
  private static final String BY_RANGES =
      "SET_VAR(range_optimizer_max_mem_size=0) SET_VAR(eq_range_index_dive_limit=0)";

  public static final String RANGE_HINT = "/*+ " + BY_RANGES + " */ ";

  /** Where MySQL has to sort, whole JSON values must fit the buffer, which grows as needed. */
  private static final String READ_HINT =
      "/*+ " + BY_RANGES + " SET_VAR(sort_buffer_size=268435456) */ ";

  private final TableDefinition definition;
  private final Layout layout;
  private final KeySql keySql;
  private final String table;
  private final List<IndexClause> indexes;

  private final List<Integer> allColumns;
  private final List<Integer> storedColumns;
  private final boolean readsVirtual;
  private final List<Integer> writtenColumns;
  private final List<Integer> uniqueColumns;
  private final String guard;
  private final @Nullable Buckets buckets;

  public TableSql(TableDefinition definition) {
    this(definition, true, null);
  }

  /**
   * Unless it {@code readsVirtual}, virtual columns read as NULL. MySQL cannot compute them for
   * every row that it holds. With {@code buckets}, each key range has only their rows.
   */
  public TableSql(TableDefinition definition, boolean readsVirtual, @Nullable Buckets buckets) {
    this(definition, readsVirtual, buckets, "TRUE");
  }

  /**
   * @param guard SQL of Lockstep's own that comes first in the WHERE clause of each key range. It
   *     is true, or ends the statement with an error.
   */
  public TableSql(
      TableDefinition definition, boolean readsVirtual, @Nullable Buckets buckets, String guard) {
    this.definition = definition;
    this.guard = guard;
    this.readsVirtual = readsVirtual;
    layout = Layout.of(definition);
    CreateTable parsed = CreateTableParser.parse(definition);
    keySql = new KeySql(columnsAt(layout.key()), definition.key(), parsed.hasPrimaryKey());
    indexes = parsed.indexes();
    table = definition.id().toString();
    allColumns = IntStream.range(0, layout.columns().size()).boxed().toList();
    List<ColumnDefinition> columns = definition.columns();
    writtenColumns = allColumns.stream().filter(i -> !columns.get(i).generated()).toList();
    List<IndexClause> unique = indexes.stream().filter(IndexClause::isUnique).toList();
    uniqueColumns = columnsThat(name -> unique.stream().anyMatch(index -> index.mentions(name)));
    storedColumns =
        columnsThat(name -> parsed.column(name).filter(ColumnClause::isVirtual).isEmpty());
    this.buckets = buckets;
  }

  private List<Integer> columnsThat(Predicate<String> byName) {
    return allColumns.stream().filter(i -> byName.test(layout.columns().get(i).name())).toList();
  }

  public TableDefinition definition() {
    return definition;
  }

  public Layout layout() {
    return layout;
  }

  private List<Column> columnsAt(List<Integer> positions) {
    return positions.stream().map(layout.columns()::get).toList();
  }

  public List<IndexClause> indexes() {
    return indexes;
  }

  /** The positions of the columns that a statement can assign: all but the generated ones. */
  public List<Integer> writtenColumns() {
    return writtenColumns;
  }

  /** The positions of the columns that the key or another unique index uses. */
  public List<Integer> uniqueColumns() {
    return uniqueColumns;
  }

  /** The positions of the columns that the server stores: all but the virtual ones. */
  public List<Integer> storedColumns() {
    return storedColumns;
  }

  /** Whether each end of the range is open, or has the number and the types of the key's parts. */
  public boolean accepts(KeyRange range) {
    return isKey(range.after()) && isKey(range.upTo());
  }

  private boolean isKey(@Nullable Row bound) {
    if (bound == null) {
      return true;
    }
    try {
      // Each type checks a value as it writes it.
      keySql.order(new Sql(), bound, bound);
      keySql.within(new Sql(), new KeyRange(bound, bound), List.of());
      return bound.size() == layout.key().size();
    } catch (RuntimeException e) {
      return false;
    }
  }

  /** Writes the condition that holds for the rows with these keys. */
  public void keyIn(Sql out, List<Row> keys) {
    keySql.in(out, keys);
  }

  /** Writes the condition that these columns have one of these values, of which none is null. */
  public void in(Sql out, List<Integer> columns, List<Row> values) {
    List<Column> compared = columnsAt(columns);
    List<KeyPart> parts =
        compared.stream().map(column -> new KeyPart(column.name(), 0, false)).toList();
    new KeySql(compared, parts, true).in(out, values);
  }

  /** Writes the WHERE clause for a chunk's rows. */
  public void where(Sql out, KeyRange range, List<Row> changedKeys) {
    keySql.within(out.append(" WHERE " + guard), range, changedKeys);
    if (buckets != null) {
      out.append(" AND " + HashSql.crc(this) + "%" + buckets.count() + " IN (-1");
      buckets.chosen().forEach(bucket -> out.append("," + bucket));
      out.append(")");
    }
  }

  /** Counts the rows that are {@link #exactly} this one. */
  public long countExact(Connection connection, Row row, List<Integer> generated)
      throws SQLException {
    Sql sql = new Sql().append("SELECT COUNT(*) FROM " + table + " WHERE ");
    exactly(sql, row, generated);
    // An upsert that changes nothing leaves a row outside the transaction's snapshot, if a copy
    // connection has written it since.
    return number(connection, sql.append(" FOR UPDATE"));
  }

  /**
   * Writes the condition that holds for the rows that equal this one by the bytes of every written
   * column, and of these generated ones.
   */
  public void exactly(Sql out, Row row, List<Integer> generated) {
    equalTo(out, layout.key(), layout.keyOf(row));
    writtenColumns.forEach(column -> andExactly(out, column, row));
    generated.forEach(column -> andExactly(out, column, row));
  }

  private void andExactly(Sql out, int column, Row row) {
    Object value = row.get(column);
    out.append(" AND ");
    if (value == null) {
      out.append(layout.quoted(column)).append(" IS NULL");
    } else {
      layout.type(column).matchExactly(out, layout.quoted(column), value);
    }
  }

  /**
   * Writes {@code a=1 AND b=2}, by the columns' collations. There is one value for each column
   * named; a null one matches nothing, as in a foreign key.
   */
  public void equalTo(Sql out, List<Integer> columns, Row values) {
    out.append(columns.isEmpty() ? "TRUE" : "");
    for (int i = 0; i < columns.size(); i++) {
      int column = columns.get(i);
      Object value = values.get(i);
      out.append(i == 0 ? "" : " AND ")
          .append(layout.type(column).compared(layout.quoted(column)))
          .append("=");
      if (value == null) {
        out.append("NULL");
      } else {
        layout.type(column).operand(out, value);
      }
    }
  }

  /** Reads and locks these columns of the rows that meet a condition. */
  public List<Row> select(Connection connection, List<Integer> columns, Consumer<Sql> where)
      throws SQLException {
    List<Row> rows = new ArrayList<>();
    scan(connection, columns, where.andThen(out -> out.append(" FOR UPDATE")), rows::add);
    return rows;
  }

  /** Streams these columns of the rows that meet a condition. */
  public void scan(
      Connection connection, List<Integer> columns, Consumer<Sql> where, Consumer<Row> rows)
      throws SQLException {
    stream(connection, selecting(List.of(), columns).append(" WHERE ").write(where), columns, rows);
  }

  /** Whether a range is read from an index, and needs no sort. */
  public boolean readsInKeyOrder() {
    return !keySql.indexHint().isEmpty();
  }

  /** The key of the range's row at this place, counted from 0; null if it has fewer. */
  public @Nullable Row keyAt(Connection connection, KeyRange range, int place) throws SQLException {
    Sql sql = inOrder(selecting(List.of(), layout.key()), range, List.of(), 1);
    List<Row> found =
        sql.append(" OFFSET " + place).list(connection, result -> read(result, 0, layout.key()));
    return found.isEmpty() ? null : found.get(0);
  }

  /** Streams a range's rows in key order. A limit of 0 is none. */
  public void readRows(Connection connection, KeyRange range, int limit, Consumer<Row> rows)
      throws SQLException {
    Sql sql = inOrder(selecting(List.of(), allColumns), range, List.of(), limit);
    stream(connection, sql, allColumns, rows);
  }

  /** As {@link #readRows}, but it locks them, and leaves out the changed keys. */
  public void lockRows(
      Connection connection, KeyRange range, List<Row> changedKeys, int limit, Consumer<Row> rows)
      throws SQLException {
    Sql sql = inOrder(selecting(List.of(), allColumns), range, changedKeys, limit);
    stream(connection, sql.append(" FOR UPDATE"), allColumns, rows);
  }

  /** Asks MySQL which key {@link #readRows} would give first: negative if {@code a}. */
  public int compareKeys(Connection connection, Row a, Row b) throws SQLException {
    Sql sql = new Sql().append("SELECT ");
    keySql.order(sql, a, b);
    return (int) number(connection, sql);
  }

  /** Selects the {@code leading} expressions, and then the cells that {@link #read} takes. */
  Sql selecting(List<String> leading, List<Integer> columns) {
    StringJoiner list = new StringJoiner(",").setEmptyValue("1");
    leading.forEach(list::add);
    for (int column : columns) {
      boolean read = readsVirtual || storedColumns.contains(column);
      list.add(read ? layout.type(column).select(layout.quoted(column)) : "NULL");
      if (layout.type(column) instanceof JsonType json) {
        list.add(read ? json.selectTypes(layout.quoted(column)) : "NULL");
      }
    }
    return new Sql().append("SELECT " + READ_HINT + list + " FROM " + table);
  }

  Sql inOrder(Sql select, KeyRange range, List<Row> changedKeys, int limit) {
    where(select.append(keySql.indexHint()), range, changedKeys);
    return select.append(keySql.orderBy()).append(limit == 0 ? "" : " LIMIT " + limit);
  }

  private void stream(Connection connection, Sql select, List<Integer> columns, Consumer<Row> rows)
      throws SQLException {
    select.query(connection, result -> rows.accept(read(result, 0, columns)));
  }

  /** Reads the columns from the cells that follow so many leading ones. */
  Row read(ResultSet result, int leading, List<Integer> columns) throws SQLException {
    @Nullable Object[] values = new Object[columns.size()];
    int at = leading;
    for (int i = 0; i < values.length; i++) {
      ColumnType type = layout.type(columns.get(i));
      byte[] cell = result.getBytes(++at);
      try {
        if (type instanceof JsonType json) {
          byte[] innerTypes = result.getBytes(++at);
          values[i] = cell == null ? null : json.read(cell, innerTypes);
        } else {
          values[i] = cell == null ? null : type.read(cell);
        }
      } catch (Refusal e) {
        throw layout.inColumn(columns.get(i), e);
      }
    }
    return new Row(values);
  }

  private static long number(Connection connection, Sql sql) throws SQLException {
    return sql.list(connection, result -> result.getLong(1)).get(0);
  }
}

package dev.lockstep.admin.cutover;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import dev.lockstep.admin.Failure;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.Slices;
import dev.lockstep.common.rows.Sql;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.schema.CreateTableParser;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A whole table, held in memory.
 *
 * @param counter the next id; null if the table has no AUTO_INCREMENT column
 * @param rows the values of all but the generated columns
 */
record SmallTable(TableDefinition definition, @Nullable BigInteger counter, List<Row> rows) {
  private static final int ROWS_PER_INSERT = 500;

  /** Returns null if there is no such table. It reads at most {@code limit} rows. */
  static @Nullable SmallTable read(Connection server, TableId id, int limit) throws SQLException {
    Catalog catalog = new Catalog(server);
    TableDefinition definition = catalog.definition(id);
    if (definition == null) {
      return null;
    }
    TableSql sql = new TableSql(definition);
    List<Row> rows = new ArrayList<>();
    sql.scan(server, sql.writtenColumns(), where -> where.append("TRUE LIMIT " + limit), rows::add);
    return new SmallTable(definition, catalog.autoIncrement(definition), rows);
  }

  SmallTable renamed(RenameRules rename) {
    CreateTable table = CreateTableParser.parse(definition).renamed(rename);
    return new SmallTable(table.definitionWith(definition.columns()), counter, rows);
  }

  boolean hasRowsOf(SmallTable other) {
    return definition.columnNames().equals(other.definition.columnNames())
        && counted().equals(other.counted());
  }

  boolean isSameAs(SmallTable other) {
    return definition.equals(other.definition)
        && Objects.equals(counter, other.counter)
        && hasRowsOf(other);
  }

  private Map<Row, Long> counted() {
    return rows.stream().collect(groupingBy(Function.identity(), counting()));
  }

  /**
   * Creates and fills the table, in place of one with its name, and proves it by reading it back.
   */
  void write(Connection server) throws SQLException {
    CreateTable table = CreateTableParser.parse(definition);
    // A lenient session has stored some values that a strict one refuses, such as an empty ENUM.
    Queries.execute(server, "SET SESSION sql_mode = ?", Endpoint.LENIENT_SQL_MODE);
    Queries.execute(server, "DROP TABLE IF EXISTS " + table.id());
    Queries.execute(server, table.sql(true));
    TableSql sql = new TableSql(definition);
    for (List<Row> some : Slices.of(rows, sql.layout().hasJson() ? 1 : ROWS_PER_INSERT)) {
      insert(sql, some).update(server);
    }
    // The counter comes last, since ARCHIVE refuses a row whose id is below it.
    if (!Objects.equals(counter, new Catalog(server).autoIncrement(definition))) {
      Queries.execute(server, "ALTER TABLE " + table.id() + " AUTO_INCREMENT = " + counter);
    }
    Queries.execute(server, "SET SESSION sql_mode = ?", Endpoint.SQL_MODE);
    SmallTable written = read(server, table.id(), rows.size() + 1);
    if (written == null || !hasRowsOf(written)) {
      throw Failure.error(
          "Table %s does not read back from the new side as it was written. Change its engine to"
              + " InnoDB on the old side, or name it with --leave-behind.",
          table.id());
    }
  }

  private Sql insert(TableSql sql, List<Row> some) {
    List<Integer> columns = sql.writtenColumns();
    String names = columns.stream().map(sql.layout()::quoted).collect(joining(","));
    Sql out = new Sql().append("INSERT INTO " + definition.id() + " (" + names + ") VALUES ");
    for (int row = 0; row < some.size(); row++) {
      out.append(row == 0 ? "(" : ",(");
      for (int i = 0; i < columns.size(); i++) {
        Object value = some.get(row).get(i);
        out.append(i == 0 ? "" : ",");
        if (value == null) {
          out.append("NULL");
        } else {
          sql.layout().type(columns.get(i)).write(out, value);
        }
      }
      out.append(")");
    }
    return out;
  }
}

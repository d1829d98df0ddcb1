package dev.lockstep.sink.mysql.write;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.Slices;
import dev.lockstep.common.rows.Sql;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.schema.IndexClause;
import dev.lockstep.common.state.Displacement;
import dev.lockstep.common.state.Displacement.Action;
import dev.lockstep.common.state.Displacement.Cause;
import dev.lockstep.common.table.Column;
import dev.lockstep.common.table.KeyPart;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.value.ColumnType;
import dev.lockstep.common.value.EnumType;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.destination.CannotSave;
import dev.lockstep.sink.mysql.write.DisplacedRows.Hidden;
import dev.lockstep.sink.tables.TargetTable;
import java.sql.SQLException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Saves and removes the rows that hold a unique value of the rows that are about to be written. */
final class Collisions {
  private static final int ROWS_PER_STATEMENT = 200;

  private static final Pattern MULTI_VALUED =
      Pattern.compile(
          "\\(cast\\((.*) as [a-z0-9(), ]+ array\\)\\)", Pattern.CASE_INSENSITIVE | Pattern.DOTALL);

  private final RowWriter writer;
  private final TargetTable table;
  private final TableSql sql;
  private final List<IndexClause> uniques;
  private final Displacement why;

  Collisions(RowWriter writer, TargetTable table, Cause cause) {
    this.why = new Displacement(Action.OVERWRITTEN, cause);
    this.writer = writer;
    this.table = table;
    this.sql = writer.sql(table);
    this.uniques =
        requireNonNull(table.definition()).otherUniqueKeys()
            ? sql.indexes().stream().filter(IndexClause::isUnique).toList()
            : List.of();
  }

  /**
   * @param accountedFor the keys whose rows are saved already, or need no saving
   */
  void save(DisplacedRows displaced, List<Row> incoming, Set<Row> accountedFor)
      throws SQLException, CannotSave {
    List<Integer> key = table.layout().key();
    Set<Row> keys = new LinkedHashSet<>();
    for (List<Row> some :
        Slices.of(uniques.isEmpty() ? List.<Row>of() : incoming, ROWS_PER_STATEMENT)) {
      if (key.isEmpty()) {
        saveKeyless(displaced, some);
      } else if (uniques.stream().allMatch(Collisions::isOfWholeColumns) || collideInTrial(some)) {
        for (IndexClause index : uniques) {
          keys.addAll(sql.select(writer.connection(), key, out -> anyOf(out, index, some)));
        }
      }
    }
    keys.removeAll(accountedFor);
    displaced.saveKeys(sql, table, why, Hidden.of(table), List.copyOf(keys));
    // REPLACE fails to find a row that it collides with in a multi-valued index.
    writer.delete(table, List.copyOf(keys));
  }

  private static boolean isOfWholeColumns(IndexClause index) {
    return !index.columns().isEmpty()
        && index.columns().stream().allMatch(part -> part.prefix() == 0);
  }

  /**
   * Inserts the rows and rolls back, to see whether any collides. That spares most searches by a
   * prefix or an expression, which may scan the table.
   */
  private boolean collideInTrial(List<Row> rows) throws SQLException {
    Queries.execute(writer.connection(), "SAVEPOINT trial");
    writer.delete(table, rows.stream().map(table.layout()::keyOf).toList());
    InsertSql inserts = writer.inserts(table);
    long inserted = 0;
    for (List<Row> some : inserts.perStatement(rows, row -> row)) {
      inserted += writer.change(table, out -> inserts.write(out, InsertMode.IGNORE, some));
    }
    Queries.execute(writer.connection(), "ROLLBACK TO trial");
    return inserted < rows.size();
  }

  private void saveKeyless(DisplacedRows displaced, List<Row> incoming)
      throws SQLException, CannotSave {
    displaced.save(
        table,
        why,
        Hidden.of(table),
        out -> {
          out.append(" WHERE FALSE");
          uniques.forEach(index -> anyOf(out.append(" OR "), index, incoming));
        });
  }

  private void anyOf(Sql out, IndexClause index, List<Row> rows) {
    out.append("(FALSE");
    for (Row row : rows) {
      out.append(" OR TRUE");
      index
          .parts()
          .forEach(
              part -> sameIn(out.append(" AND "), index.withParts(List.of(part.toString())), row));
    }
    out.append(")");
  }

  private void sameIn(Sql out, IndexClause ofOnePart, Row row) {
    if (!ofOnePart.columns().isEmpty()) {
      sameIn(out, ofOnePart.columns().get(0), row);
      return;
    }
    String expression = ofOnePart.parts().get(0).toString().replaceFirst(" DESC$", "");
    Matcher array = MULTI_VALUED.matcher(expression);
    out.append(
        (array.matches() ? "JSON_OVERLAPS(%1$s, (SELECT %1$s" : "(%1$s = (SELECT %1$s")
            .formatted(array.matches() ? array.group(1) : expression));
    String separator = " FROM (SELECT ";
    for (int i = 0; i < row.size(); i++) {
      Column column = table.layout().columns().get(i);
      if (ofOnePart.mentions(column.name())) {
        typed(out.append(separator), column.type(), row.get(i));
        out.append(" AS " + Names.quote(column.name()));
        separator = ", ";
      }
    }
    out.append(") incoming))");
  }

  /** Writes a value that an expression takes as it takes the column. */
  private static void typed(Sql out, ColumnType type, @Nullable Object value) {
    if (value == null) {
      out.append("NULL");
    } else if (type instanceof EnumType members) {
      out.string(members.label((Long) value));
    } else {
      type.sortable(out, value);
    }
  }

  private void sameIn(Sql out, KeyPart part, Row row) {
    List<Integer> column = table.layout().positionsOf(List.of(part.column()));
    Object value = row.get(column.get(0));
    if (part.prefix() == 0 || value == null) {
      sql.equalTo(out, column, row.project(column));
    } else {
      out.append("LEFT(" + Names.quote(part.column()) + "," + part.prefix() + ")=LEFT(");
      table.layout().type(column.get(0)).sortable(out, value);
      out.append("," + part.prefix() + ")");
    }
  }
}

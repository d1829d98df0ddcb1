package dev.lockstep.sink.mysql.write;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.rows.Sql;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.value.ColumnType.Effort;
import dev.lockstep.common.value.EnumType;
import dev.lockstep.common.value.FloatType;
import dev.lockstep.common.value.JsonType;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.value.SetType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The statements that insert one table's rows. It is immutable. */
public final class InsertSql {
  /** Each subquery keeps two temporary tables, of up to a megabyte, until its statement ends. */
  private static final int MAX_SUBQUERIES = 32;

  private final TableDefinition definition;
  private final Layout layout;

  private final int[] written;
  private final int[] writtenEnums;

  /** The written columns whose values may take more than a literal. */
  private final int[] demanding;

  private final String alias;
  private final String into;
  private final String onDuplicate;

  public InsertSql(TableSql table) {
    definition = table.definition();
    layout = table.layout();
    written = table.writtenColumns().stream().mapToInt(Integer::intValue).toArray();
    writtenEnums = Arrays.stream(written).filter(i -> layout.type(i) instanceof EnumType).toArray();
    demanding =
        Arrays.stream(written)
            .filter(
                i ->
                    layout.type(i) instanceof JsonType
                        || (layout.type(i) instanceof FloatType real && real.digits() > 0))
            .toArray();

    into =
        Arrays.stream(written)
            .mapToObj(layout::quoted)
            .collect(Collectors.joining(",", " INTO " + definition.id() + " (", ") "));
    // VALUES(column) would raise a deprecation warning.
    alias = definition.id().name().equalsIgnoreCase("new") ? "newer" : "new";
    onDuplicate =
        written.length == 0
            ? " ON DUPLICATE KEY UPDATE " + layout.quoted(0) + "=DEFAULT"
            : Arrays.stream(written)
                .mapToObj(i -> layout.quoted(i) + "=" + inserted(i))
                .collect(Collectors.joining(",", " AS " + alias + " ON DUPLICATE KEY UPDATE ", ""));
  }

  /** MySQL would assign ENUM and SET by label, and a label can stand twice. */
  private String inserted(int column) {
    String value = alias + "." + layout.quoted(column);
    return layout.type(column) instanceof EnumType || layout.type(column) instanceof SetType
        ? "CAST(" + value + " AS UNSIGNED)"
        : value;
  }

  /** Whether the row holds ENUM's error value, which strict mode refuses to store. */
  public boolean needsLenientMode(Row row) {
    for (int column : writtenEnums) {
      if (row.get(column) instanceof Long index && index == 0) {
        return true;
      }
    }
    return false;
  }

  /** Whether the row holds a value that an insert may fail to store, without a warning. */
  boolean needsOwnStatement(Row row) {
    return subqueries(row) > MAX_SUBQUERIES;
  }

  /** Splits rows, of which there is at least one, into lists that {@link #write} can take. */
  public <T> List<List<T>> perStatement(List<T> items, Function<T, Row> rowOf) {
    if (demanding.length == 0 || items.size() == 1) {
      return List.of(items);
    }
    List<List<T>> statements = new ArrayList<>();
    int from = 0;
    int subqueries = 0;
    for (int i = 0; i < items.size(); i++) {
      int more = subqueries(rowOf.apply(items.get(i)));
      if (i > from && subqueries + more > MAX_SUBQUERIES) {
        statements.add(items.subList(from, i));
        from = i;
        subqueries = 0;
      }
      subqueries += more;
    }
    statements.add(items.subList(from, items.size()));
    return statements;
  }

  /** A value that needs a statement of its own counts as more than a statement can take. */
  private int subqueries(Row row) {
    int count = 0;
    for (int column : demanding) {
      count +=
          switch (effort(row, column)) {
            case LITERAL -> 0;
            case SUBQUERY -> 1;
            case OWN_STATEMENT -> MAX_SUBQUERIES + 1;
          };
    }
    return count;
  }

  private Effort effort(Row row, int column) {
    Object value = row.get(column);
    try {
      return value == null ? Effort.LITERAL : layout.type(column).effort(value);
    } catch (Refusal e) {
      throw layout.inColumn(column, e);
    }
  }

  public void write(Sql out, InsertMode mode, List<Row> rows) {
    String verb =
        switch (mode) {
          case INSERT, UPSERT -> "INSERT";
          case REPLACE -> "REPLACE /*+ SET_VAR(foreign_key_checks=OFF) */";
          case IGNORE, UPSERT_IGNORE -> "INSERT IGNORE";
        };
    boolean updates = mode == InsertMode.UPSERT || mode == InsertMode.UPSERT_IGNORE;
    out.append(verb).append(into);
    if (rows.size() == 1
        && Arrays.stream(demanding).anyMatch(column -> overflows(rows.get(0), column))) {
      select(out, rows.get(0), updates);
      return;
    }
    String open = "VALUES (";
    for (Row row : rows) {
      out.append(open);
      for (int i = 0; i < written.length; i++) {
        if (i > 0) {
          out.append(",");
        }
        literal(out, layout, written[i], row.get(written[i]));
      }
      open = "),(";
    }
    out.append(")").append(updates ? onDuplicate : "");
  }

  /** Ends an upsert so that each row that it finds under one of these keys gets the new one. */
  void changeKeys(Sql out, Map<Row, Row> newKeys) {
    List<Integer> key = layout.key();
    List<Row> changing = newKeys.keySet().stream().filter(k -> !k.equals(newKeys.get(k))).toList();
    for (int part = 0; part < key.size() && !changing.isEmpty(); part++) {
      out.append("," + layout.quoted(key.get(part)) + "=CASE");
      for (Row old : changing) {
        for (int i = 0; i < key.size(); i++) {
          String column = alias + "." + layout.quoted(key.get(i));
          out.append(i == 0 ? " WHEN " : " AND ");
          layout.type(key.get(i)).matchExactly(out, column, requireNonNull(old.get(i)));
        }
        literal(
            out.append(" THEN "),
            layout,
            key.get(part),
            requireNonNull(newKeys.get(old)).get(part));
      }
      out.append(" ELSE " + inserted(key.get(part)) + " END");
    }
  }

  /** Whether the value is too large for its FLOAT(M,D) or DOUBLE(M,D). */
  private boolean overflows(Row row, int column) {
    return layout.type(column) instanceof FloatType && effort(row, column) == Effort.OWN_STATEMENT;
  }

  /**
   * MySQL checks the range of every value but one that it copies from a column of the same type,
   * scale and sign. So the values that overflow are selected from wider columns of a JSON_TABLE.
   */
  private void select(Sql out, Row row, boolean updates) {
    String separator = "SELECT ";
    for (int column : written) {
      selected(out.append(separator), row, column);
      separator = ",";
    }
    List<String> wider = new ArrayList<>();
    separator = " FROM JSON_TABLE(JSON_ARRAY(";
    for (int column : demanding) {
      if (layout.type(column) instanceof FloatType real && overflows(row, column)) {
        literal(out.append(separator), layout, column, row.get(column));
        separator = ",";
        boolean unsigned = definition.columns().get(column).type().contains("unsigned");
        wider.add(
            "lockstep_wide%s %s%s PATH '$[%s]' ERROR ON ERROR"
                .formatted(column, real.widest(), unsigned ? " UNSIGNED" : "", wider.size()));
      }
    }
    out.append("),'$' COLUMNS(" + String.join(",", wider) + ")) lockstep_values");
    if (updates) {
      separator = " ON DUPLICATE KEY UPDATE ";
      for (int column : written) {
        selected(out.append(separator + layout.quoted(column) + "="), row, column);
        separator = ",";
      }
    }
  }

  private void selected(Sql out, Row row, int column) {
    if (overflows(row, column)) {
      out.append("lockstep_values.lockstep_wide" + column);
    } else {
      literal(out, layout, column, row.get(column));
    }
  }

  /** Writes an expression that stores the value in the column. */
  static void literal(Sql out, Layout layout, int column, @Nullable Object value) {
    if (value == null) {
      out.append("NULL");
      return;
    } else if (value instanceof UnchangedValues.Variable variable) {
      out.append(variable.name());
      return;
    }
    try {
      layout.type(column).write(out, value);
    } catch (Refusal e) {
      throw layout.inColumn(column, e);
    }
  }
}

package dev.lockstep.sink.mysql.write;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.mysql.Slices;
import dev.lockstep.common.rows.Sql;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.schema.Cascades;
import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.common.table.KeyPart;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.value.ColumnDefinition;
import dev.lockstep.common.value.ColumnType;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.value.StringType;
import dev.lockstep.sink.tables.TargetTable;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One foreign key's action on the children of an updated row, or of some deleted ones. */
final class CascadeStep {
  private final TargetTable child;
  private final TableSql sql;
  private final List<Integer> columns;
  private final List<ColumnType> parentTypes;

  /** The parents' values. One with a NULL in it has no children, and is left out. */
  private final List<Row> old;

  /** What the child's columns become; empty if its rows are deleted. */
  private final Map<Integer, @Nullable Object> assignments = new LinkedHashMap<>();

  /**
   * {@code assigned} tells which of the parent's columns were written. Only those are passed on, so
   * the others keep the child's own spelling of a value that compares as equal.
   */
  CascadeStep(
      TargetTable child,
      TableSql sql,
      ForeignKey key,
      Layout parent,
      List<Row> before,
      @Nullable Row after,
      IntPredicate assigned) {
    List<Integer> referenced = parent.positionsOf(key.parentColumns());
    this.child = child;
    this.sql = sql;
    this.columns = child.layout().positionsOf(key.columns());
    this.parentTypes = referenced.stream().map(i -> parent.type(i)).toList();
    this.old =
        before.stream()
            .map(row -> row.project(referenced))
            .filter(row -> !row.hasNull())
            .distinct()
            .toList();
    ForeignKey.Action action = after == null ? key.onDelete() : key.onUpdate();
    for (int i = 0; i < columns.size(); i++) {
      if (action == ForeignKey.Action.SET_NULL) {
        assignments.put(columns.get(i), null);
      } else if (after != null && assigned.test(referenced.get(i))) {
        assignments.put(columns.get(i), asHandedDown(i, after.get(referenced.get(i))));
      }
    }
  }

  private CascadeStep(CascadeStep whole, List<Row> old) {
    this.child = whole.child;
    this.sql = whole.sql;
    this.columns = whole.columns;
    this.parentTypes = whole.parentTypes;
    this.old = old;
    assignments.putAll(whole.assignments);
  }

  int parents() {
    return old.size();
  }

  /** The same action in steps of at most so many parents. */
  List<CascadeStep> split(int size) {
    return Slices.of(old, size).stream().map(some -> new CascadeStep(this, some)).toList();
  }

  /** Whether a child may hold its parent's value with or without padding. */
  boolean mayBePadded() {
    return IntStream.range(0, columns.size()).anyMatch(this::pads);
  }

  private boolean pads(int part) {
    return parentTypes.get(part) instanceof StringType from
        && from.kind() == StringType.Kind.FIXED
        && child.layout().type(columns.get(part)) instanceof StringType to
        && to.kind() == StringType.Kind.VARYING;
  }

  /** InnoDB hands a CHAR value down with the padding that it stores, and a VARCHAR keeps that. */
  private @Nullable Object asHandedDown(int part, @Nullable Object value) {
    return value != null && pads(part) ? ((StringType) parentTypes.get(part)).padded(value) : value;
  }

  TargetTable child() {
    return child;
  }

  boolean deletes() {
    return assignments.isEmpty();
  }

  boolean assigns(int column) {
    return assignments.containsKey(column);
  }

  Set<Integer> assigned() {
    return Set.copyOf(assignments.keySet());
  }

  boolean setsNull() {
    return assignments.values().stream().allMatch(Objects::isNull);
  }

  boolean movesKey() {
    return child.layout().key().stream().anyMatch(this::assigns);
  }

  boolean keyHasPrefix() {
    return requireNonNull(child.definition()).key().stream().anyMatch(part -> part.prefix() > 0);
  }

  /**
   * The child's columns to read if the action cascades further, to the child's own children;
   * otherwise none.
   */
  List<Integer> columnsPassedOn(List<Cascades.Edge> onward) {
    Layout layout = child.layout();
    Set<Integer> needed = new LinkedHashSet<>();
    for (Cascades.Edge edge : onward) {
      List<Integer> referenced = layout.positionsOf(edge.key().parentColumns());
      if (deletes()
          ? edge.key().onDelete() != ForeignKey.Action.NONE
          : edge.onUpdate() != ForeignKey.Action.NONE
              && !Collections.disjoint(referenced, assignments.keySet())) {
        needed.addAll(referenced);
      }
    }
    if (needed.isEmpty()) {
      return List.of();
    }
    // With the key first, the rows come in the order of the foreign key's own index.
    return Stream.concat(layout.key().stream(), needed.stream()).distinct().toList();
  }

  void statement(Sql out) {
    out.append((deletes() ? "DELETE %sFROM " : "UPDATE %s").formatted(hint()) + child.target());
    String separator = " SET ";
    for (int i = 0; i < definitions().size() && !deletes(); i++) {
      if (assigns(i)) {
        InsertSql.literal(
            out.append(separator + name(i) + " = "), sql.layout(), i, assignments.get(i));
        separator = ", ";
      } else if (definitions().get(i).autoUpdated()) {
        // A cascade leaves ON UPDATE CURRENT_TIMESTAMP alone.
        out.append(separator + name(i) + " = " + name(i));
        separator = ", ";
      }
    }
    condition(out.append(" WHERE "));
  }

  /**
   * For many parents, naming the index spares the optimizer a look into it for each. A name that
   * the target lacks is ignored.
   */
  private String hint() {
    List<String> names = columns.stream().map(i -> definitions().get(i).name()).toList();
    return sql.indexes().stream()
        .filter(
            index ->
                old.size() > 1
                    && index.isVisible()
                    && index.columns().stream()
                        .map(KeyPart::column)
                        .limit(names.size())
                        .toList()
                        .equals(names))
        .map(index -> Names.quote(child.target().name()) + " " + Names.quote(index.name()))
        .filter(named -> !named.contains("*/"))
        .map("/*+ INDEX(%s) SET_VAR(range_optimizer_max_mem_size=0) */ "::formatted)
        .findFirst()
        .orElse(TableSql.RANGE_HINT);
  }

  /** The start of a query for the bytes that each row has in these columns. */
  String selectingBytes(List<Integer> selected) {
    return selected.stream()
        .map(i -> " + IFNULL(LENGTH(" + name(i) + "), 0)")
        .collect(Collectors.joining("", "SELECT 0", " FROM " + child.target() + " WHERE "));
  }

  void condition(Sql out) {
    if (old.size() > 1) {
      sql.in(out, columns, old);
      return;
    }
    // With equalities, a page of one parent's children comes in the order of the index.
    for (int i = 0; i < columns.size(); i++) {
      List<Integer> column = List.of(columns.get(i));
      Row plain = new Row(old.get(0).get(i));
      Row padded = new Row(asHandedDown(i, plain.get(0)));
      sql.equalTo(out.append(i == 0 ? "(" : " AND ("), column, plain);
      if (!padded.equals(plain)) {
        sql.equalTo(out.append(" OR "), column, padded);
      }
      out.append(")");
    }
  }

  /** An order in which only rows that are alike in all the selected columns can change places. */
  String order(List<Integer> selected) {
    List<KeyPart> key = requireNonNull(child.definition()).key();
    return (key.isEmpty()
            ? selected.stream().map(i -> name(i) + ", CAST(" + name(i) + " AS BINARY)")
            : key.stream().map(CascadeStep::indexed))
        .collect(Collectors.joining(", ", " ORDER BY ", ""));
  }

  /** A whole BLOB would not fit in the server's sort buffer. */
  private static String indexed(KeyPart part) {
    String column = Names.quote(part.column());
    return part.prefix() == 0 ? column : "LEFT(" + column + ", " + part.prefix() + ")";
  }

  /** A row of the child's full width, with the selected values in their places. */
  Row before(List<Integer> selected, Row row) {
    return new Row(new Object[definitions().size()]).with(selected, row);
  }

  @Nullable Row after(List<Integer> selected, Row row) {
    Row assigned = new Row(assignments.values().toArray());
    return deletes()
        ? null
        : before(selected, row).with(List.copyOf(assignments.keySet()), assigned);
  }

  private String name(int column) {
    return child.layout().quoted(column);
  }

  private List<ColumnDefinition> definitions() {
    return requireNonNull(child.definition()).columns();
  }
}

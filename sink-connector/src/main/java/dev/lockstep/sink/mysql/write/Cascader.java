package dev.lockstep.sink.mysql.write;

import dev.lockstep.common.rows.Sql;
import dev.lockstep.common.schema.Cascades;
import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.destination.WriteReport;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Runs the foreign key actions that the source ran without logging them.
 *
 * <p>It does so with statements of its own, and foreign key checks stay off. So it needs no parent
 * row on the target, trips over no orphan, and never reaches a table that the sink does not own.
 */
final class Cascader {
  private static final int CHUNK = 5_000;
  private static final long CHUNK_BYTES = 8 << 20;

  /** MySQL stops at 15, so only stale rows lead further. */
  private static final int MAX_DEPTH = 32;

  private final RowWriter writer;
  private final TargetTables tables;
  private final WriteReport report;

  /** The source fails a statement whose cascade updates one of these again, so none did. */
  private final Set<TableId> beingUpdated = new HashSet<>();

  Cascader(RowWriter writer, TargetTables tables, WriteReport report) {
    this.writer = writer;
    this.report = report;
    this.tables = tables;
  }

  /** Acts on the children of a row that was deleted ({@code after} null) or updated. */
  void run(TargetTable parent, Row before, @Nullable Row after) throws SQLException {
    IntPredicate changed = i -> after != null && !Objects.deepEquals(before.get(i), after.get(i));
    descend(parent, before, after, changed, 0);
  }

  private void descend(
      TargetTable parent, Row before, @Nullable Row after, IntPredicate assigned, int depth)
      throws SQLException {
    Layout layout = parent.layout();
    if (after != null) {
      beingUpdated.add(parent.target());
    }
    try {
      for (Cascades.Edge edge : tables.cascades().from(parent.target())) {
        TargetTable child = tables.at(edge.child());
        if (edge.actionFor(layout, before, after) != ForeignKey.Action.NONE
            && child != null
            && child.following()
            && !beingUpdated.contains(child.target())) {
          attempt(
              new CascadeStep(
                  child, writer.sql(child), edge.key(), layout, before, after, assigned),
              depth);
        }
      }
    } finally {
      beingUpdated.remove(parent.target());
    }
  }

  private void attempt(CascadeStep step, int depth) throws SQLException {
    TargetTable child = step.child();
    try {
      if (!step.matchesNothing()) {
        act(step, depth);
      }
    } catch (SQLException e) {
      if (!RowWriter.rejects(e) || report.isWhole(child)) {
        throw e;
      }
      report.needsCopy(child, "A stale row stood in the way of a cascade.");
      descendantsNeedCopy(child, TargetTables.reachedThrough(child));
    }
  }

  private void act(CascadeStep step, int depth) throws SQLException {
    TargetTable child = step.child();
    if (!report.isCopied(child) && step.movesKey()) {
      // A row that it lacks may land among the keys that are done.
      report.needsCopy(child, "A cascade changed its keys during the copy.");
    }
    List<Integer> passedOn = step.columnsPassedOn(tables.cascades().from(child.target()));
    if (!passedOn.isEmpty() && (!report.isCopied(child) || depth == MAX_DEPTH)) {
      // The rows that it lacks would have passed the cascade on.
      descendantsNeedCopy(child, TargetTables.reachedThrough(child));
    }
    if (passedOn.isEmpty() || depth == MAX_DEPTH) {
      change(step);
    } else if (step.deletes()) {
      delete(step, passedOn, depth);
    } else {
      update(step, passedOn, depth);
    }
  }

  /** The rows go before their children do, so that a cycle ends. */
  private void delete(CascadeStep step, List<Integer> passedOn, int depth) throws SQLException {
    List<Row> rows;
    int limit;
    do {
      limit = pageSize(step, passedOn, 0);
      String page = step.order(passedOn) + " LIMIT " + limit;
      rows = select(step, passedOn, page);
      if (!rows.isEmpty()) {
        writer.run(
            out -> {
              step.statement(out);
              out.append(page);
            });
      }
      passOn(step, passedOn, rows, depth);
    } while (rows.size() == limit);
  }

  /**
   * The rows change last: a key that changes only in case still equals its old value, so rows that
   * are done could not be told from the rest.
   */
  private void update(CascadeStep step, List<Integer> passedOn, int depth) throws SQLException {
    long seen = 0;
    List<Row> rows;
    int limit;
    do {
      limit = pageSize(step, passedOn, seen);
      rows = select(step, passedOn, step.order(passedOn) + " LIMIT " + seen + ", " + limit);
      passOn(step, passedOn, rows, depth);
      seen += rows.size();
    } while (rows.size() == limit);
    if (seen > 0) {
      change(step);
    }
  }

  /** InnoDB's cascade leaves generated columns alone, where an UPDATE computes them again. */
  private void change(CascadeStep step) throws SQLException {
    TargetTable child = step.child();
    if (step.deletes() || !child.dependence().any()) {
      writer.run(step::statement);
      return;
    }
    List<Integer> all = IntStream.range(0, child.layout().columns().size()).boxed().toList();
    List<Long> sizes = sizes(step, all, " LIMIT " + CHUNK);
    if (sizes.size() == CHUNK || fitting(sizes) < sizes.size()) {
      report.needsCopy(
          child, "A cascade changed many or large rows whose generated columns it must keep.");
      descendantsNeedCopy(child, TargetTables.reachedThrough(child));
      return;
    }
    List<Row> rows = select(step, all, "");
    TableChanges changes = TableChanges.of(child);
    rows.forEach(row -> changes.add(new RowChange(child, row, step.after(all, row), false, null)));
    changes.write(writer, report);
  }

  /** An index bounds the size of the columns passed on, unless it holds only a prefix of one. */
  private int pageSize(CascadeStep step, List<Integer> passedOn, long skipped) throws SQLException {
    if (!step.keyHasPrefix()) {
      return CHUNK;
    }
    List<Long> sizes =
        sizes(step, passedOn, step.order(passedOn) + " LIMIT " + skipped + ", " + CHUNK);
    int fitting = fitting(sizes);
    return fitting < sizes.size() ? fitting : CHUNK;
  }

  /** How many of the first rows fit in a chunk. A single row always does. */
  private static int fitting(List<Long> sizes) {
    long bytes = 0;
    for (int i = 0; i < sizes.size(); i++) {
      bytes += sizes.get(i);
      if (i > 0 && bytes > CHUNK_BYTES) {
        return i;
      }
    }
    return sizes.size();
  }

  /** The bytes of each row that {@link #select} would give. */
  private List<Long> sizes(CascadeStep step, List<Integer> columns, String page)
      throws SQLException {
    Sql sql = new Sql();
    step.selectLengths(sql, columns);
    List<Long> sizes = new ArrayList<>();
    sql.append(page + " FOR UPDATE")
        .query(
            writer.connection(),
            row -> {
              long bytes = 0;
              for (int i = 1; i <= columns.size(); i++) {
                bytes += row.getLong(i);
              }
              sizes.add(bytes);
            });
    return sizes;
  }

  private List<Row> select(CascadeStep step, List<Integer> columns, String page)
      throws SQLException {
    return writer
        .sql(step.child())
        .select(
            writer.connection(),
            columns,
            out -> {
              step.condition(out);
              out.append(page);
            });
  }

  private void passOn(CascadeStep step, List<Integer> passedOn, List<Row> rows, int depth)
      throws SQLException {
    if (rows.size() > 1 && tables.cascades().rowOrderMattersFrom(step.child().target())) {
      descendantsNeedCopy(
          step.child(), "A cascade's outcome depends on the order in which the source holds rows.");
    }
    for (Row row : new LinkedHashSet<>(rows)) {
      Row before = step.before(passedOn, row);
      descend(step.child(), before, step.after(passedOn, row), step::assigns, depth + 1);
    }
  }

  private void descendantsNeedCopy(TargetTable table, String why) {
    tables.followingDescendants(table).forEach(descendant -> report.needsCopy(descendant, why));
  }
}

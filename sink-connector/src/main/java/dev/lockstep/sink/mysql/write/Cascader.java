package dev.lockstep.sink.mysql.write;

import dev.lockstep.common.rows.Sql;
import dev.lockstep.common.schema.Cascades;
import dev.lockstep.common.shape.Condition;
import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.destination.WriteReport;
import dev.lockstep.sink.tables.OldRows;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Runs the foreign key actions that the source ran without logging them.
 *
 * <p>It does so with statements of its own, and foreign key checks stay off. So it needs no parent
 * row on the target, trips over no orphan, and never reaches a table that the sink does not own.
 */
final class Cascader {
  private static final int MAX_PARENTS = 1_000;
  private static final int PAGE_ROWS = 5_000;
  private static final long PAGE_BYTES = 8 << 20;

  /** MySQL limits a cascade to 15 levels, so only stale rows on the target can lead deeper. */
  private static final int MAX_DEPTH = 32;

  private final RowWriter writer;
  private final TargetTables tables;
  private final WriteReport report;
  private final HiddenCascades hidden;
  private final @Nullable DisplacedRows displaced;

  /**
   * The tables being updated further up this cascade. InnoDB fails a statement whose cascade
   * returns to one of them, so a logged statement had no such step, and it is skipped here.
   */
  private final Set<TableId> beingUpdated = new HashSet<>();

  Cascader(
      RowWriter writer,
      TargetTables tables,
      @Nullable DisplacedRows displaced,
      Orphans orphans,
      WriteReport report) {
    this.displaced = displaced;
    this.hidden = new HiddenCascades(tables, orphans, report);
    this.writer = writer;
    this.report = report;
    this.tables = tables;
  }

  /**
   * Acts on the children of rows that were deleted ({@code after} null), or of one that was
   * updated.
   */
  void run(TargetTable parent, List<Row> before, @Nullable Row after) {
    IntPredicate changed =
        i -> after != null && !Objects.deepEquals(before.get(0).get(i), after.get(i));
    descend(parent, before, after, changed, 0);
    hidden.report();
  }

  private void descend(
      TargetTable parent, List<Row> before, @Nullable Row after, IntPredicate assigned, int depth) {
    Layout layout = parent.layout();
    if (after != null) {
      beingUpdated.add(parent.target());
    }
    try {
      for (Cascades.Edge edge : tables.cascades().from(parent.target())) {
        TargetTable child = tables.at(edge.child());
        if (edge.actionFor(layout, before.get(0), after) != ForeignKey.Action.NONE
            && child != null
            && (child.takesChanges() || child.unwritten())
            && !beingUpdated.contains(child.target())) {
          CascadeStep step =
              new CascadeStep(
                  child, writer.sql(child), edge.key(), layout, before, after, assigned);
          step.split(takesManyParents(step) ? MAX_PARENTS : 1)
              .forEach(part -> attempt(part, depth));
        }
      }
    } finally {
      beingUpdated.remove(parent.target());
    }
  }

  /**
   * Whether one statement can act for many parents. It cannot where the children may hold padded
   * values, or where their rows' sizes must be read first.
   */
  private static boolean takesManyParents(CascadeStep step) {
    return !step.mayBePadded()
        && !step.keyHasPrefix()
        && (step.deletes() || !step.child().dependence().any());
  }

  private void attempt(CascadeStep step, int depth) {
    TargetTable child = step.child();
    try {
      act(step, depth);
    } catch (SQLException e) {
      if (!RowWriter.rejects(e) || report.isWhole(child)) {
        throw TableErrors.on(child.target(), e);
      }
      report.needsCopy(child, "A stale row stood in the way of a cascade.");
      descendantsNeedCopy(child, TargetTables.reachedThrough(child));
    }
  }

  private void act(CascadeStep step, int depth) throws SQLException {
    TargetTable child = step.child();
    if (child.unwritten()) {
      if (!step.columnsPassedOn(tables.cascades().from(child.target())).isEmpty()) {
        descendantsNeedCopy(
            child,
            "A cascade could reach it through %s, which the sink leaves out. Include that table."
                .formatted(child.source()));
      }
      return;
    }
    if (displaced != null
        && child.progress().oldRows() == OldRows.OWN
        && !new OverwrittenRows(writer, displaced, child).save(step, report)) {
      tables.descendantsTakingChanges(child).forEach(report::needsReconciling);
      return;
    }
    if (!report.isCopied(child) && step.movesKey()) {
      // A row that is not copied yet may move into the key range that is already copied.
      report.needsCopy(child, "A cascade changed its keys during the copy.");
    }
    if (mayCrossFilter(step)) {
      report.needsReconciling(child);
    }
    List<Integer> passedOn = step.columnsPassedOn(tables.cascades().from(child.target()));
    if (!passedOn.isEmpty() && (!report.isCopied(child) || depth == MAX_DEPTH)) {
      // The cascade cannot be followed through rows that are not copied yet, or past MAX_DEPTH.
      descendantsNeedCopy(child, TargetTables.reachedThrough(child));
    }
    if (report.isCopied(child) && !report.isWhole(child)) {
      // A wrong or missing row would carry its effect into keys that were compared already.
      if (step.movesKey() && child.progress().reconciling()) {
        report.needsReconciling(child);
      }
      if (!passedOn.isEmpty()) {
        tables.descendantsTakingChanges(child).forEach(report::needsReconciling);
      }
    } else if (!passedOn.isEmpty() && report.isCopied(child)) {
      report.cascadedThrough(child);
      hidden.note(step);
    }
    if (passedOn.isEmpty() || depth == MAX_DEPTH) {
      change(step);
    } else if (step.deletes()) {
      delete(step, passedOn, depth);
    } else {
      for (CascadeStep single : step.split(1)) {
        update(single, passedOn, depth);
      }
    }
  }

  /** Whether the step may move rows into the child's row filter, or out of it. */
  private boolean mayCrossFilter(CascadeStep step) throws SQLException {
    Condition filter = step.child().shape().filter();
    if (filter == null) {
      return false;
    }
    List<Integer> filtered = step.child().layout().positionsOf(filter.columns());
    return filtered.stream().anyMatch(step::assigns)
        && (filter.asksForNull()
            || !step.setsNull()
            || !select(step, List.of(), " LIMIT 1").isEmpty());
  }

  /** Deletes each page of rows before their children, so that a cycle of foreign keys ends. */
  private void delete(CascadeStep step, List<Integer> passedOn, int depth) throws SQLException {
    if (step.parents() == 1) {
      deleteInPages(step, passedOn, depth);
      return;
    }
    // Paging through several parents' children would sort them all for each page.
    List<Row> rows = select(step, passedOn, " LIMIT " + PAGE_ROWS);
    if (rows.size() == PAGE_ROWS) {
      for (CascadeStep fewer : step.split((step.parents() + 3) / 4)) {
        delete(fewer, passedOn, depth);
      }
    } else if (!rows.isEmpty()) {
      writer.change(step.child(), step::statement);
      passOn(step, passedOn, rows, depth);
    }
  }

  private void deleteInPages(CascadeStep step, List<Integer> passedOn, int depth)
      throws SQLException {
    List<Row> rows;
    int limit;
    do {
      limit = pageSize(step, passedOn, 0);
      String page = step.order(passedOn) + " LIMIT " + limit;
      rows = select(step, passedOn, page);
      if (!rows.isEmpty()) {
        writer.change(step.child(), out -> out.write(step::statement).append(page));
      }
      passOn(step, passedOn, rows, depth);
    } while (rows.size() == limit);
  }

  /**
   * Updates the rows after their children. A key that changes only in letter case still equals its
   * old value, so updated rows could not be told from the rest while paging.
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
      writer.change(child, step::statement);
      return;
    }
    List<Integer> all = writer.sql(child).storedColumns();
    List<Long> sizes = sizes(step, all, " LIMIT " + PAGE_ROWS);
    if (sizes.size() == PAGE_ROWS || fitting(sizes) < sizes.size()) {
      report.needsCopy(
          child, "A cascade changed many or large rows whose generated columns it must keep.");
      descendantsNeedCopy(child, TargetTables.reachedThrough(child));
      return;
    }
    List<Row> rows = select(step, all, "");
    TableChanges changes = TableChanges.of(child);
    for (Row row : rows) {
      changes.add(new RowChange(child, step.before(all, row), step.after(all, row), false, null));
    }
    changes.steps(writer, null, report).forEach(WriteStep::run);
  }

  /**
   * Indexed columns are short enough for a full page. A key on a column prefix sets no such bound,
   * so then the rows' sizes are read first.
   */
  private int pageSize(CascadeStep step, List<Integer> passedOn, long skipped) throws SQLException {
    if (!step.keyHasPrefix()) {
      return PAGE_ROWS;
    }
    List<Long> sizes =
        sizes(step, passedOn, step.order(passedOn) + " LIMIT " + skipped + ", " + PAGE_ROWS);
    int fitting = fitting(sizes);
    return fitting < sizes.size() ? fitting : PAGE_ROWS;
  }

  /** How many of the first rows fit in {@link #PAGE_BYTES}. A single row always does. */
  private static int fitting(List<Long> sizes) {
    long bytes = 0;
    for (int i = 0; i < sizes.size(); i++) {
      bytes += sizes.get(i);
      if (i > 0 && bytes > PAGE_BYTES) {
        return i;
      }
    }
    return sizes.size();
  }

  /** The bytes of each row that {@link #select} would give. */
  private List<Long> sizes(CascadeStep step, List<Integer> columns, String page)
      throws SQLException {
    Sql sql = new Sql().append(step.selectingBytes(columns)).write(step::condition);
    return sql.append(page + " FOR UPDATE").list(writer.connection(), row -> row.getLong(1));
  }

  private List<Row> select(CascadeStep step, List<Integer> columns, String page)
      throws SQLException {
    Consumer<Sql> where = out -> out.write(step::condition).append(page);
    return writer.sql(step.child()).select(writer.connection(), columns, where);
  }

  private void passOn(CascadeStep step, List<Integer> passedOn, List<Row> rows, int depth)
      throws SQLException {
    boolean orderMatters = tables.cascades().rowOrderMattersFrom(step.child().target());
    if (rows.size() > 1 && orderMatters) {
      descendantsNeedCopy(
          step.child(), "A cascade's outcome depends on the order in which the source holds rows.");
    }
    if (step.deletes() && !orderMatters && !rows.isEmpty()) {
      List<Row> before = rows.stream().map(row -> step.before(passedOn, row)).toList();
      descend(step.child(), before, null, step::assigns, depth + 1);
      return;
    }
    for (Row row : new LinkedHashSet<>(rows)) {
      List<Row> before = List.of(step.before(passedOn, row));
      descend(step.child(), before, step.after(passedOn, row), step::assigns, depth + 1);
    }
  }

  private void descendantsNeedCopy(TargetTable table, String why) {
    tables.descendantsTakingChanges(table).forEach(descendant -> report.needsCopy(descendant, why));
  }
}

package dev.lockstep.sink.mysql.write;

import dev.lockstep.common.rows.Sql;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.schema.IndexClause;
import dev.lockstep.common.table.KeyPart;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.value.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The query that makes InnoDB fetch the pages which a step's rows lie in, or will be put into. */
final class IndexProbes {
  /**
   * DDL that waits for the writing transaction would block the query, which that transaction waits
   * for. And by stale statistics the optimizer would scan a whole index.
   */
  private static final String HINTS =
      "/*+ SET_VAR(lock_wait_timeout=1) SET_VAR(eq_range_index_dive_limit=0) */";

  private final WriteStep step;
  private final TableSql sql;
  private final boolean indexed;

  IndexProbes(WriteStep step, TableSql sql) {
    this.step = step;
    this.sql = sql;
    this.indexed =
        !step.table().departures().unindexed() && !step.table().departures().virtualDropped();
  }

  void query(Sql out) {
    String count = "(SELECT COUNT(*) FROM " + step.table().target();

    String byKey = sql.readsInKeyOrder() ? " FORCE INDEX (PRIMARY)" : "";
    sql.keyIn(
        out.append("SELECT " + HINTS + count + byKey + " WHERE "),
        step.rows().stream().map(WriteStep.Touched::key).toList());
    out.append(")");
    for (IndexClause index : sql.indexes()) {
      List<Integer> columns =
          sql.layout().positionsOf(index.columns().stream().map(KeyPart::column).toList());
      if (!indexed || !isSearchable(index) || columns.equals(sql.layout().key())) {
        continue;
      }
      // InnoDB orders entries with equal values by the table's key.
      List<Integer> entry =
          Stream.concat(
                  columns.stream(), index.isUnique() ? Stream.empty() : sql.layout().key().stream())
              .distinct()
              .toList();
      List<Row> entries = changedEntries(entry);
      if (!entries.isEmpty()) {
        sql.in(
            out.append("," + count + " FORCE INDEX (" + Names.quote(index.name()) + ") WHERE "),
            entry,
            entries);
        out.append(")");
      }
    }
  }

  /** The value of a column that is indexed by a prefix may be too large to send twice. */
  private static boolean isSearchable(IndexClause index) {
    return index.isVisible()
        && !index.clause().isAny(0, "FULLTEXT", "SPATIAL")
        && !index.columns().isEmpty()
        && index.columns().stream().allMatch(part -> part.prefix() == 0);
  }

  private List<Row> changedEntries(List<Integer> columns) {
    List<Row> entries = new ArrayList<>();
    for (WriteStep.Touched row : step.rows()) {
      List<Row> images = row.images().map(image -> image.project(columns)).toList();
      if (images.size() < 2 || !images.get(0).equals(images.get(1))) {
        images.stream().filter(entry -> !entry.hasNull()).forEach(entries::add);
      }
    }
    return entries;
  }
}

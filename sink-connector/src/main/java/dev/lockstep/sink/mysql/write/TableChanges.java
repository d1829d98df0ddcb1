package dev.lockstep.sink.mysql.write;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.rows.InsertMode;
import dev.lockstep.common.value.ColumnDefinition;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.destination.WriteReport;
import dev.lockstep.sink.tables.TargetTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The net effect of a series of changes to one table. */
sealed interface TableChanges {

  static TableChanges of(TargetTable table) {
    return table.layout().key().isEmpty() ? new Multiset(table) : new Keyed(table);
  }

  void add(RowChange change);

  void write(RowWriter writer, WriteReport report) throws SQLException;

  /** Keeps each key's last image. Deletes go first, so no two live rows ever collide. */
  final class Keyed implements TableChanges {
    private final TargetTable table;
    private final Map<Row, @Nullable RowChange> last = new LinkedHashMap<>();

    private final HighestId highestId;

    private Keyed(TargetTable table) {
      this.table = table;
      this.highestId = new HighestId(table);
    }

    @Override
    public void add(RowChange change) {
      highestId.add(change);
      if (change.before() != null) {
        last.put(table.layout().keyOf(change.before()), null);
      }
      if (change.after() != null) {
        last.put(table.layout().keyOf(change.after()), change);
      }
    }

    @Override
    public void write(RowWriter writer, WriteReport report) throws SQLException {
      // With a second unique key, an upsert could update the wrong row or collide with a value that
      // has not moved yet. It could also hit the wrong row if the key is a generated column that
      // the target computes differently at the first try.
      boolean upsert =
          !requireNonNull(table.definition()).otherUniqueKeys()
              && Collections.disjoint(table.layout().key(), table.dependence().columns());
      List<Row> deletes = new ArrayList<>();
      List<RowChange> inserts = new ArrayList<>();
      last.forEach(
          (key, change) -> {
            if (change == null || !upsert) {
              deletes.add(key);
            }
            if (change != null) {
              inserts.add(change);
            }
          });
      // Inserting in key order touches fewer pages. Only integer keys can be ordered without MySQL.
      int first = table.layout().key().get(0);
      inserts.sort(
          Comparator.comparingLong(
              change ->
                  requireNonNull(change.after()).get(first) instanceof Long number ? number : 0));
      writer.delete(table, deletes);
      // While a table is being copied or is diverged, a colliding row is stale, and the chunk that
      // covers its key will correct it.
      InsertMode otherwise = report.isWhole(table) ? InsertMode.INSERT : InsertMode.REPLACE;
      writer.insert(table, upsert ? InsertMode.UPSERT : otherwise, inserts, report);
      highestId.cover(writer, inserts);
    }
  }

  /** For a table without a key: how many copies of each row are added or removed. */
  final class Multiset implements TableChanges {
    private record Tally(RowChange change, Row row, int count) {}

    private final TargetTable table;

    /** The written columns, and those in which rows can differ by the sql_mode that wrote them. */
    private final List<Integer> compared;

    private final Map<Row, Tally> tallies = new LinkedHashMap<>();

    private final HighestId highestId;

    private Multiset(TargetTable table) {
      this.table = table;
      this.highestId = new HighestId(table);
      List<ColumnDefinition> columns = requireNonNull(table.definition()).columns();
      this.compared =
          IntStream.range(0, columns.size())
              .filter(i -> !columns.get(i).generated() || table.dependence().byMode().contains(i))
              .boxed()
              .toList();
    }

    @Override
    public void add(RowChange change) {
      highestId.add(change);
      count(change, change.before(), -1);
      count(change, change.after(), 1);
    }

    private boolean deleteOne(RowWriter writer, Row row, List<Integer> generated)
        throws SQLException {
      return writer.change(table, out -> writer.sql(table).deleteOne(out, row, generated)) > 0;
    }

    private void count(RowChange change, @Nullable Row row, int step) {
      if (row != null) {
        tallies.merge(
            row.project(compared),
            new Tally(change, row, step),
            (old, next) -> new Tally(step > 0 ? change : old.change(), row, old.count() + step));
      }
    }

    @Override
    public void write(RowWriter writer, WriteReport report) throws SQLException {
      if (!report.isCopied(table)) {
        // A table without a key is copied as one chunk, which will replace all of its rows.
        return;
      }
      List<Integer> byMode = table.dependence().byMode();
      List<RowChange> inserts = new ArrayList<>();
      for (Tally tally : tallies.values()) {
        inserts.addAll(Collections.nCopies(Math.max(0, tally.count()), tally.change()));
        for (int i = tally.count(); i < 0; i++) {
          if (!deleteOne(writer, tally.row(), byMode)
              && (byMode.isEmpty() || !deleteOne(writer, tally.row(), List.of()))) {
            report.differs(table, "A row that the source changed was not on the target.");
          }
        }
      }
      writer.insert(
          table, report.isWhole(table) ? InsertMode.INSERT : InsertMode.REPLACE, inserts, report);
      highestId.cover(writer, inserts);
    }
  }
}

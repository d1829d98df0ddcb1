package dev.lockstep.sink.mysql.write;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.value.ColumnDefinition;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.destination.WriteReport;
import dev.lockstep.sink.tables.TargetTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** For a table without a key: how many copies of each row are added or removed. */
final class KeylessChanges implements TableChanges {
  private record Tally(RowChange change, Row row, int count) {}

  private final TargetTable table;

  /**
   * Rows count as copies of each other if they agree in these columns: the written ones, and the
   * generated ones that depend on sql_mode.
   */
  private final List<Integer> compared;

  private final Map<Row, Tally> tallies = new LinkedHashMap<>();
  private final HighestId highestId;

  KeylessChanges(TargetTable table) {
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
  public TargetTable table() {
    return table;
  }

  @Override
  public void add(RowChange change) {
    highestId.add(change);
    count(change, change.before(), -1);
    count(change, change.after(), 1);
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
  public List<WriteStep> steps(
      RowWriter writer, @Nullable OverwrittenRows overwritten, WriteReport report) {
    return List.of(new WriteStep(table, List.of(), none -> write(writer, overwritten, report)));
  }

  private void write(RowWriter writer, @Nullable OverwrittenRows overwritten, WriteReport report)
      throws SQLException {
    if (!report.isCopied(table)) {
      // A table without a key is copied as one chunk, which will replace all of its rows.
      return;
    }
    List<RowChange> inserts = new ArrayList<>();
    List<KeylessDeleter.Copies> deletes = new ArrayList<>();
    for (Tally tally : tallies.values()) {
      inserts.addAll(Collections.nCopies(Math.max(0, tally.count()), tally.change()));
      if (tally.count() < 0) {
        deletes.add(
            new KeylessDeleter.Copies(tally.row(), -tally.count(), tally.change().origin()));
      }
    }
    KeylessDeleter deleter = new KeylessDeleter(writer, table);
    if (!deleter.delete(deletes)) {
      report.differs(table, "A row that the source changed was not on the target.");
    }
    if (overwritten != null
        && !overwritten.save(Map.of(), inserts.stream().map(RowChange::image).toList(), report)) {
      inserts.clear();
    }
    inserts.addAll(deleter.toPutBack());
    writer.insert(
        table, report.isWhole(table) ? InsertMode.INSERT : InsertMode.REPLACE, inserts, report);
    highestId.cover(writer, inserts);
  }
}

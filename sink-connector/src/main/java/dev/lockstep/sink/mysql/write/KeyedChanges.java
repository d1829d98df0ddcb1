package dev.lockstep.sink.mysql.write;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.rows.InsertMode;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.destination.WriteReport;
import dev.lockstep.sink.tables.TargetTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Keeps each key's last image. Deletes go first, so no two live rows ever collide. */
final class KeyedChanges implements TableChanges {
  private final TargetTable table;
  private final Map<Row, WriteStep.Touched> byKey = new LinkedHashMap<>();
  private final HighestId highestId;

  /** The origins of the rows whose key has changed, even if it has changed back. */
  private final Set<Row> moved = new HashSet<>();

  private @Nullable OwnValues ownValues;

  KeyedChanges(TargetTable table) {
    this.table = table;
    this.highestId = new HighestId(table);
  }

  @Override
  public TargetTable table() {
    return table;
  }

  @Override
  public void add(RowChange change) {
    highestId.add(change);
    Row origin = null;
    Row oldKey = null;
    if (change.before() != null) {
      oldKey = table.layout().keyOf(change.before());
      WriteStep.Touched earlier = byKey.get(oldKey);
      origin = earlier == null ? oldKey : earlier.origin();
      byKey.put(
          oldKey,
          new WriteStep.Touched(
              oldKey, earlier == null ? change.before() : earlier.removed(), null, null));
    }
    if (change.after() != null) {
      Row key = table.layout().keyOf(change.after());
      WriteStep.Touched earlier = byKey.get(key);
      if (origin != null && !key.equals(oldKey)) {
        moved.add(origin);
      }
      byKey.put(
          key,
          new WriteStep.Touched(key, earlier == null ? null : earlier.removed(), change, origin));
    }
  }

  @Override
  public List<WriteStep> steps(
      RowWriter writer, @Nullable OverwrittenRows overwritten, WriteReport report) {
    if (overwritten != null && !overwritten.save(byKey, incoming(), report)) {
      return List.of();
    }
    // With a second unique key, an upsert could update the wrong row or collide with a value that
    // has not moved yet. It could also hit the wrong row if the key is a generated column that
    // the target computes differently at the first try.
    boolean upsert =
        !requireNonNull(table.definition()).otherUniqueKeys()
            && Collections.disjoint(table.layout().key(), table.dependence().columns());
    List<WriteStep.Touched> touched = new ArrayList<>(byKey.values());
    // Writing in key order touches fewer pages. Only integer keys can be ordered without MySQL.
    touched.sort(
        Comparator.comparingLong(row -> row.key().get(0) instanceof Long number ? number : 0));
    List<WriteStep.Touched> deletes = new ArrayList<>();
    List<WriteStep.Touched> inserts = new ArrayList<>();
    for (WriteStep.Touched row : touched) {
      if (row.added() == null || !upsert) {
        deletes.add(new WriteStep.Touched(row.key(), row.removed(), null, null));
      }
      if (row.added() != null) {
        inserts.add(
            upsert ? row : new WriteStep.Touched(row.key(), null, row.added(), row.origin()));
      }
    }
    // While a table is being copied or is diverged, a colliding row is stale, and the chunk that
    // covers its key will correct it.
    InsertMode mode =
        upsert ? InsertMode.UPSERT : report.isWhole(table) ? InsertMode.INSERT : InsertMode.REPLACE;
    // A row that is updated in place keeps the owner's values by itself. Restoring them would undo
    // ON UPDATE CURRENT_TIMESTAMP.
    boolean inPlace = upsert && writer.sql(table).upsertsInPlace();
    List<WriteStep.Touched> rewritten =
        inserts.stream()
            .filter(row -> row.origin() != null && (!inPlace || moved.contains(row.origin())))
            .toList();
    return List.of(
        new WriteStep(table, List.of(), none -> saveOwnValues(writer, inserts, rewritten, inPlace)),
        new WriteStep(
            table,
            deletes,
            rows -> writer.delete(table, rows.stream().map(WriteStep.Touched::key).toList())),
        new WriteStep(table, inserts, rows -> writer.insert(table, mode, changesOf(rows), report)),
        new WriteStep(table, List.of(), none -> finish(writer, inserts, rewritten)));
  }

  private List<Row> incoming() {
    return byKey.values().stream()
        .map(WriteStep.Touched::added)
        .filter(Objects::nonNull)
        .map(change -> requireNonNull(change.after()))
        .toList();
  }

  private void saveOwnValues(
      RowWriter writer,
      List<WriteStep.Touched> inserts,
      List<WriteStep.Touched> rewritten,
      boolean inPlace)
      throws SQLException {
    // An upsert would give these rows the values of another row that had their key.
    List<Row> takenOver =
        inserts.stream()
            .filter(row -> row.removed() != null && !row.key().equals(row.origin()))
            .map(WriteStep.Touched::key)
            .toList();
    if (rewritten.isEmpty() && (!inPlace || takenOver.isEmpty())) {
      return;
    }
    ownValues = OwnValues.of(writer, table, !rewritten.isEmpty());
    if (ownValues != null) {
      ownValues.save(rewritten.stream().map(row -> requireNonNull(row.origin())).toList());
      writer.delete(table, takenOver);
    }
  }

  private void finish(
      RowWriter writer, List<WriteStep.Touched> inserts, List<WriteStep.Touched> rewritten)
      throws SQLException {
    if (ownValues != null) {
      ownValues.restore(
          rewritten.stream()
              .collect(
                  Collectors.toMap(WriteStep.Touched::key, row -> requireNonNull(row.origin()))));
    }
    highestId.cover(writer, changesOf(inserts));
  }

  private static List<RowChange> changesOf(List<WriteStep.Touched> rows) {
    return rows.stream().map(row -> requireNonNull(row.added())).toList();
  }
}

package dev.lockstep.sink.mysql.write;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.value.Row;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.destination.WriteReport;
import dev.lockstep.sink.mysql.write.WriteStep.Touched;
import dev.lockstep.sink.tables.TargetTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Keeps each key's last image. Deletes go first, and then the {@link Updates} free the keys and
 * unique values that they give up, so no two live rows ever collide.
 */
final class KeyedChanges implements TableChanges {
  private final TargetTable table;
  private final Map<Row, Touched> byKey = new LinkedHashMap<>();
  private final HighestId highestId;
  private final Updates updates;

  /**
   * Whether an upsert is sure to find no row but that of its key. A second unique key could lead it
   * to another, and so could a generated key that the target computes differently at the first try.
   */
  private final boolean upserts;

  KeyedChanges(TargetTable table) {
    this.table = table;
    this.highestId = new HighestId(table);
    this.upserts =
        !requireNonNull(table.definition()).otherUniqueKeys()
            && Collections.disjoint(table.layout().key(), table.dependence().columns());
    this.updates = new Updates(table, upserts);
  }

  @Override
  public TargetTable table() {
    return table;
  }

  @Override
  public void add(RowChange change) {
    highestId.add(change);
    Row oldKey = change.before() == null ? null : table.layout().keyOf(change.before());
    Row key = change.after() == null ? null : table.layout().keyOf(change.after());
    Row origin = null;
    Row removed = null;
    if (oldKey != null) {
      Touched earlier = byKey.get(oldKey);
      origin = earlier == null ? oldKey : earlier.origin();
      removed = earlier == null ? change.before() : earlier.removed();
    }
    if (oldKey == null || !oldKey.equals(key)) {
      if (oldKey != null) {
        byKey.put(oldKey, new Touched(oldKey, removed, null, null));
      }
      Touched earlier = key == null ? null : byKey.get(key);
      removed = earlier == null ? null : earlier.removed();
    }
    if (key != null) {
      if (origin != null) {
        updates.add(new Updates.Move(origin, requireNonNull(oldKey), key, change));
      }
      byKey.put(key, new Touched(key, removed, change, origin));
    }
  }

  @Override
  public List<WriteStep> steps(
      RowWriter writer, @Nullable OverwrittenRows overwritten, WriteReport report) {
    if (overwritten != null && !overwritten.save(byKey, incoming(), report)) {
      return List.of();
    }
    List<Touched> touched = new ArrayList<>(byKey.values());
    PageOrder.sort(touched, table.layout());
    List<Touched> added = new ArrayList<>(touched);
    added.removeIf(row -> row.added() == null);
    boolean whole = report.isWhole(table);
    updates.plan(writer, added, whole);
    List<Touched> deletes = new ArrayList<>();
    for (Touched row : touched) {
      if (isDeletedFirst(row, whole)) {
        deletes.add(new Touched(row.key(), row.removed(), null, null));
      }
    }
    // While a table is being copied or is diverged, a colliding row is stale, and the chunk that
    // covers its key will correct it.
    InsertMode ofNewRows =
        upserts
            ? InsertMode.overwriting(table.layout())
            : whole ? InsertMode.INSERT : InsertMode.REPLACE;
    return List.of(
        new WriteStep(table, List.of(), none -> updates.saveOwnValues(writer)),
        new WriteStep(table, deletes, rows -> writer.delete(table, Touched.keys(rows))),
        new WriteStep(table, updates.toLookUp(), rows -> updates.lookUp(writer, rows)),
        new WriteStep(table, List.of(), none -> updates.move(writer)),
        new WriteStep(table, added, rows -> write(writer, rows, ofNewRows, report)),
        new WriteStep(table, List.of(), none -> finish(writer, added)));
  }

  private boolean isDeletedFirst(Touched row, boolean whole) {
    if (updates.keepsRowAt(row.key())) {
      return false;
    } else if (updates.movesKeys()) {
      // By its collation, a key that had no row may equal that of a row which is still to move.
      return row.removed() != null;
    }
    if (row.added() == null) {
      return true;
    } else if (!upserts) {
      // In a table that is whole, a key that had no row is free, unless the insert shows otherwise.
      return row.removed() != null || !whole || table.dependence().any();
    }
    // An upsert would give a new row the owner's values of the one that had its key.
    boolean takenOver = row.removed() != null && !row.key().equals(row.origin());
    return takenOver && (updates.rewrites() || !table.departures().ownColumns().isEmpty());
  }

  private List<Row> incoming() {
    return byKey.values().stream()
        .map(Touched::added)
        .filter(Objects::nonNull)
        .map(RowChange::image)
        .toList();
  }

  private void write(RowWriter writer, List<Touched> rows, InsertMode ofNewRows, WriteReport report)
      throws SQLException {
    Map<InsertMode, List<RowChange>> byMode = new EnumMap<>(InsertMode.class);
    for (Touched row : rows) {
      InsertMode mode = updates.keepsRowAt(row.origin()) ? InsertMode.UPSERT : ofNewRows;
      if (!updates.hasWritten(row)) {
        byMode.computeIfAbsent(mode, none -> new ArrayList<>()).add(requireNonNull(row.added()));
      }
    }
    for (var changes : byMode.entrySet()) {
      writer.insert(table, changes.getKey(), changes.getValue(), report);
    }
  }

  private void finish(RowWriter writer, List<Touched> added) throws SQLException {
    updates.restoreOwnValues();
    highestId.cover(writer, added.stream().map(row -> requireNonNull(row.added())).toList());
  }
}

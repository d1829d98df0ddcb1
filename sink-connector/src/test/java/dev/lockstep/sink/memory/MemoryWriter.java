package dev.lockstep.sink.memory;

import static dev.lockstep.sink.memory.MemoryTable.ID;

import dev.lockstep.common.schema.Cascades;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.destination.CannotSave;
import dev.lockstep.sink.destination.CopiedChunk;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.destination.WriteReport;
import dev.lockstep.sink.tables.OldRows;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;

/**
 * Writes changes and chunks to tables in memory, by the rules of the package {@code mysql.write}.
 * It saves a row only where the table's state tells that package to, so a wrong state loses rows
 * here as it would on a server.
 */
final class MemoryWriter {
  private final MemoryTables target;
  private final long maxDisplaced;
  private final List<Map<String, Object>> binlog;
  final WriteReport report = new WriteReport();

  /** Each row that it writes is added to {@code binlog}. */
  MemoryWriter(MemoryTables target, long maxDisplaced, List<Map<String, Object>> binlog) {
    this.target = target;
    this.maxDisplaced = maxDisplaced;
    this.binlog = binlog;
  }

  void write(RowChange change, TargetTables tables) {
    TargetTable table = change.table();
    if (change.after() != null && lacksRequiredValue(table, change.after())) {
      report.reject(change, "A column cannot be null");
      return;
    }
    try {
      if (change.writes() && table.layout().key().isEmpty()) {
        writeKeyless(table, change.before(), change.after());
      } else if (change.writes()) {
        writeKeyed(table, change.before(), change.after());
      }
    } catch (CannotSave e) {
      report.notWritten(table, e);
    }
    if (change.cascades() && change.before() != null) {
      Object newId = change.after() == null ? null : change.after().get(0);
      if (!change.before().get(0).equals(newId)) {
        cascade(table, change.before().get(0), newId, tables);
      }
    }
  }

  private static boolean lacksRequiredValue(TargetTable table, Row row) {
    for (int i = 0; i < row.size(); i++) {
      if (row.get(i) == null && !table.definition().columns().get(i).nullable()) {
        return true;
      }
    }
    return false;
  }

  private void writeKeyless(TargetTable table, Row before, Row after) {
    if (!report.isCopied(table)) {
      return;
    }
    MemoryTable stored = target.get(table.target());
    if (before != null
        && !stored.where(equalTo(table, before)).stream().limit(1).anyMatch(stored.rows::remove)) {
      report.differs(table, "A row that the source changed was not on the target.");
    }
    if (after != null) {
      binlog.add(stored.insert(named(table, after)));
    }
  }

  private void writeKeyed(TargetTable table, Row before, Row after) throws CannotSave {
    MemoryTable stored = target.get(table.target());
    List<Map<String, Object>> held = stored.where(keyedAs(before).or(keyedAs(after)));
    if (table.progress().mayHoldOwnRows()) {
      for (Map<String, Object> row : held) {
        if (!equalTo(table, before).or(equalTo(table, after)).test(row)) {
          save(table, row, !keyedAs(before).test(row));
        }
      }
    }
    stored.rows.removeAll(held);
    if (after != null) {
      // The owner's columns keep their values.
      Map<String, Object> row = new HashMap<>();
      held.stream().filter(keyedAs(after)).forEach(row::putAll);
      held.stream().filter(keyedAs(before)).forEach(row::putAll);
      row.putAll(named(table, after));
      binlog.add(stored.insert(row));
    }
  }

  /** Acts on the children of a row that was deleted, or that got {@code newId}. */
  private void cascade(TargetTable parent, Object id, Object newId, TargetTables tables) {
    for (Cascades.Edge edge : tables.cascades().from(parent.target())) {
      TargetTable child = tables.at(edge.child());
      if (child == null || !child.takesChanges()) {
        continue;
      }
      String column = edge.key().columns().get(0);
      MemoryTable stored = target.get(child.target());
      List<Map<String, Object>> reached = stored.where(row -> id.equals(row.get(column)));
      try {
        for (int i = 0; i < reached.size() && child.progress().oldRows() == OldRows.OWN; i++) {
          save(child, reached.get(i), false);
        }
      } catch (CannotSave e) {
        report.notWritten(child, e);
        tables.descendantsTakingChanges(child).forEach(report::needsReconciling);
        continue;
      }
      if (newId != null) {
        reached.forEach(row -> binlog.add(stored.update(row, Map.of(column, newId))));
      } else {
        reportCascadeThrough(child, tables);
        stored.rows.removeAll(reached);
        reached.forEach(row -> cascade(child, row.get(ID), null, tables));
      }
    }
  }

  /** A cascade cannot be followed through rows that are missing, wrong or hidden. */
  private void reportCascadeThrough(TargetTable table, TargetTables tables) {
    for (TargetTable descendant : tables.descendantsTakingChanges(table)) {
      if (!report.isCopied(table)) {
        report.needsCopy(descendant, TargetTables.reachedThrough(table));
      } else if (!report.isWhole(table) || table.shape().filter() != null) {
        report.needsReconciling(descendant);
      } else {
        report.cascadedThrough(table);
      }
    }
  }

  void replace(CopiedChunk chunk) throws CannotSave {
    TargetTable table = chunk.table();
    MemoryTable stored = target.get(table.target());
    List<Row> incoming = new ArrayList<>(chunk.rows().stream().map(RowChange::after).toList());
    List<Map<String, Object>> held = List.of();
    if ((chunk.first() && !chunk.intoEmpty()) || (chunk.reconciles() && chunk.covered() != null)) {
      KeyRange range =
          chunk.reconciles() && chunk.covered() != null ? chunk.covered() : chunk.chunk().keys();
      Predicate<Long> covered = Tables.covers(range, chunk.chunk());
      held = stored.where(row -> covered.test((Long) row.get(ID)));
    }
    for (Map<String, Object> row : held) {
      if (!chunk.reconciles()) {
        stored.rows.remove(row);
      } else if (!incoming.remove(MemoryTable.values(row, table.layout().names()))) {
        displace(chunk, row, incoming);
      }
    }
    for (Row row : incoming) {
      List<Map<String, Object>> old = stored.where(keyedAs(row));
      binlog.add(
          old.isEmpty() || table.layout().key().isEmpty()
              ? stored.insert(named(table, row))
              : stored.update(old.get(0), named(table, row)));
    }
  }

  /** Saves a row that differs from the source's, and deletes it unless that will overwrite it. */
  private void displace(CopiedChunk chunk, Map<String, Object> row, List<Row> incoming)
      throws CannotSave {
    TargetTable table = chunk.table();
    boolean keyed = !table.layout().key().isEmpty();
    boolean overwritten = keyed && incoming.stream().anyMatch(other -> keyedAs(other).test(row));
    boolean repairs = table.progress().copied() && !table.progress().reconciling();
    boolean hiddenOnSource =
        keyed && chunk.hidden().stream().anyMatch(other -> keyedAs(other).test(row));
    if (table.progress().oldRows() != OldRows.DISPOSABLE
        && chunk.hidden().stream().noneMatch(other -> equalTo(table, other).test(row))) {
      save(table, row, !hiddenOnSource && !(overwritten && repairs));
    }
    if (!overwritten) {
      target.get(table.target()).rows.remove(row);
    }
  }

  private void save(TargetTable table, Map<String, Object> row, boolean mayBeTheOnlyCopy)
      throws CannotSave {
    if (!isHidden(table, row)) {
      save(table.target(), List.of(row));
    } else if (mayBeTheOnlyCopy && table.progress().oldRows() == OldRows.OWN) {
      throw new CannotSave("The rows cannot be saved: row.filter hides some of them.");
    }
  }

  void save(TableId table, List<Map<String, Object>> rows) throws CannotSave {
    if (target.displaced.size() + rows.size() > maxDisplaced) {
      throw new CannotSave("They do not fit in displaced.max.bytes.");
    }
    rows.forEach(row -> target.displaced.add(new MemoryTables.Saved(table, row)));
    binlog.addAll(rows);
  }

  void withhold(TargetTable table, Predicate<String> alsoWithheld) {
    target.displaced.removeIf(
        saved -> saved.table().equals(table.target()) && isHidden(table, saved.row()));
    target.displaced.replaceAll(
        saved -> {
          Map<String, Object> row = new HashMap<>(saved.row());
          if (saved.table().equals(table.target())) {
            row.keySet().removeIf(alsoWithheld.or(table.shape().excluded()::contains));
          }
          return new MemoryTables.Saved(saved.table(), row);
        });
  }

  private static boolean isHidden(TargetTable table, Map<String, Object> row) {
    return table.mapper().obstacle() == null
        && !table.mapper().keeps(MemoryTable.values(row, table.mapper().stream().names()));
  }

  private static Map<String, Object> named(TargetTable table, Row row) {
    return MemoryTable.named(row, table.layout().names());
  }

  private static Predicate<Map<String, Object>> keyedAs(Row image) {
    return row -> image != null && Objects.equals(image.get(0), row.get(ID));
  }

  private static Predicate<Map<String, Object>> equalTo(TargetTable table, Row image) {
    List<String> names = table.layout().names();
    return keyedAs(image).and(row -> image.equals(MemoryTable.values(row, names)));
  }
}

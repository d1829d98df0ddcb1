package dev.lockstep.sink.mysql.write;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.TableRefusal;
import dev.lockstep.common.mysql.Slices;
import dev.lockstep.common.rows.Sql;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.state.Displacement;
import dev.lockstep.common.state.Displacement.Action;
import dev.lockstep.common.state.Displacement.Cause;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.destination.CannotSave;
import dev.lockstep.sink.destination.CopiedChunk;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.destination.WriteReport;
import dev.lockstep.sink.mysql.write.DisplacedRows.Hidden;
import dev.lockstep.sink.tables.OldRows;
import dev.lockstep.sink.tables.TargetTable;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Makes a key range hold a chunk's rows. It writes only those that differ, and saves each row that
 * gives way. Every chunk comes here unless its table's rows are known to need no saving.
 */
final class RangeReconciler {
  private static final int PAGE_ROWS = 20_000;

  /** Without a key, each row that is deleted costs a scan. */
  private static final int MAX_SURPLUS = 16;

  private final RowWriter writer;
  private final DisplacedRows displaced;
  private final TargetTable table;
  private final TableSql sql;
  private final List<Row> changedKeys;

  /** False if the chunk comes here only to leave the values in the owner's columns alone. */
  private final boolean saves;

  private final Cause cause;

  /** Whether each row that the target lacks is one that it has deleted, which is saved as well. */
  private final boolean savesAdded;

  /** The rows of the part at hand that the source has otherwise, until they are overwritten. */
  private final Map<Draft, List<Row>> overwritten = new LinkedHashMap<>();

  /** Whether a range was cleared, and not all of the source's rows are written yet. */
  private boolean refilling;

  /** That range's old rows, until it is known which of them come back; null if it had none. */
  private @Nullable Draft cleared;

  private Hidden amongCleared;

  RangeReconciler(
      RowWriter writer, DisplacedRows displaced, TargetTable table, Message.Chunk chunk) {
    this.writer = writer;
    this.displaced = displaced;
    this.table = table;
    this.sql = new TableSql(requireNonNull(table.definition()), false, chunk.buckets());
    this.saves = table.progress().oldRows() != OldRows.DISPOSABLE;
    this.amongCleared = Hidden.of(table);
    this.changedKeys = chunk.changedKeys();
    this.cause = table.progress().missedNoChange() ? Cause.OWN : Cause.MISSED;
    this.savesAdded = saves && table.progress().rejoining();
  }

  /** Writes the chunk's next part. */
  void write(CopiedChunk part, WriteReport report) throws SQLException, CannotSave {
    KeyRange covered = part.covered();
    KeyRange range = covered == null ? KeyRange.ALL : covered;
    boolean keyless = table.layout().key().isEmpty();
    OwnValues own = OwnValues.of(writer, table);
    if (own != null) {
      own.save(keysOf(part.rows()));
    }
    List<RowChange> missing;
    try {
      missing =
          covered == null
              ? (part.first() ? clear(range, part) : part.rows())
              : keyless ? removeSurplus(part) : removeDiffering(range, part);
    } catch (TableRefusal undecodable) {
      missing = clear(range, part);
    }
    if (saves && !keyless) {
      List<Row> incoming = missing.stream().map(RowChange::image).toList();
      new Collisions(writer, table, cause).save(displaced, incoming, Set.copyOf(keysOf(missing)));
    }
    writer.insert(
        table,
        requireNonNull(table.definition()).otherUniqueKeys() || keyless || table.dependence().any()
            ? InsertMode.REPLACE
            : InsertMode.overwriting(table.layout()),
        missing,
        report);
    if (own != null) {
      own.restore(keysOf(missing).stream().collect(Collectors.toMap(key -> key, key -> key)));
    }
    if (!refilling && !keyless && cause == Cause.OWN) {
      noteWritten(keysOf(missing));
    } else if (refilling && (covered != null || part.last())) {
      refilling = false;
      keepCleared(out -> sql.where(out, range, changedKeys));
    }
  }

  /** Saves what it takes to undo the writing of the rows with these keys. */
  private void noteWritten(List<Row> keys) throws SQLException, CannotSave {
    Set<Row> added = new LinkedHashSet<>(keys);
    for (Map.Entry<Draft, List<Row>> slice : overwritten.entrySet()) {
      slice
          .getKey()
          .noteReplacements(sql, out -> sql.keyIn(out.append(" WHERE "), slice.getValue()));
      slice.getValue().forEach(added::remove);
    }
    overwritten.clear();
    if (savesAdded) {
      displaced.saveKeys(sql, table, why(Action.ADDED), Hidden.LET_GO, List.copyOf(added));
    }
  }

  /** Keeps those of a cleared range's rows that have not come back. */
  private void keepCleared(Consumer<Sql> where) throws SQLException, CannotSave {
    Draft added = savesAdded ? displaced.draft(table.target(), why(Action.ADDED), where) : null;
    Draft old = cleared;
    if (old != null) {
      if (added != null) {
        added.forgetAmong(old);
      }
      old.forgetRestored(where);
      displaced.keep(table, old, amongCleared);
    } else if (added != null) {
      displaced.keep(table, added, Hidden.LET_GO);
    }
  }

  private Displacement why(Action action) {
    return new Displacement(action, cause);
  }

  private List<Row> keysOf(List<RowChange> changes) {
    return changes.stream().map(change -> table.layout().keyOf(change.image())).toList();
  }

  /** Deletes a range whose rows cannot be compared one by one. Returns the rows to write. */
  private List<RowChange> clear(KeyRange range, CopiedChunk part) throws SQLException, CannotSave {
    if (saves) {
      Consumer<Sql> where = out -> sql.where(out, range, changedKeys);
      Action action = table.layout().key().isEmpty() ? Action.DELETED : Action.OVERWRITTEN;
      refilling = true;
      displaced.measure(table.target(), where);
      cleared =
          displaced.draft(
              table.target(), why(action), out -> out.write(where).append(" FOR UPDATE"));
    }
    writer.change(table, out -> new DeleteSql(sql).range(out, range, changedKeys));
    return part.rows();
  }

  /**
   * Deletes the rows whose keys the chunk lacks. Returns the chunk's rows that are missing or
   * differ.
   */
  private List<RowChange> removeDiffering(KeyRange range, CopiedChunk part)
      throws SQLException, CannotSave {
    Map<Row, RowChange> missing = new LinkedHashMap<>();
    part.rows().forEach(change -> missing.put(table.layout().keyOf(change.image()), change));
    Map<Row, Row> hidden = new HashMap<>();
    part.hidden().forEach(row -> hidden.put(table.layout().keyOf(row), row));
    Page page = new Page(range.after(), missing, hidden);
    do {
      page = new Page(page.last, missing, hidden);
      sql.lockRows(
          writer.connection(),
          new KeyRange(page.last, range.upTo()),
          changedKeys,
          PAGE_ROWS,
          page::compare);
      if (saves) {
        Hidden ifStray = Hidden.of(table);
        // To a repair, a row under a key that the source has is a damaged copy of the source's.
        boolean repairs = table.progress().copied() && !table.progress().reconciling();
        displaced.saveKeys(sql, table, why(Action.DELETED), ifStray, page.onlyHere);
        displaced.saveKeys(sql, table, why(Action.DELETED), Hidden.LET_GO, page.hiddenOnSource);
        Hidden ifChanged = repairs ? Hidden.LET_GO : ifStray;
        for (List<Row> some : Slices.of(page.changed, DisplacedRows.KEYS_PER_STATEMENT)) {
          Draft draft =
              displaced.save(
                  table,
                  why(Action.OVERWRITTEN),
                  ifChanged,
                  out -> sql.keyIn(out.append(" WHERE "), some));
          if (draft != null && cause == Cause.OWN) {
            overwritten.put(draft, some);
          }
        }
      }
      writer.delete(table, page.extra);
    } while (page.rows == PAGE_ROWS);
    return List.copyOf(missing.values());
  }

  /** Keeps only the keys of the target's rows, which may be large and many. */
  private final class Page {
    final Map<Row, RowChange> missing;
    final Map<Row, Row> hidden;
    final List<Row> extra = new ArrayList<>();
    final List<Row> onlyHere = new ArrayList<>();
    final List<Row> hiddenOnSource = new ArrayList<>();
    final List<Row> changed = new ArrayList<>();
    @Nullable Row last;
    int rows;

    Page(@Nullable Row after, Map<Row, RowChange> missing, Map<Row, Row> hidden) {
      this.last = after;
      this.missing = missing;
      this.hidden = hidden;
    }

    void compare(Row held) {
      Row key = table.layout().keyOf(held);
      last = key;
      rows++;
      RowChange wanted = missing.get(key);
      if (wanted == null) {
        extra.add(key);
        Row onSource = hidden.get(key);
        if (onSource == null) {
          onlyHere.add(key);
        } else if (!stored(onSource).equals(stored(held))) {
          hiddenOnSource.add(key);
        }
      } else if (stored(wanted.image()).equals(stored(held))) {
        missing.remove(key);
      } else {
        changed.add(key);
      }
    }
  }

  /**
   * For a table without a key: deletes the copies that the chunk lacks. Returns the rows to write.
   */
  private List<RowChange> removeSurplus(CopiedChunk part) throws SQLException, CannotSave {
    Map<Row, Deque<RowChange>> missing = new LinkedHashMap<>();
    for (RowChange change : part.rows()) {
      missing.computeIfAbsent(stored(change.image()), row -> new ArrayDeque<>()).add(change);
    }
    Set<Row> hidden = part.hidden().stream().map(this::stored).collect(Collectors.toSet());
    List<Row> surplus = new ArrayList<>();
    amongCleared = Hidden.LET_GO;
    sql.lockRows(
        writer.connection(),
        KeyRange.ALL,
        List.of(),
        0,
        held -> {
          Deque<RowChange> equal = missing.get(stored(held));
          if (equal != null && equal.poll() != null) {
            return;
          }
          if (!hidden.contains(stored(held))) {
            amongCleared = Hidden.of(table);
          }
          if (surplus.size() <= MAX_SURPLUS) {
            surplus.add(held);
          }
        });
    List<RowChange> lacking = missing.values().stream().flatMap(Deque::stream).toList();
    if (surplus.size() > MAX_SURPLUS || (savesAdded && !lacking.isEmpty())) {
      return clear(KeyRange.ALL, part);
    }
    for (Row row : surplus) {
      if (saves && !hidden.contains(stored(row))) {
        Consumer<Sql> where = out -> sql.exactly(out.append(" WHERE "), row, List.of());
        Draft draft =
            displaced.save(
                table,
                why(Action.DELETED),
                Hidden.of(table),
                out -> out.write(where).append(" LIMIT 1"));
        if (draft != null) {
          draft.noteCopyNumber(sql.countExact(writer.connection(), row, List.of()));
        }
      }
      writer.change(
          table, out -> new DeleteSql(sql).copies(out, row, 1, table.dependence().byMode()));
    }
    return lacking;
  }

  private Row stored(Row row) {
    return row.project(sql.storedColumns());
  }
}

package dev.lockstep.publish.tables;

import dev.lockstep.common.shape.Doubts;
import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.table.TableId;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the tables' states and the selection's doubts in the history. Each table has an entry of
 * its own, since all of them together may be too large for a record.
 */
final class SavedState {
  private final TableHistory history;
  private final List<TableHistory.Entry> found;
  private final Set<TableId> unsaved = new HashSet<>();
  private TableHistory.@Nullable Range range;
  private boolean savedByThis;

  /** The selection as the history has it: the part that is no table's, and each table's. */
  private @Nullable Selection selection;

  private TableHistory.@Nullable Entry general;
  private Map<TableId, Doubts.Known> watched = Map.of();

  SavedState(TableHistory history, TableHistory.@Nullable Range range)
      throws IOException, InterruptedException {
    this.history = history;
    this.range = range;
    this.found = range == null ? List.of() : history.read(range);
    if (range != null) {
      general = general(found);
      watched = watched(doubts(found));
    }
  }

  /** The tables as they were at the start. */
  Map<TableId, PublishedTable> tables() {
    return latest(found, TableHistory.Entry::state);
  }

  /**
   * The doubts as they were at the start. They outlast a reset of the offsets, which is the way
   * past a gap, so that a column that was renamed in the gap stays withheld.
   */
  @Nullable Doubts doubts() throws IOException, InterruptedException {
    return doubts(range == null ? history.readAll() : found);
  }

  /** Whether the state is from a version in which column.include.list restricted every table. */
  boolean predatesSelection() {
    return range != null && general == null;
  }

  private static @Nullable Doubts doubts(List<TableHistory.Entry> entries) {
    TableHistory.Entry general = general(entries);
    Doubts doubts = general == null ? null : general.doubts();
    Map<TableId, Doubts.Known> tables = latest(entries, TableHistory.Entry::watched);
    return doubts == null ? null : with(doubts, List.copyOf(tables.values()));
  }

  /** One part of each table's last entry. A table is left out if that entry lacks the part. */
  private static <T> Map<TableId, T> latest(
      List<TableHistory.Entry> entries, Function<TableHistory.Entry, @Nullable T> part) {
    Map<TableId, T> tables = new TreeMap<>();
    for (TableHistory.Entry entry : entries) {
      if (entry.table() != null) {
        tables.compute(entry.table(), (id, earlier) -> part.apply(entry));
      }
    }
    return tables;
  }

  private static TableHistory.@Nullable Entry general(List<TableHistory.Entry> entries) {
    return entries.stream()
        .filter(entry -> entry.table() == null)
        .reduce((earlier, later) -> later)
        .orElse(null);
  }

  private static Doubts with(Doubts doubts, List<Doubts.Known> tables) {
    return new Doubts(doubts.matched(), doubts.withheld(), doubts.settled(), tables);
  }

  private static Map<TableId, Doubts.Known> watched(@Nullable Doubts doubts) {
    Map<TableId, Doubts.Known> tables = new HashMap<>();
    if (doubts != null) {
      doubts.tables().forEach(table -> tables.put(table.id(), table));
    }
    return tables;
  }

  void changed(TableId table) {
    unsaved.add(table);
  }

  /** Makes this state durable, and returns where it is. It is called for every event. */
  @SuppressWarnings("ReferenceEquality") // A selection is immutable.
  TableHistory.@Nullable Range save(Map<TableId, PublishedTable> tables, Selection now)
      throws IOException {
    boolean generalChanged = now != selection && take(now);
    if (generalChanged || !unsaved.isEmpty()) {
      // An earlier task may have written past its stored offset, so each task begins a new range.
      if (!savedByThis) {
        unsaved.addAll(tables.keySet());
        unsaved.addAll(watched.keySet());
      }
      List<TableHistory.Entry> entries = new ArrayList<>();
      for (TableId id : unsaved) {
        entries.add(TableHistory.Entry.of(id, tables.get(id), watched.get(id)));
      }
      if (generalChanged || !savedByThis) {
        entries.add(Objects.requireNonNull(general));
      }
      range = history.append(savedByThis ? range : null, entries);
      savedByThis = true;
      unsaved.clear();
    }
    return range;
  }

  /** Notes the tables whose doubts have changed. Returns whether anything else has. */
  private boolean take(Selection now) {
    Doubts doubts = now.doubts();
    Map<TableId, Doubts.Known> before = watched;
    TableHistory.Entry generalBefore = general;
    selection = now;
    watched = watched(doubts);
    general = TableHistory.Entry.of(doubts == null ? null : with(doubts, List.of()));
    Set<TableId> names = new HashSet<>(before.keySet());
    names.addAll(watched.keySet());
    names.removeIf(id -> Objects.equals(before.get(id), watched.get(id)));
    unsaved.addAll(names);
    return !general.equals(generalBefore);
  }
}

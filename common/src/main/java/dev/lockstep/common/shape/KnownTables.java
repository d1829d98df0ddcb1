package dev.lockstep.common.shape;

import dev.lockstep.common.shape.Doubts.Doubt;
import dev.lockstep.common.shape.Doubts.Known;
import dev.lockstep.common.table.ColumnId;
import dev.lockstep.common.table.ShadowTables;
import dev.lockstep.common.table.TableId;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The tables that a selection has seen and the names that it watches, and what of them is stored.
 */
final class KnownTables {
  private final Shape shape;
  private final List<String> filteringNames;
  private final Map<String, ColumnId> withheld;
  private final Set<String> settled;
  private final Map<TableId, Known> tables;

  /** Whether {@link #tables} has every table, and not only those that are stored. */
  private boolean hasAll;

  KnownTables(Shape shape, Doubts stored) {
    this.shape = shape;
    filteringNames = shape.filteringNames();
    tables = new TreeMap<>();
    withheld = new TreeMap<>(stored.withheld());
    settled = new HashSet<>(stored.settled());
    for (Known table : stored.tables()) {
      tables.put(table.id(), table);
      learn(table.id(), table.columns());
    }
  }

  KnownTables(KnownTables other) {
    shape = other.shape;
    filteringNames = other.filteringNames;
    withheld = new TreeMap<>(other.withheld);
    settled = other.settled;
    tables = new TreeMap<>(other.tables);
    hasAll = other.hasAll;
  }

  /**
   * Forgets the doubts that go back to a column which the shape no longer withholds or filters by.
   * Removing the pattern of a column that is gone says nothing about that column's copies.
   */
  void release() {
    Predicate<ColumnId> released =
        column ->
            shape.columns().isEmpty()
                || (!isListed(column) && get(column.table()).columns().contains(column.name()));
    withheld.values().removeIf(column -> !isListed(column));
    for (Known table : List.copyOf(tables.values())) {
      Map<String, Doubt> doubtful = new TreeMap<>(table.doubtful());
      doubtful.values().removeIf(doubt -> released.test(doubt.origin()));
      tables.put(
          table.id(),
          new Known(
              table.id(),
              table.columns(),
              table.complete(),
              doubtful,
              Optional.ofNullable(table.ofRows())
                  .filter(doubt -> filteringNames.contains(doubt.column()))
                  .orElse(null),
              Optional.ofNullable(table.ofValues()).filter(released.negate()).orElse(null)));
      learn(table.id(), table.columns());
    }
  }

  /**
   * Whether an include pattern has decided the doubt. One that is so wide that it also matches the
   * listed column decides nothing.
   */
  boolean isDecided(ColumnId column, Doubt doubt) {
    List<String> wide = shape.columns().including(doubt.origin());
    return shape.columns().including(column).stream()
        .anyMatch(pattern -> !wide.contains(pattern) && !doubt.despite().contains(pattern));
  }

  private List<String> watched() {
    return Stream.concat(withheld.keySet().stream(), filteringNames.stream()).distinct().toList();
  }

  Doubts stored(List<String> matched) {
    List<String> watched = watched();
    return new Doubts(
        matched,
        withheld,
        watched.stream().filter(this::isSettled).toList(),
        tables.values().stream()
            .filter(
                table ->
                    isUnseen(table)
                        || table.ofRows() != null
                        || table.ofValues() != null
                        || !table.doubtful().isEmpty()
                        || table.columns().stream().anyMatch(watched::contains))
            .map(table -> shortened(table, watched))
            .toList());
  }

  /**
   * Keeps only a table's watched columns, since a wildcard may cover thousands of tables. One with
   * a withheld column or a filter of its own keeps all: they show what a gap has renamed.
   */
  private Known shortened(Known table, List<String> watched) {
    return shape.entryOf(table.id()) != null
            || table.columns().stream().anyMatch(name -> originOf(table, name) != null)
        ? table
        : new Known(
            table.id(),
            table.columns().stream().filter(watched::contains).toList(),
            false,
            table.doubtful(),
            table.ofRows(),
            table.ofValues());
  }

  Collection<Known> all() {
    return tables.values();
  }

  Known get(TableId table) {
    return tables.getOrDefault(table, Known.nothingOf(table));
  }

  /** Notes the names of those columns that the lists withhold. */
  void learn(TableId table, List<String> columns) {
    for (String name : shape.columns().among(table, columns)) {
      withheld.putIfAbsent(name, new ColumnId(table, name));
    }
  }

  /** Notes that all tables are known, so that any further column with a watched name is new. */
  void settle() {
    hasAll = true;
  }

  /** Notes that a table exists, with these columns at least, unless more is known of it. */
  void knowOf(TableId table, List<String> columns) {
    // Once all is settled, a table that is not known has appeared later.
    if (!hasAll && (settled.isEmpty() || !settled.containsAll(watched()))) {
      tables.putIfAbsent(table, new Known(table, columns, false, Map.of(), null, null));
    }
  }

  /** Whether the table was there when the lists were written, and its columns were never seen. */
  boolean isUnseen(Known table) {
    return Known.nothingOf(table.id()).equals(tables.get(table.id()));
  }

  void forget(Predicate<TableId> gone) {
    tables.keySet().removeIf(gone);
  }

  /** The listed column whose values this one may hold; null if it is shown. */
  @Nullable ColumnId originOf(Known table, String name) {
    ColumnId column = new ColumnId(table.id(), name);
    Doubt doubt = table.doubtful().get(name);
    return isListed(column)
        ? column
        : doubt == null || isDecided(column, doubt) ? null : doubt.origin();
  }

  /**
   * A table as far as it is known. One that was never seen is taken to have each withheld column
   * that the lists could mean for it.
   */
  Known presumed(TableId table) {
    return presumed(table, List.of());
  }

  Known presumed(TableId table, List<String> likely) {
    Known found = tables.containsKey(table) ? get(table) : original(table);
    return found != null
        ? found
        : new Known(
            table,
            shape
                .columns()
                .among(
                    table,
                    Stream.concat(withheld.keySet().stream(), likely.stream()).distinct().toList()),
            false,
            Map.of(),
            null,
            null);
  }

  /** The known table of which this one is a shadow. */
  @Nullable Known original(TableId table) {
    return ShadowTables.withOriginals(table).stream()
        .skip(1)
        .map(tables::get)
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  boolean isListed(ColumnId column) {
    return shape.columns().excludes(column.table(), column.name());
  }

  boolean isSettled(String name) {
    return hasAll || settled.contains(name);
  }

  boolean hasAll() {
    return hasAll;
  }

  /** Whether a list of all tables has been seen, against which a table or a column can be new. */
  boolean hasBaseline() {
    return hasAll || !settled.isEmpty();
  }

  boolean has(TableId table) {
    return tables.containsKey(table);
  }

  /** Stores the table, and watches the names of its doubtful columns from here on. */
  void put(Known table) {
    tables.put(table.id(), table);
    table.doubtful().forEach((name, doubt) -> withheld.putIfAbsent(name, doubt.origin()));
  }

  /** The listed column behind a withheld column of this name; null if none has had the name. */
  @Nullable ColumnId namesake(String name) {
    return withheld.get(name);
  }
}

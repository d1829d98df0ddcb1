package dev.lockstep.common.shape;

import dev.lockstep.common.ddl.LoggedStatement;
import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.shape.ColumnEdits.Edited;
import dev.lockstep.common.shape.Doubts.Known;
import dev.lockstep.common.shape.Doubts.OfRows;
import dev.lockstep.common.table.ColumnId;
import dev.lockstep.common.table.ShadowTables;
import dev.lockstep.common.table.TableId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Follows tables and columns through changes of the schema, and notes which of them come into doubt.
 * Every change, whether a statement showed it or it was found afterwards, goes through {@link
 * #change}.
 */
final class DoubtTracker {
  private final Shape shape;
  private final List<String> filteringNames;
  private final Map<String, ColumnId> withheld;
  private final Set<String> settled;
  private final Map<TableId, Known> tables;

  /** Whether {@link #tables} has every table, and not only those that are stored. */
  private boolean hasAll;

  /** How often something that was shown has come under a list or a filter. */
  private int narrowings;

  /** Forgets the doubts that go back to a column which the shape no longer withholds. */
  DoubtTracker(Shape shape, Doubts stored) {
    this.shape = shape;
    filteringNames = shape.filteringNames();
    tables = new TreeMap<>();
    stored.tables().forEach(table -> tables.put(table.id(), table));
    withheld = new TreeMap<>(stored.withheld());
    withheld.values().removeIf(column -> !isListed(column));
    // Removing the pattern of a column that is gone says nothing about that column's copies.
    Predicate<ColumnId> released =
        column ->
            shape.columns().isEmpty()
                || (!isListed(column) && known(column.table()).columns().contains(column.name()));
    for (Known table : stored.tables()) {
      Map<String, ColumnId> doubtful = new TreeMap<>(table.doubtful());
      doubtful.values().removeIf(released);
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
    settled = new HashSet<>(stored.settled());
  }

  DoubtTracker(DoubtTracker other) {
    shape = other.shape;
    filteringNames = other.filteringNames;
    withheld = new TreeMap<>(other.withheld);
    settled = other.settled;
    tables = new TreeMap<>(other.tables);
    hasAll = other.hasAll;
    narrowings = other.narrowings;
  }

  Doubts stored(List<String> matched) {
    List<String> watched =
        Stream.concat(withheld.keySet().stream(), filteringNames.stream()).distinct().toList();
    return new Doubts(
        matched,
        withheld,
        watched.stream().filter(this::isSettled).toList(),
        tables.values().stream()
            .filter(
                table ->
                    table.ofRows() != null
                        || table.ofValues() != null
                        || !table.doubtful().isEmpty()
                        || table.columns().stream().anyMatch(watched::contains))
            .map(table -> shortened(table, watched))
            .toList());
  }

  /** All columns are needed only to tell what became of a table that the settings single out. */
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

  Collection<Known> tables() {
    return tables.values();
  }

  Known known(TableId table) {
    return tables.getOrDefault(table, Known.nothingOf(table));
  }

  int narrowings() {
    return narrowings;
  }

  /** Notes the names of those columns that the lists withhold. */
  void learn(TableId table, List<String> columns) {
    for (String name : shape.columns().among(table, columns)) {
      withheld.putIfAbsent(name, new ColumnId(table, name));
    }
  }

  /** From here on, a column with a watched name has appeared later unless it is known. */
  void settle() {
    hasAll = true;
  }

  /** Adds the doubts that these columns' expressions bring, and leaves the known columns alone. */
  void derive(TableId id, List<Edited> columns) {
    Known table = known(id);
    int counted = narrowings;
    change(
        table,
        id,
        columns.stream().map(c -> new Edited(c.name(), c.name(), c.computedFrom())).toList(),
        false);
    narrowings = counted;
    Map<String, ColumnId> doubtful = new TreeMap<>(known(id).doubtful());
    doubtful.putAll(table.doubtful());
    if (table.columns().isEmpty() && doubtful.isEmpty()) {
      tables.remove(id);
    } else {
      tables.put(
          id,
          new Known(id, table.columns(), table.complete(), doubtful, table.ofRows(), table.ofValues()));
    }
  }

  void forget(Predicate<TableId> gone) {
    tables.keySet().removeIf(gone);
  }

  void follow(LoggedStatement statement, TableDdl ddl) {
    TableId first = ddl.tables().get(0);
    switch (ddl.kind()) {
      case CREATE -> create(statement, ddl, first);
      case DROP -> forget(ddl.tables()::contains);
      case ALTER -> {
        Known before = presumed(first);
        change(before, first, ColumnEdits.of(statement, before.columns()), before.complete());
      }
      case RENAME, TRUNCATE -> {}
    }
    if (ddl.exchangedWith() != null) {
      Known one = presumed(first);
      Known other = presumed(ddl.exchangedWith());
      receiveRows(one, other);
      receiveRows(other, one);
    }
    Map<TableId, Known> replaced = new HashMap<>();
    for (TableDdl.Rename step : ddl.renames()) {
      // A table from outside is expected to be like the one whose name it takes, or whose shadow it is.
      Known from =
          tables.containsKey(step.from())
              ? known(step.from())
              : replaced.getOrDefault(step.to(), presumed(step.from()));
      replaced.put(step.from(), from);
      tables.remove(step.from());
      change(from, step.to(), kept(from), from.complete());
    }
  }

  private void create(LoggedStatement statement, TableDdl ddl, TableId table) {
    Known model = ddl.like() == null ? null : presumed(ddl.like());
    List<Edited> columns = model == null ? ColumnEdits.of(statement, List.of()) : kept(model);
    Known original = original(table);
    if (ddl.ifNotExists() && tables.containsKey(table)) {
      return;
    } else if (original != null && (model == null || !model.id().equals(original.id()))) {
      change(original, table, matchedByName(original, columns, true), model == null);
    } else if (original != null) {
      change(original, table, columns, original.complete());
    } else {
      // Every column of the new table appears now, also one that its model shows.
      columns = columns.stream().map(c -> new Edited(c.name(), null, c.computedFrom())).toList();
      change(Known.nothingOf(table), table, columns, model == null || model.complete());
      if (model != null) {
        receiveRows(known(table), model);
      }
    }
  }

  /** Adds the doubts of a table with the same columns, whose rows this one gets or may get. */
  private void receiveRows(Known table, Known from) {
    change(from, table.id(), kept(from), from.complete());
    Known received = known(table.id());
    Map<String, ColumnId> doubtful = new TreeMap<>(received.doubtful());
    doubtful.putAll(table.doubtful());
    tables.put(
        table.id(),
        new Known(
            table.id(),
            Stream.concat(table.columns().stream(), from.columns().stream()).distinct().toList(),
            table.complete() || from.complete(),
            doubtful,
            table.ofRows() != null ? table.ofRows() : received.ofRows(),
            table.ofValues() != null ? table.ofValues() : received.ofValues()));
  }

  /**
   * Takes a table as it is now, with no statement to say how it came about.
   *
   * @param expressionsKnown whether the columns say what they are computed from
   */
  void observe(TableId table, List<Edited> columns, boolean expressionsKnown) {
    Known before = tables.containsKey(table) ? known(table) : original(table);
    before = before == null ? Known.nothingOf(table) : before;
    change(before, table, matchedByName(before, columns, expressionsKnown), true);
  }

  /**
   * Takes all tables as they are now. A new one that resembles one that has vanished may be that
   * table, renamed along with its columns.
   */
  void observeAll(Map<TableId, List<Edited>> now, Predicate<TableId> unread, Predicate<TableId> isNew) {
    List<Known> vanished =
        tables.values().stream()
            .filter(table -> !now.containsKey(table.id()) && !unread.test(table.id()))
            .toList();
    now.forEach(
        (table, columns) -> {
          boolean appeared = !tables.containsKey(table) && (hasAll || isNew.test(table));
          observe(table, columns, true);
          if (appeared) {
            vanished.stream()
                .filter(old -> resembles(known(table), old))
                .forEach(old -> mayBeRenamed(old, known(table)));
          }
        });
    vanished.forEach(table -> tables.remove(table.id()));
    hasAll = true;
  }

  private static boolean resembles(Known table, Known old) {
    return 2 * old.columns().stream().filter(table.columns()::contains).count()
        >= Math.max(1, old.columns().size());
  }

  private void mayBeRenamed(Known old, Known table) {
    List<Edited> columns = table.columns().stream().map(Edited::kept).toList();
    change(old, table.id(), matchedByName(old, columns, true), true);
    receiveRows(table, known(table.id()));
  }

  /**
   * For a connector that has lost what it remembered: any column with a withheld one's name may have
   * appeared later. Its table is set aside, so that no target loses a column that it rightly has.
   */
  void distrust(TableId table, List<String> columns) {
    List<Edited> appeared = columns.stream().map(c -> new Edited(c, null, List.of())).toList();
    change(Known.nothingOf(table), table, appeared, true);
    known(table).doubtful().values().stream()
        .findFirst()
        .ifPresent(origin -> tables.put(table, known(table).holdingValuesOf(origin)));
  }

  /**
   * Guesses where columns come from. A new one may be a withheld one renamed if that has vanished, or
   * if it stands in that one's place.
   */
  private List<Edited> matchedByName(Known before, List<Edited> now, boolean expressionsKnown) {
    List<String> names = now.stream().map(Edited::name).toList();
    List<String> hidden =
        before.columns().stream().filter(name -> originOf(before, name) != null).toList();
    boolean shownVanished =
        before.columns().stream().anyMatch(name -> !names.contains(name) && !hidden.contains(name));
    List<Edited> matched = new ArrayList<>();
    for (Edited column : now) {
      String name = column.name();
      if (before.columns().contains(name)) {
        matched.add(new Edited(name, name, column.computedFrom()));
        continue;
      }
      // Until a name is settled, a column that has it may have been there all along.
      boolean appeared = before.complete() || isSettled(name);
      List<String> sources = new ArrayList<>(column.computedFrom());
      for (String old : hidden) {
        if (before.complete()
            && (!names.contains(old)
                || !expressionsKnown
                || previous(before.columns(), old).equals(previous(names, name)))) {
          sources.add(old);
        }
      }
      narrowings += shownVanished && isListed(new ColumnId(before.id(), name)) ? 1 : 0;
      matched.add(new Edited(name, appeared ? null : name, sources));
    }
    return matched;
  }

  private static String previous(List<String> names, String name) {
    int place = names.indexOf(name);
    return place == 0 ? "" : names.get(place - 1);
  }

  /** Records a table under the name {@code to}, with the doubts that its columns bring. */
  private void change(Known before, TableId to, List<Edited> columns, boolean complete) {
    List<String> names = columns.stream().map(Edited::name).toList();
    learn(to, names);
    Map<String, ColumnId> doubtful = new TreeMap<>();
    Function<String, @Nullable ColumnId> hidden =
        name ->
            isListed(new ColumnId(to, name))
                ? new ColumnId(to, name)
                : doubtful.containsKey(name) ? doubtful.get(name) : originOf(before, name);
    // A column may be computed from one that stands after it, and is found in a later round.
    int found = -1;
    while (found < doubtful.size()) {
      found = doubtful.size();
      for (Edited column : columns) {
        if (!isListed(new ColumnId(to, column.name()))) {
          Stream.concat(
                  Stream.of(
                      column.was() == null ? null : originOf(before, column.was()),
                      column.name().equals(column.was()) ? null : withheld.get(column.name())),
                  column.computedFrom().stream().map(hidden))
              .filter(Objects::nonNull)
              .findFirst()
              .ifPresent(origin -> doubtful.putIfAbsent(column.name(), origin));
        }
      }
    }
    doubtful.forEach(withheld::putIfAbsent);
    Condition filter = shape.filterOf(to, names);
    boolean narrows =
        (filter != null && !filter.equals(shape.filterOf(before.id(), before.columns())))
            || columns.stream()
                .anyMatch(
                    column ->
                        column.was() != null
                            && before.columns().contains(column.was())
                            && originOf(before, column.was()) == null
                            && isListed(new ColumnId(to, column.name())));
    narrowings += narrows && !before.columns().isEmpty() ? 1 : 0;
    tables.put(
        to, new Known(to, names, complete, doubtful, ofRows(before, to, columns), before.ofValues()));
  }

  private @Nullable OfRows ofRows(Known before, TableId to, List<Edited> columns) {
    List<String> names = columns.stream().map(Edited::name).toList();
    Condition filter = shape.filterOf(to, names);
    Condition lost =
        filter == null
            ? shape.filterOf(before.id(), before.columns())
            : shape.wildcardOf(to, names) == null && to.equals(before.id())
                ? shape.wildcardOf(to, before.columns())
                : null;
    Stream<String> appeared =
        columns.stream()
            .filter(column -> filter == null && !column.name().equals(column.was()))
            .map(Edited::name)
            .filter(filteringNames::contains);
    return Stream.concat(Stream.ofNullable(lost).flatMap(c -> c.columns().stream()), appeared)
        .findFirst()
        .map(column -> new OfRows(Doubts.fold(column), filter == null ? "" : filter.canonical()))
        .orElse(before.ofRows());
  }

  /** The listed column whose values this one may hold; null if it is shown. */
  private @Nullable ColumnId originOf(Known table, String name) {
    ColumnId column = new ColumnId(table.id(), name);
    return isListed(column) ? column : table.doubtful().get(name);
  }

  /**
   * A table as far as it is known. One that was never seen is taken to have each withheld column
   * that the lists could mean for it.
   */
  private Known presumed(TableId table) {
    Known found = tables.containsKey(table) ? known(table) : original(table);
    return found != null
        ? found
        : new Known(
            table,
            shape.columns().among(table, List.copyOf(withheld.keySet())),
            false,
            Map.of(),
            null,
            null);
  }

  /** The known table of which this one is a shadow. */
  private @Nullable Known original(TableId table) {
    return ShadowTables.withOriginals(table).stream()
        .skip(1)
        .map(tables::get)
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  private static List<Edited> kept(Known table) {
    return table.columns().stream().map(Edited::kept).toList();
  }

  private boolean isListed(ColumnId column) {
    return shape.columns().excludes(column.table(), column.name());
  }

  private boolean isSettled(String name) {
    return hasAll || settled.contains(name);
  }
}

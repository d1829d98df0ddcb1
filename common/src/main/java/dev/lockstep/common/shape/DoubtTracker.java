package dev.lockstep.common.shape;

import dev.lockstep.common.ddl.LoggedStatement;
import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.shape.ColumnEdits.Edited;
import dev.lockstep.common.shape.Doubts.Doubt;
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
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Follows tables and columns through changes of the schema, and notes which of them come into
 * doubt. Every change, whether a statement showed it or it was found afterwards, goes through
 * {@link #change}.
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

  DoubtTracker(Shape shape, Doubts stored) {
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

  /**
   * Forgets the doubts that go back to a column which the shape no longer withholds or filters by.
   * Removing the pattern of a column that is gone says nothing about that column's copies.
   */
  void release() {
    Predicate<ColumnId> released =
        column ->
            shape.columns().isEmpty()
                || (!isListed(column) && known(column.table()).columns().contains(column.name()));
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

  DoubtTracker(DoubtTracker other) {
    shape = other.shape;
    filteringNames = other.filteringNames;
    withheld = new TreeMap<>(other.withheld);
    settled = other.settled;
    tables = new TreeMap<>(other.tables);
    hasAll = other.hasAll;
    narrowings = other.narrowings;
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

  /** Notes that a table exists, with these columns at least, unless more is known of it. */
  void knowOf(TableId table, List<String> columns) {
    // Once all is settled, a table that is not known has appeared later.
    if (!hasAll && (settled.isEmpty() || !settled.containsAll(watched()))) {
      tables.putIfAbsent(table, new Known(table, columns, false, Map.of(), null, null));
    }
  }

  private boolean isUnseen(Known table) {
    return table.columns().isEmpty() && tables.containsKey(table.id());
  }

  /**
   * Puts in doubt those of the columns that are computed from a withheld one, and changes nothing
   * else.
   */
  void derive(TableId id, List<Edited> columns) {
    Known table = known(id);
    int counted = narrowings;
    change(
        table,
        id,
        columns.stream().map(c -> new Edited(c.name(), c.name(), c.computedFrom())).toList(),
        false);
    narrowings = counted;
    Map<String, Doubt> doubtful = new TreeMap<>(known(id).doubtful());
    doubtful.putAll(table.doubtful());
    if (table.columns().isEmpty() && doubtful.isEmpty()) {
      tables.remove(id);
    } else {
      tables.put(
          id,
          new Known(
              id, table.columns(), table.complete(), doubtful, table.ofRows(), table.ofValues()));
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
      // A table from outside is expected to be like the one whose name it takes, or whose shadow it
      // is.
      Known from =
          tables.containsKey(step.from())
              ? known(step.from())
              : replaced.getOrDefault(step.to(), presumed(step.from(), known(step.to()).columns()));
      narrowings += hidesWhatWasShown(replaced.get(step.to()), from) ? 1 : 0;
      replaced.put(step.from(), from);
      tables.remove(step.from());
      change(from, step.to(), kept(from), from.complete());
    }
  }

  /**
   * Whether a table that is swapped in may have a shown column of the old one under a listed name.
   */
  private boolean hidesWhatWasShown(@Nullable Known old, Known next) {
    return old != null
        && old.columns().stream()
            .anyMatch(name -> originOf(old, name) == null && !next.columns().contains(name))
        && next.columns().stream()
            .anyMatch(
                name -> isListed(new ColumnId(old.id(), name)) && !old.columns().contains(name));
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
    Map<String, Doubt> doubtful = new TreeMap<>(received.doubtful());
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
  void observeAll(
      Map<TableId, List<Edited>> now, Predicate<TableId> unread, Predicate<TableId> isNew) {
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

  /** Of a table under the wildcard, too little may be stored to rule that out. */
  private boolean resembles(Known table, Known old) {
    return (!old.complete() && shape.filterOf(old.id(), old.columns()) != null)
        || 2 * old.columns().stream().filter(table.columns()::contains).count()
            >= Math.max(1, old.columns().size());
  }

  private void mayBeRenamed(Known old, Known table) {
    List<Edited> columns = table.columns().stream().map(Edited::kept).toList();
    change(old, table.id(), matchedByName(old, columns, true), true);
    receiveRows(table, known(table.id()));
  }

  /**
   * For a connector that has lost what it remembered: any column with a withheld one's name may
   * have appeared later. Its table is set aside, so that no target loses a column that it rightly
   * has.
   */
  void distrust(TableId table, List<String> columns) {
    List<Edited> appeared = columns.stream().map(c -> new Edited(c, null, List.of())).toList();
    change(Known.nothingOf(table), table, appeared, true);
    known(table).doubtful().values().stream()
        .findFirst()
        .ifPresent(doubt -> tables.put(table, known(table).holdingValuesOf(doubt.origin())));
  }

  /**
   * Guesses where columns come from. A new one may be a withheld one renamed if that has vanished,
   * or if it stands in that one's place.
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
      boolean appeared = before.complete() || (isSettled(name) && !isUnseen(before));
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
    Map<String, Doubt> doubtful = doubtsOf(before, to, columns);
    doubtful.forEach((name, doubt) -> withheld.putIfAbsent(name, doubt.origin()));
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
        to,
        new Known(to, names, complete, doubtful, ofRows(before, to, columns), before.ofValues()));
  }

  private Map<String, Doubt> doubtsOf(Known before, TableId to, List<Edited> columns) {
    Map<String, Doubt> doubtful = new TreeMap<>();
    Known after = new Known(to, List.of(), false, doubtful, null, null);
    // A column may be computed from one that stands after it, and is then found in a later round.
    for (int found = -1; found < doubtful.size(); ) {
      found = doubtful.size();
      for (Edited column : columns) {
        ColumnId id = new ColumnId(to, column.name());
        boolean sameName = column.name().equals(column.was());
        Doubt standing =
            sameName && to.equals(before.id()) ? before.doubtful().get(id.name()) : null;
        ColumnId source =
            Stream.concat(
                    Stream.ofNullable(column.was()).map(was -> originOf(before, was)),
                    column.computedFrom().stream()
                        .flatMap(name -> Stream.of(originOf(after, name), originOf(before, name))))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
        ColumnId namesake = sameName ? null : withheld.get(id.name());
        if (isListed(id) || doubtful.containsKey(id.name())) {
          continue;
        } else if (standing != null) {
          doubtful.put(id.name(), standing);
        } else if (source != null) {
          // Where the column was there before the lists, they have been written with it in mind.
          doubtful.put(
              id.name(),
              new Doubt(
                  source,
                  isFirstSight(before, column) ? List.of() : shape.columns().including(id)));
        } else if (namesake != null) {
          doubtful.put(id.name(), new Doubt(namesake, List.of()));
        }
      }
    }
    return doubtful;
  }

  private static boolean isFirstSight(Known before, Edited column) {
    return column.name().equals(column.was()) && !before.columns().contains(column.name());
  }

  private @Nullable OfRows ofRows(Known before, TableId to, List<Edited> columns) {
    List<String> names = columns.stream().map(Edited::name).toList();
    Condition filter = shape.filterOf(to, names);
    Condition lost =
        filter == null
            ? shape.filterOf(before.id(), before.columns())
            : lostPart(before, to, names);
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

  /** The part of its filter that a table has lost, although it still has the other. */
  private @Nullable Condition lostPart(Known before, TableId to, List<String> names) {
    Shape.Rows own = shape.entryOf(before.id());
    if (own != null && shape.entryOf(to) == null) {
      return own.condition();
    }
    return shape.wildcardOf(to, names) == null && to.equals(before.id())
        ? shape.wildcardOf(to, before.columns())
        : null;
  }

  /** The listed column whose values this one may hold; null if it is shown. */
  private @Nullable ColumnId originOf(Known table, String name) {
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
  private Known presumed(TableId table) {
    return presumed(table, List.of());
  }

  private Known presumed(TableId table, List<String> likely) {
    Known found = tables.containsKey(table) ? known(table) : original(table);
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

package dev.lockstep.common.shape;

import dev.lockstep.common.shape.ColumnEdits.Edited;
import dev.lockstep.common.shape.Doubts.Doubt;
import dev.lockstep.common.shape.Doubts.Known;
import dev.lockstep.common.shape.Doubts.OfRows;
import dev.lockstep.common.table.ColumnId;
import dev.lockstep.common.table.TableId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Works out which columns and rows one change of a table puts in doubt, and changes nothing. */
record DoubtRules(Shape shape, KnownTables known) {

  /**
   * Whether a table that takes the place of another may have a shown column of that one under a
   * listed name.
   */
  boolean hidesWhatWasShown(@Nullable Known old, Known next) {
    return old != null
        && old.columns().stream()
            .anyMatch(name -> known.originOf(old, name) == null && !next.columns().contains(name))
        && next.columns().stream()
            .anyMatch(
                name ->
                    known.isListed(new ColumnId(next.id(), name)) && !old.columns().contains(name));
  }

  /**
   * Whether a new table may be a vanished one: it has half of its columns, or the vanished one was
   * under the wildcard and too few of its columns are stored to tell.
   */
  boolean resembles(Known table, Known old) {
    return (!old.complete() && shape.filterOf(old.id(), old.columns()) != null)
        || 2 * old.columns().stream().filter(table.columns()::contains).count()
            >= Math.max(1, old.columns().size());
  }

  /**
   * Guesses where columns come from. A new one may be a withheld one renamed if that has vanished,
   * or if it stands in that one's place.
   */
  List<Edited> matchedByName(Known before, List<Edited> now, boolean expressionsKnown) {
    List<String> names = now.stream().map(Edited::name).toList();
    List<String> hidden =
        before.columns().stream().filter(name -> known.originOf(before, name) != null).toList();
    List<Edited> matched = new ArrayList<>();
    for (Edited column : now) {
      String name = column.name();
      if (before.columns().contains(name)) {
        matched.add(new Edited(name, name, column.computedFrom()));
        continue;
      }
      // Until a name is settled, a column that has it may have been there all along.
      boolean appeared = before.complete() || (known.isSettled(name) && !known.isUnseen(before));
      List<String> sources = new ArrayList<>(column.computedFrom());
      for (String old : hidden) {
        if (before.complete()
            && (!names.contains(old)
                || !expressionsKnown
                || previous(before.columns(), old).equals(previous(names, name)))) {
          sources.add(old);
        }
      }
      matched.add(new Edited(name, appeared ? null : name, sources));
    }
    return matched;
  }

  private static String previous(List<String> names, String name) {
    int place = names.indexOf(name);
    return place == 0 ? "" : names.get(place - 1);
  }

  Map<String, Doubt> doubtsOf(Known before, TableId to, List<Edited> columns) {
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
                    Stream.ofNullable(column.was()).map(was -> known.originOf(before, was)),
                    column.computedFrom().stream()
                        .flatMap(
                            name ->
                                Stream.of(
                                    known.originOf(after, name), known.originOf(before, name))))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
        ColumnId namesake = sameName ? null : known.namesake(id.name());
        if (known.isListed(id) || doubtful.containsKey(id.name())) {
          continue;
        }
        if (standing != null) {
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

  @Nullable OfRows ofRows(Known before, TableId to, List<Edited> columns) {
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
            .filter(shape.filteringNames()::contains);
    return Stream.concat(Stream.ofNullable(lost).flatMap(c -> c.columns().stream()), appeared)
        .findFirst()
        .map(column -> new OfRows(Doubts.fold(column), filter == null ? "" : filter.canonical()))
        .orElse(before.ofRows());
  }

  /**
   * A table can have both a filter of its own and the wildcard. Returns the one that it has lost.
   */
  private @Nullable Condition lostPart(Known before, TableId to, List<String> names) {
    Shape.Rows own = shape.entryOf(before.id());
    if (own != null && shape.entryOf(to) == null) {
      return own.condition();
    }
    return shape.wildcardOf(to, names) == null && to.equals(before.id())
        ? shape.wildcardOf(to, before.columns())
        : null;
  }

  /** Whether the change brings a table under another filter, or a shown column under a list. */
  boolean narrows(Known before, TableId to, List<Edited> columns) {
    Condition filter = shape.filterOf(to, columns.stream().map(Edited::name).toList());
    return !before.columns().isEmpty()
        && ((filter != null && !filter.equals(shape.filterOf(before.id(), before.columns())))
            || columns.stream()
                .anyMatch(
                    column ->
                        column.was() != null
                            && before.columns().contains(column.was())
                            && mayHaveBeenShown(before, column.was(), to)
                            && known.isListed(new ColumnId(to, column.name()))));
  }

  /** A column that is in doubt on account of another table may have its values from a shown one. */
  private boolean mayHaveBeenShown(Known table, String column, TableId to) {
    ColumnId origin = known.originOf(table, column);
    return origin == null || !List.of(table.id(), to).contains(origin.table());
  }
}

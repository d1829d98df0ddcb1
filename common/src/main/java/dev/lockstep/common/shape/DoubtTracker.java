package dev.lockstep.common.shape;

import dev.lockstep.common.ddl.LoggedStatement;
import dev.lockstep.common.ddl.ParsedDdl;
import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.shape.ColumnEdits.Edited;
import dev.lockstep.common.shape.Doubts.Doubt;
import dev.lockstep.common.shape.Doubts.Known;
import dev.lockstep.common.table.TableId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Follows tables through changes of the schema. Every change, whether a statement showed it or it
 * was found afterwards, goes through {@link #change}.
 */
final class DoubtTracker {
  private final Shape shape;
  private final KnownTables known;
  private final DoubtRules rules;

  /** How often something that was shown has come under a list or a filter. */
  private int narrowings;

  DoubtTracker(Shape shape, KnownTables known, int narrowings) {
    this.shape = shape;
    this.known = known;
    this.rules = new DoubtRules(shape, known);
    this.narrowings = narrowings;
  }

  DoubtTracker copy() {
    return new DoubtTracker(shape, new KnownTables(known), narrowings);
  }

  KnownTables known() {
    return known;
  }

  int narrowings() {
    return narrowings;
  }

  void follow(LoggedStatement statement, TableDdl ddl) {
    TableId first = ddl.tables().get(0);
    switch (ddl.kind()) {
      case CREATE -> create(statement, ddl, first);
      case DROP -> known.forget(ddl.tables()::contains);
      case ALTER -> {
        Known before = known.presumed(first);
        change(
            before,
            first,
            ColumnEdits.of(ParsedDdl.of(statement), before.columns()),
            before.complete());
      }
      case RENAME, TRUNCATE -> {}
    }
    if (ddl.exchangedWith() != null) {
      Known one = known.presumed(first);
      Known other = known.presumed(ddl.exchangedWith());
      receiveRows(one, other);
      receiveRows(other, one);
    }
    Map<TableId, Known> replaced = new HashMap<>();
    for (TableDdl.Rename step : ddl.renames()) {
      // A table from outside is expected to be like the one whose name it takes, or whose shadow it
      // is.
      Known from =
          known.has(step.from())
              ? known.get(step.from())
              : replaced.getOrDefault(
                  step.to(), known.presumed(step.from(), known.get(step.to()).columns()));
      replaced.put(step.from(), from);
      known.forget(step.from()::equals);
      change(from, step.to(), kept(from), from.complete());
      narrowings += rules.hidesWhatWasShown(replaced.get(step.to()), known.get(step.to())) ? 1 : 0;
    }
  }

  private void create(LoggedStatement statement, TableDdl ddl, TableId table) {
    Known model = ddl.like() == null ? null : known.presumed(ddl.like());
    List<Edited> columns =
        model == null ? ColumnEdits.of(ParsedDdl.of(statement), List.of()) : kept(model);
    Known original = known.original(table);
    if (ddl.ifNotExists() && known.has(table)) {
      return;
    } else if (original != null && (model == null || !model.id().equals(original.id()))) {
      change(original, table, rules.matchedByName(original, columns, true), model == null);
    } else if (original != null) {
      change(original, table, columns, original.complete());
    } else {
      // Every column of the new table appears now, also one that its model shows.
      columns = columns.stream().map(c -> new Edited(c.name(), null, c.computedFrom())).toList();
      change(Known.nothingOf(table), table, columns, model == null || model.complete());
      if (model != null) {
        receiveRows(known.get(table), model);
      }
    }
  }

  /** Adds the doubts of a table with the same columns, whose rows this one gets or may get. */
  private void receiveRows(Known table, Known from) {
    change(from, table.id(), kept(from), from.complete());
    Known received = known.get(table.id());
    Map<String, Doubt> doubtful = new TreeMap<>(received.doubtful());
    doubtful.putAll(table.doubtful());
    known.put(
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
    Known before = known.has(table) ? known.get(table) : known.original(table);
    before = before == null ? Known.nothingOf(table) : before;
    change(before, table, rules.matchedByName(before, columns, expressionsKnown), true);
    narrowings += rules.hidesWhatWasShown(before, known.get(table)) ? 1 : 0;
  }

  /**
   * Takes all tables as they are now. A new one that resembles one that has vanished may be that
   * table, renamed along with its columns.
   */
  void observeAll(
      Map<TableId, List<Edited>> now, Predicate<TableId> unread, Predicate<TableId> isNew) {
    List<Known> vanished =
        known.all().stream()
            .filter(table -> !now.containsKey(table.id()) && !unread.test(table.id()))
            .toList();
    now.forEach(
        (table, columns) -> {
          boolean appeared = !known.has(table) && (known.hasAll() || isNew.test(table));
          observe(table, columns, true);
          if (appeared) {
            vanished.stream()
                .filter(old -> rules.resembles(known.get(table), old))
                .forEach(old -> mayBeRenamed(old, known.get(table)));
          }
        });
    known.forget(vanished.stream().map(Known::id).collect(Collectors.toSet())::contains);
    known.settle();
  }

  private void mayBeRenamed(Known old, Known table) {
    List<Edited> columns = table.columns().stream().map(Edited::kept).toList();
    change(old, table.id(), rules.matchedByName(old, columns, true), true);
    narrowings += rules.hidesWhatWasShown(old, table) ? 1 : 0;
    receiveRows(table, known.get(table.id()));
  }

  /**
   * For a connector that has lost what it remembered: any column with a withheld one's name may
   * have appeared later. Its table is set aside, so that no target loses a column that it rightly
   * has.
   */
  void distrust(TableId table, List<String> columns) {
    List<Edited> appeared = columns.stream().map(c -> new Edited(c, null, List.of())).toList();
    change(Known.nothingOf(table), table, appeared, true);
    known.get(table).doubtful().values().stream()
        .findFirst()
        .ifPresent(doubt -> known.put(known.get(table).holdingValuesOf(doubt.origin())));
  }

  private static List<Edited> kept(Known table) {
    return table.columns().stream().map(Edited::kept).toList();
  }

  /** Puts in doubt the columns that are computed from a withheld one, and changes nothing else. */
  void derive(TableId id, List<Edited> columns) {
    Known table = known.get(id);
    known.learn(id, columns.stream().map(Edited::name).toList());
    Map<String, Doubt> doubtful =
        rules.doubtsOf(
            table,
            id,
            columns.stream().map(c -> new Edited(c.name(), c.name(), c.computedFrom())).toList());
    doubtful.putAll(table.doubtful());
    if (!doubtful.isEmpty()) {
      known.put(
          new Known(
              id, table.columns(), table.complete(), doubtful, table.ofRows(), table.ofValues()));
    }
  }

  /** Records a table under the name {@code to}, with the doubts that its columns bring. */
  private void change(Known before, TableId to, List<Edited> columns, boolean complete) {
    List<String> names = columns.stream().map(Edited::name).toList();
    known.learn(to, names);
    narrowings += rules.narrows(before, to, columns) ? 1 : 0;

    Known after =
        new Known(
            to,
            names,
            complete,
            rules.doubtsOf(before, to, columns),
            rules.ofRows(before, to, columns),
            before.ofValues());
    if (!after.equals(Known.nothingOf(to)) || (to.equals(before.id()) && known.isUnseen(before))) {
      known.put(after);
    } else {
      // Stored without columns, it would pass for a table that was there all along.
      known.forget(to::equals);
    }
  }
}

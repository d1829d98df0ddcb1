package dev.lockstep.admin.displaced;

import dev.lockstep.admin.Failure;
import dev.lockstep.common.table.Column;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.ColumnDefinition;
import dev.lockstep.common.value.ColumnType;
import dev.lockstep.common.value.ColumnTypes;
import dev.lockstep.common.value.EnumType;
import dev.lockstep.common.value.SetType;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Matches the columns of saved rows with those that the source's table has now. */
final class ColumnMatch {
  /** The type as which an ENUM or a SET is read if its numbers may have changed their meaning. */
  private static final ColumnType LABEL = ColumnTypes.parse("longtext collate utf8mb4_bin");

  /**
   * A saved column that the table still has.
   *
   * @param saved its name in the saved rows
   * @param name its name now
   * @param type the type of the saved values
   * @param now the column's type; where that is another, MySQL converts the values
   */
  record Match(String saved, String name, ColumnType type, ColumnType now, boolean generated) {
    boolean retyped() {
      return !type.equals(now);
    }
  }

  private final TableId table;
  private final List<Match> matches = new ArrayList<>();
  private final List<String> gone = new ArrayList<>();

  /**
   * @param current the source's columns
   * @param renamed the new name of each saved column that has one; empty if it was dropped
   */
  ColumnMatch(
      SavedTable table,
      List<ColumnDefinition> current,
      List<String> ownColumns,
      Map<String, String> renamed) {
    this.table = table.source();
    Layout layout = table.layout();
    List<String> unexplained = new ArrayList<>();
    List<ColumnDefinition> unmatched = new ArrayList<>(current);
    for (String saved : layout == null ? table.names() : layout.names()) {
      if (!table.names().contains(saved)) {
        continue;
      }
      ColumnDefinition column =
          named(unmatched, saved).or(() -> named(unmatched, renamed.get(saved))).orElse(null);
      if (column != null) {
        unmatched.remove(column);
        matches.add(match(saved, layout, column));
      } else {
        gone.add(saved);
        if (!ownColumns.contains(saved) && !"".equals(renamed.get(saved))) {
          unexplained.add(saved);
        }
      }
    }
    unmatched.removeIf(ColumnDefinition::generated);
    if (!unexplained.isEmpty() && !unmatched.isEmpty()) {
      throw Failure.invalid(
          "The saved rows of %s have the column '%s', and the table has %s instead. Add --column"
              + " '%2$s=NEW' if it was renamed, or --column '%2$s=' if it was dropped.",
          table.source(),
          unexplained.get(0),
          unmatched.stream().map(ColumnDefinition::name).toList());
    }
  }

  private static Optional<ColumnDefinition> named(
      List<ColumnDefinition> columns, @Nullable String name) {
    return columns.stream()
        .filter(column -> column.name().equalsIgnoreCase(name))
        .max(Comparator.comparing(column -> column.name().equals(name)));
  }

  /** Without a layout, the values are taken to have the column's type. */
  private static Match match(String saved, @Nullable Layout layout, ColumnDefinition column) {
    ColumnType now = ColumnTypes.of(column);
    ColumnType then = layout == null ? now : layout.type(layout.names().indexOf(saved));
    boolean same = then.describe().equals(now.describe());
    boolean byLabel =
        (then instanceof EnumType || then instanceof SetType) && (!same || layout == null);
    ColumnType type = byLabel ? LABEL : same ? now : then;
    return new Match(saved, column.name(), type, now, column.generated());
  }

  List<Match> matches() {
    return matches;
  }

  /** The saved columns that the source's table lacks. */
  List<String> gone() {
    return gone;
  }

  /** The places of these columns among the matches; none unless all of them are there. */
  List<Integer> placesOf(List<String> names) {
    List<Integer> places = layout(Match::name).positionsOf(names);
    return places.size() == names.size() ? places : List.of();
  }

  /** The matched columns with their saved types, under one of their names. */
  Layout layout(Function<Match, String> name) {
    return new Layout(
        table,
        matches.stream().map(match -> new Column(name.apply(match), match.type)).toList(),
        List.of());
  }
}

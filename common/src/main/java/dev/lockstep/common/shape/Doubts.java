package dev.lockstep.common.shape;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.lockstep.common.table.ColumnId;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableId;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link Selection} remembers, as a connector stores it. The components' names are part of
 * the format. Columns' names are in lower case, since MySQL ignores their letter case.
 *
 * @param matched the patterns and filters that have matched something, and so are no typing errors
 * @param withheld each name that a withheld column has or had, with the listed column behind it
 * @param settled the names for which {@code tables} has every table with a column of that name
 * @param tables those that are in doubt, or have a column with a withheld or filtering name
 */
public record Doubts(
    List<String> matched,
    Map<String, ColumnId> withheld,
    List<String> settled,
    List<Known> tables) {
  static final Doubts NONE = new Doubts(List.of(), Map.of(), List.of(), List.of());

  /**
   * A table as it was last seen.
   *
   * @param complete false if the table may have more {@code columns}
   * @param columns empty for a table that is known to exist, but whose columns were never seen
   * @param doubtful the columns in doubt
   * @param ofRows set if the table may hold rows that a filter is meant to keep out
   * @param ofValues set if the table is to be set aside while a column of it is in doubt
   */
  public record Known(
      TableId id,
      List<String> columns,
      boolean complete,
      Map<String, Doubt> doubtful,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable OfRows ofRows,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable ColumnId ofValues) {

    static Known nothingOf(TableId id) {
      return new Known(id, List.of(), false, Map.of(), null, null);
    }

    public Known renamed(RenameRules names, UnaryOperator<String> patterns) {
      Map<String, Doubt> doubts = new TreeMap<>(doubtful);
      doubts.replaceAll(
          (name, doubt) ->
              new Doubt(
                  Doubts.renamed(doubt.origin(), names),
                  doubt.despite().stream().map(patterns).toList()));
      ColumnId values = ofValues == null ? null : Doubts.renamed(ofValues, names);
      return new Known(names.apply(id), columns, complete, doubts, ofRows, values);
    }

    Known holdingValuesOf(ColumnId withheld) {
      return new Known(id, columns, complete, doubtful, ofRows, withheld);
    }
  }

  /**
   * A column may hold the values of the listed column {@code origin}.
   *
   * @param despite the include patterns that matched the column before it came into doubt, and so
   *     were not meant to decide that
   */
  public record Doubt(ColumnId origin, List<String> despite) {}

  /**
   * The table may hold rows that a filter on this {@code column} is meant to keep out.
   *
   * @param filter what the table's filter was then, so that a change of it counts as a decision
   */
  public record OfRows(String column, String filter) {}

  /**
   * These doubts once databases have other names.
   *
   * @param patterns gives a pattern of a column list by the new names
   */
  public Doubts renamed(RenameRules names, UnaryOperator<String> patterns) {
    Map<String, ColumnId> origins = new TreeMap<>(withheld);
    origins.replaceAll((name, origin) -> renamed(origin, names));
    return new Doubts(
        matched.stream().map(rule -> Rules.renamed(rule, names, patterns)).toList(),
        origins,
        settled,
        tables.stream().map(table -> table.renamed(names, patterns)).toList());
  }

  /** These doubts for a stream in which each pattern and filter has yet to match something. */
  public Doubts unaccepted() {
    return new Doubts(List.of(), withheld, settled, tables);
  }

  private static ColumnId renamed(ColumnId column, RenameRules names) {
    return new ColumnId(names.apply(column.table()), column.name());
  }

  static String fold(String column) {
    return column.toLowerCase(Locale.ROOT);
  }
}

package dev.lockstep.common.shape;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.lockstep.common.table.ColumnFilter;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.ShadowTables;
import dev.lockstep.common.table.TableId;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/**
 * The columns that a connector leaves out and the rows that it keeps, by the source's names. It
 * travels in requests, so its components' names are part of the format.
 */
public record Shape(ColumnFilter columns, List<Rows> rows) {
  public static final Shape WHOLE = new Shape(ColumnFilter.NONE, List.of());

  /** As a table's name in {@code row.filter}: each table that has the predicate's columns. */
  static final String ANY_TABLE = "*";

  /**
   * One entry of {@code row.filter}.
   *
   * @param condition null for {@code TRUE}, which takes the table whole
   */
  public record Rows(
      TableId table, @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Condition condition) {

    /** Whether the entry is for this table, or for the one whose shadow it is. */
    boolean names(TableId other) {
      return ShadowTables.withOriginals(other).contains(table);
    }

    /** Whether it is a wildcard that takes in a table with these columns. */
    boolean covers(TableId other, List<String> columnNames) {
      return table.equals(new TableId(other.database(), ANY_TABLE))
          && condition != null
          && condition.columns().stream()
              .allMatch(name -> columnNames.stream().anyMatch(name::equalsIgnoreCase));
    }

    String canonical() {
      return table + (condition == null ? "" : condition.canonical());
    }
  }

  /** Throws {@link ConfigException} for a malformed filter. */
  public static Shape parse(ColumnFilter columns, String rowFilter) {
    return new Shape(columns, RowFilterParser.parse(rowFilter));
  }

  public TableShape of(TableId table, List<String> columnNames) {
    return new TableShape(columns.among(table, columnNames), filterOf(table, columnNames));
  }

  /** A row must pass both the table's own entry and the wildcard, unless that entry is TRUE. */
  public @Nullable Condition filterOf(TableId table, List<String> columnNames) {
    Rows own = entryOf(table);
    if (own != null && own.condition() == null) {
      return null;
    }
    List<Condition> parts =
        Stream.of(own == null ? null : own.condition(), wildcardOf(table, columnNames))
            .filter(Objects::nonNull)
            .toList();
    return parts.size() > 1
        ? new Condition(Condition.Operator.AND, "", List.of(), parts)
        : parts.stream().findFirst().orElse(null);
  }

  @Nullable Rows entryOf(TableId table) {
    return rows.isEmpty()
        ? null
        : ShadowTables.withOriginals(table).stream()
            .flatMap(name -> rows.stream().filter(entry -> entry.table().equals(name)))
            .findFirst()
            .orElse(null);
  }

  @Nullable Condition wildcardOf(TableId table, List<String> columnNames) {
    return rows.stream()
        .filter(entry -> entry.covers(table, columnNames))
        .findFirst()
        .map(Rows::condition)
        .orElse(null);
  }

  /** The names of the columns that any filter reads, in lower case. */
  List<String> filteringNames() {
    return rows.stream()
        .flatMap(entry -> Stream.ofNullable(entry.condition()))
        .flatMap(condition -> condition.columns().stream())
        .map(Doubts::fold)
        .distinct()
        .toList();
  }

  /** Changes when the shape does; null for whole tables. */
  public @Nullable String signature() {
    return equals(WHOLE)
        ? null
        : TableShape.hash(
            quoted(columns.exclude())
                + " "
                + rows.stream().map(Rows::canonical).toList()
                + (columns.include().isEmpty() ? "" : " " + quoted(columns.include())));
  }

  private static List<String> quoted(List<String> patterns) {
    return patterns.stream().map(Names::quote).toList();
  }
}

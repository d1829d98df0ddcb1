package dev.lockstep.common.shape;

import dev.lockstep.common.table.ColumnFilter;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Finds the typing errors among a shape's patterns and filters. */
final class Rules {
  private static final String EXCLUDE = "column.exclude.list";
  private static final String INCLUDE = "column.include.list";
  private static final String FILTER = "row.filter";

  private Rules() {}

  /** A text for each pattern and filter, by which it is known to have been accepted. */
  static List<String> of(Shape shape) {
    return Stream.of(
            shape.columns().exclude().stream().map(pattern -> id(EXCLUDE, pattern)),
            shape.columns().include().stream().map(pattern -> id(INCLUDE, pattern)),
            shape.rows().stream().map(Rules::id))
        .flatMap(some -> some)
        .distinct()
        .toList();
  }

  private static String id(String key, String text) {
    return key + " " + text;
  }

  private static String id(Shape.Rows entry) {
    return id(FILTER, entry.canonical());
  }

  /** One of the texts of {@link #of}, once databases have other names. */
  static String renamed(String id, RenameRules names, UnaryOperator<String> patterns) {
    String[] parts = id.split(" ", 2);
    if (!parts[0].equals(FILTER)) {
      return id(parts[0], patterns.apply(parts[1]));
    }
    for (String database : names.databases().keySet()) {
      String old = Names.quote(database) + ".";
      if (parts[1].startsWith(old)) {
        return id(
            FILTER, Names.quote(names.apply(database)) + "." + parts[1].substring(old.length()));
      }
    }
    return id;
  }

  /** The patterns and filters that are new. A new include pattern comes with all others. */
  static Shape unaccepted(Shape shape, List<String> accepted) {
    ColumnFilter lists = shape.columns();
    return new Shape(
        new ColumnFilter(
            lists.exclude().stream().filter(p -> !accepted.contains(id(EXCLUDE, p))).toList(),
            lists.include().stream().allMatch(p -> accepted.contains(id(INCLUDE, p)))
                ? List.of()
                : lists.include()),
        shape.rows().stream().filter(entry -> !accepted.contains(id(entry))).toList());
  }

  static List<String> mistakes(
      Shape shape, List<String> accepted, Map<TableId, List<String>> tables) {
    List<String> mistakes = new ArrayList<>();
    ColumnFilter lists = shape.columns();
    for (String key : List.of(EXCLUDE, INCLUDE)) {
      for (String pattern : key.equals(EXCLUDE) ? lists.exclude() : lists.include()) {
        if (!accepted.contains(id(key, pattern)) && !ColumnFilter.matchesAny(pattern, tables)) {
          mistakes.add(
              "The pattern '%s' of %s matches no column. It must match the whole of db.table.column by the source's names, such as shop\\.users\\.password. Correct it or remove it."
                  .formatted(pattern, key));
        }
      }
    }
    tables.forEach(
        (table, columns) -> {
          if (lists.includesAny(table, columns) && !lists.restricts(table)) {
            mistakes.add(
                "It is not clear whether %s names %s, since no pattern spells one of its columns. Add a pattern for a column of its key, such as shop\\.users\\.id."
                    .formatted(INCLUDE, table));
          }
        });
    for (Shape.Rows entry : shape.rows()) {
      if (!accepted.contains(id(entry))
          && tables.entrySet().stream()
              .noneMatch(t -> entry.names(t.getKey()) || entry.covers(t.getKey(), t.getValue()))) {
        mistakes.add(
            entry.table().name().equals(Shape.ANY_TABLE)
                ? "row.filter has an entry for %s, but none of the sink's tables there has all of its columns. Use the source's names."
                    .formatted(entry.table().dotted())
                : "row.filter names %s, which is not among the sink's tables. Use the source's names, in their letter case."
                    .formatted(entry.table()));
      }
    }
    return mistakes;
  }
}

package dev.lockstep.testbed.joined;

import dev.lockstep.testbed.joined.Platform.Database;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The one exception to {@link Promise#TOPICS_ADD_UP}. The publisher gives no event for a row that a
 * TRUNCATE or a swap of tables takes away, or that a cascade deletes or gives another parent. So
 * the topics may be wrong about exactly those rows.
 */
final class Unpublished {
  private record Link(RowId row, String parent) {}

  private final Database source;
  private final Set<RowId> excused = new HashSet<>();

  Unpublished(Database source) {
    this.source = source;
  }

  /** Runs such statements, and notes the rows of these tables that they remove or relink. */
  void excuse(List<Table> tables, Runnable statements) {
    Set<Link> before = links(tables);
    statements.run();
    before.removeAll(links(tables));
    before.forEach(link -> excused.add(link.row()));
  }

  boolean covers(RowId row) {
    return excused.contains(row);
  }

  private Set<Link> links(List<Table> tables) {
    return tables.stream()
        .flatMap(table -> source.rows(table.name).stream())
        .map(row -> new Link(RowId.of(row), row.get("parent")))
        .collect(Collectors.toCollection(HashSet::new));
  }
}

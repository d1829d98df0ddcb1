package dev.lockstep.source;

import dev.lockstep.common.TableRefusal;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.mysql.Problem;
import dev.lockstep.common.shape.Projection;
import dev.lockstep.common.table.ColumnFilter;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** Checks {@code column.exclude.list} against the source's tables. */
final class ColumnChecks {
  private final Catalog catalog;
  private final ColumnFilter excluded;
  private final Map<TableId, List<String>> columns = new TreeMap<>();

  ColumnChecks(Connection connection, TableFilter scope) throws SQLException {
    this.catalog = new Catalog(connection);
    this.excluded = scope.excludedColumns();
    for (TableId table :
        excluded.isEmpty() ? List.<TableId>of() : catalog.tables(scope.databases())) {
      if (scope.matches(table)) {
        columns.put(table, catalog.columnNames(table));
      }
    }
  }

  /** What would let excluded values into the stream, and so stops any start. */
  List<Problem> leaks() throws SQLException {
    return problems(
        affected().stream()
            .map(table -> Projection.derived(table, excluded))
            .filter(Objects::nonNull)
            .toList());
  }

  /** What is taken for a typing error on a fresh start. Later it only sets its table aside. */
  List<Problem> mistakes() throws SQLException {
    List<String> messages = new ArrayList<>(excluded.unmatched(columns));
    for (TableDefinition table : affected()) {
      try {
        Projection.of(table, excluded, null);
      } catch (TableRefusal e) {
        messages.add(e.reason());
      }
    }
    return problems(messages);
  }

  private List<TableDefinition> affected() throws SQLException {
    Set<TableId> names = new TreeSet<>();
    for (Map.Entry<TableId, List<String>> table : columns.entrySet()) {
      if (!excluded.among(table.getKey(), table.getValue()).isEmpty()) {
        names.add(table.getKey());
        catalog.children(table.getKey()).stream().filter(columns::containsKey).forEach(names::add);
      }
    }
    List<TableDefinition> definitions = new ArrayList<>();
    for (TableId table : names) {
      Optional.ofNullable(catalog.printedDefinition(table)).ifPresent(definitions::add);
    }
    return definitions;
  }

  private static List<Problem> problems(List<String> messages) {
    return messages.stream().map(message -> new Problem(Settings.COLUMN_EXCLUDE, message)).toList();
  }
}

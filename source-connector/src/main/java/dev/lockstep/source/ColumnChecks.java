package dev.lockstep.source;

import dev.lockstep.common.TableRefusal;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.config.Preflight;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.mysql.Problem;
import dev.lockstep.common.shape.Projection;
import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.shape.Shape;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.wire.StoredDoubts;
import dev.lockstep.source.server.ReplicableTables;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Checks the column lists against the source's tables. */
final class ColumnChecks {
  private final Catalog catalog;
  private final TableFilter scope;
  private final Map<TableId, List<String>> columns = new TreeMap<>();

  ColumnChecks(Connection connection, TableFilter scope) throws SQLException {
    this.catalog = new Catalog(connection);
    this.scope = scope;
    if (!scope.excludedColumns().isEmpty()) {
      for (TableId table : ReplicableTables.captured(catalog, scope)) {
        columns.put(table, catalog.columnNames(table));
      }
    }
  }

  /** The selection of a source that has stored these doubts, if any. */
  static Selection selection(TableFilter scope, @Nullable String doubts) {
    return Selection.of(
        scope::matches, new Shape(scope.excludedColumns(), List.of()), StoredDoubts.read(doubts));
  }

  /**
   * The selection with which a task goes on with a stream. Refuses a new pattern that is a typing
   * error.
   *
   * @param doubts null if the version that wrote the offset stored none. That version has checked
   *     the patterns already.
   */
  static Selection resuming(Connection connection, TableFilter scope, @Nullable String doubts)
      throws SQLException {
    Selection stored = selection(scope, doubts);
    if (stored.isAccepted()) {
      return stored;
    }
    ColumnChecks checks = new ColumnChecks(connection, scope);
    Preflight.require(doubts == null ? List.of() : checks.mistakes(stored));
    return stored.learning(checks.columns).accepted();
  }

  /**
   * As {@link #resuming}, for a task that begins a new stream.
   *
   * @param doubts those of the stream before it; null if there is none, or they are lost
   * @param first whether the topic has had no stream before
   */
  static Selection beginning(
      Connection connection, TableFilter scope, @Nullable String doubts, boolean first)
      throws SQLException {
    Selection stored = selection(scope, doubts);
    if (stored.isWhole()) {
      return stored;
    }
    ColumnChecks checks = new ColumnChecks(connection, scope);
    Preflight.require(checks.mistakes(stored));
    if (doubts == null) {
      return (first ? stored.learning(checks.columns) : stored.distrusting(checks.columns))
          .accepted();
    }
    List<TableDefinition> definitions = new ArrayList<>();
    for (TableId table : checks.columns.keySet()) {
      Optional.ofNullable(checks.catalog.printedDefinition(table)).ifPresent(definitions::add);
    }
    return stored.accepted().seeingAll(definitions, table -> !scope.matches(table), table -> false);
  }

  /**
   * The faults of new patterns, which are refused as typing errors. The same fault in a pattern
   * that was accepted earlier only sets its table aside.
   */
  List<Problem> mistakes(Selection selection) throws SQLException {
    List<String> messages = new ArrayList<>(selection.mistakes(columns));
    for (TableId name : affected(selection)) {
      TableDefinition table = catalog.printedDefinition(name);
      try {
        if (table != null) {
          Projection.of(table, selection.columns(), null);
        }
      } catch (TableRefusal e) {
        messages.add(e.reason());
      }
    }
    return messages.stream().map(message -> new Problem(keyOf(message), message)).toList();
  }

  private String keyOf(String message) {
    return scope.excludedColumns().exclude().isEmpty()
            || (message.contains(Settings.COLUMN_INCLUDE)
                && !message.contains(Settings.COLUMN_EXCLUDE))
        ? Settings.COLUMN_INCLUDE
        : Settings.COLUMN_EXCLUDE;
  }

  private Set<TableId> affected(Selection selection) throws SQLException {
    Set<TableId> names = new TreeSet<>();
    for (Map.Entry<TableId, List<String>> table : columns.entrySet()) {
      if (selection.withholdsAnew(table.getKey(), table.getValue())) {
        names.add(table.getKey());
        catalog.children(table.getKey()).stream().filter(columns::containsKey).forEach(names::add);
      }
    }
    return names;
  }
}

package dev.lockstep.sink.mysql.write;

import dev.lockstep.common.rows.Sql;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.tables.TargetTable;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * One statement that writes the after images of some changes to a table. Its text depends only on
 * immutable values, so another thread can render it while the statement before it runs.
 */
final class Insert {
  private final TableStatements statements;
  private final InsertSql inserts;
  private final InsertMode mode;
  private final List<RowChange> changes;
  private final UnchangedValues unchanged;
  private @Nullable Sql text;

  Insert(TableStatements statements, InsertMode mode, List<RowChange> changes) {
    TargetTable table = changes.get(0).table();
    this.statements = statements;
    this.inserts = statements.inserts(table);
    this.unchanged = new UnchangedValues(statements.of(table), mode, changes);
    this.mode = mode;
    this.changes = changes;
  }

  TargetTable table() {
    return changes.get(0).table();
  }

  InsertMode mode() {
    return mode;
  }

  List<RowChange> changes() {
    return changes;
  }

  UnchangedValues unchanged() {
    return unchanged;
  }

  List<Row> rows() {
    List<Row> rows = new ArrayList<>(changes.size());
    for (RowChange change : changes) {
      rows.add(change.image());
    }
    return rows;
  }

  /** The same for the changes in this range. */
  Insert part(int from, int to) {
    return new Insert(statements, mode, changes.subList(from, to));
  }

  Insert as(InsertMode other) {
    return new Insert(statements, other, changes);
  }

  /**
   * Begins to render the text, unless that depends on what the target answers first. A failure is
   * left to the next call of {@link #text}, which meets it again.
   */
  void renderOn(Executor thread) {
    if (unchanged.isEmpty() && !table().dependence().any()) {
      var unused = CompletableFuture.runAsync(this::text, thread);
    }
  }

  /** Renders the text, unless another thread has done so or is about to finish. */
  synchronized Sql text() {
    if (text == null) {
      text = textFor(rows());
    }
    return text;
  }

  /** The text with other values in place of the after images. */
  Sql textFor(List<Row> rows) {
    Sql sql = new Sql();
    inserts.write(sql, mode, rows);
    return sql;
  }
}

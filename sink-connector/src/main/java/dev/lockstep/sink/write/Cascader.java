package dev.lockstep.sink.write;

import dev.lockstep.common.table.Cascades;
import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.state.Replica;
import dev.lockstep.sink.state.Replicas;
import java.sql.SQLException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Runs the foreign key actions that the source ran without logging them.
 *
 * <p>It does so with statements of its own, and foreign key checks stay off. So it needs no parent
 * row on the target, trips over no orphan, and never reaches a table that the sink does not own.
 */
final class Cascader {
  private static final int CHUNK = 5_000;

  /** MySQL stops at 15, so only stale rows lead further. */
  private static final int MAX_DEPTH = 32;

  private final RowWriter writer;
  private final Replicas replicas;

  Cascader(RowWriter writer, Replicas replicas) {
    this.writer = writer;
    this.replicas = replicas;
  }

  /** Acts on the children of a row that was deleted ({@code after} null) or updated. */
  void run(Replica parent, Row before, @Nullable Row after, int depth) throws SQLException {
    Layout layout = parent.sql().layout();
    for (Cascades.Edge edge : replicas.cascades().from(parent.target())) {
      ForeignKey.Action action = edge.actionFor(layout, before, after);
      List<Integer> referenced = Cascades.indexes(layout, edge.key().parentColumns());
      Row old = before.project(referenced);
      Replica child = replicas.at(edge.child());
      if (action == ForeignKey.Action.NONE
          || child == null
          || !child.following()
          || IntStream.range(0, old.size()).anyMatch(i -> old.get(i) == null)) {
        continue;
      }
      Row values =
          action == ForeignKey.Action.SET_NULL
              ? new Row(new Object[old.size()])
              : after == null ? null : after.project(referenced);
      List<Integer> columns = Cascades.indexes(child.sql().layout(), edge.key().columns());
      try {
        act(new CascadeStep(child, columns, old, values), depth);
      } catch (SQLException e) {
        if (!RowWriter.rejects(e) || child.progress().whole()) {
          throw e;
        }
        child.edit().copyAgain("A stale row stood in the way of a cascade.");
        replicas.copyDescendantsAgain(child);
      }
    }
  }

  private void act(CascadeStep step, int depth) throws SQLException {
    Replica child = step.child();
    List<Integer> passedOn = step.columnsPassedOn(replicas.cascades().from(child.target()));
    if (passedOn.isEmpty()) {
      writer.run(step::statement);
      return;
    }
    if (!child.progress().copied() || depth == MAX_DEPTH) {
      // The rows that it lacks would have passed the cascade on.
      replicas.copyDescendantsAgain(child);
    }
    List<Row> previous = List.of();
    while (depth < MAX_DEPTH) {
      List<Row> rows =
          child
              .sql()
              .select(writer.connection(), passedOn, out -> step.inOrder(out, passedOn), CHUNK);
      if (rows.isEmpty() || (step.mayMatchAgain() && rows.equals(previous))) {
        return;
      }
      writer.run(out -> step.statement(out, passedOn, CHUNK));
      for (Row row : new LinkedHashSet<>(rows)) {
        run(child, step.before(passedOn, row), step.after(passedOn, row), depth + 1);
      }
      if (rows.size() < CHUNK) {
        return;
      }
      previous = rows;
    }
  }
}

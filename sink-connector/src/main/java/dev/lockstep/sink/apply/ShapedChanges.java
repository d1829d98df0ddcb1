package dev.lockstep.sink.apply;

import dev.lockstep.common.value.Row;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.tables.RowMapper;
import dev.lockstep.sink.tables.TargetTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Turns a change in the stream into what a shaped table needs. */
final class ShapedChanges {
  private ShapedChanges() {}

  static List<RowChange> of(RowChange streamed) {
    TargetTable table = streamed.table();
    RowMapper mapper = table.mapper();
    Row before = streamed.before() == null ? null : mapper.project(streamed.before());
    Row after = streamed.after() == null ? null : mapper.project(streamed.after());
    boolean held = streamed.before() != null && mapper.keeps(streamed.before());
    boolean holds = streamed.after() != null && mapper.keeps(streamed.after());
    if ((held || before == null) && (holds || after == null)) {
      return List.of(new RowChange(table, before, after, streamed.cascades(), streamed.origin()));
    }
    List<RowChange> changes = new ArrayList<>();
    // Chunks leave a changed key to the stream, and the target may hold a stale row under it.
    if (!table.progress().presumedEqual() && !table.layout().key().isEmpty()) {
      Stream.of(held ? null : before, holds ? null : after)
          .filter(Objects::nonNull)
          .forEach(row -> changes.add(new RowChange(table, row, null, false, streamed.origin())));
    }
    if (held || holds) {
      changes.add(
          new RowChange(
              table, held ? before : null, holds ? after : null, false, streamed.origin()));
    }
    // A row that moves out is not deleted on the source, and a hidden one may have children here.
    if (streamed.cascades() && before != null) {
      changes.add(new RowChange(table, before, after, true, streamed.origin(), false));
    }
    return changes;
  }
}

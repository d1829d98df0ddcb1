package dev.lockstep.sink.write;

import dev.lockstep.common.table.Cascades;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.state.Replica;
import dev.lockstep.sink.state.Replicas;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Writes a series of changes as their net effect, keeping the order only where cascades need it.
 */
public final class ChangeWriter {
  private final RowWriter writer;
  private final Replicas replicas;

  public ChangeWriter(RowWriter writer, Replicas replicas) {
    this.writer = writer;
    this.replicas = replicas;
  }

  public void write(List<Edit> edits) throws SQLException, InterruptedException {
    Map<TableId, TableChanges> pending = new LinkedHashMap<>();
    Cascades cascades = replicas.cascades();
    for (Edit edit : edits) {
      Replica replica = edit.replica();
      pending.computeIfAbsent(replica.target(), table -> TableChanges.of(replica)).add(edit);
      Row before = edit.before();
      if (edit.cascades()
          && before != null
          && cascades.fires(replica.sql().layout(), before, edit.after())) {
        for (TableId descendant : cascades.descendants(replica.target())) {
          TableChanges earlier = pending.remove(descendant);
          if (earlier != null) {
            earlier.write(writer);
          }
        }
        new Cascader(writer, replicas).run(replica, before, edit.after());
      }
    }
    for (TableChanges changes : pending.values()) {
      changes.write(writer);
    }
  }
}

package dev.lockstep.sink.mysql.write;

import dev.lockstep.common.schema.Cascades;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Writes a series of changes as their net effect, keeping the order only where cascades need it.
 */
public final class ChangeWriter {
  private final RowWriter writer;
  private final TargetTables replicas;

  public ChangeWriter(RowWriter writer, TargetTables replicas) {
    this.writer = writer;
    this.replicas = replicas;
  }

  public void write(List<RowChange> changes) throws SQLException, InterruptedException {
    Map<TableId, TableChanges> pending = new LinkedHashMap<>();
    Cascades cascades = replicas.cascades();
    for (RowChange change : changes) {
      TargetTable replica = change.replica();
      pending.computeIfAbsent(replica.target(), table -> TableChanges.of(replica)).add(change);
      Row before = change.before();
      if (change.cascades()
          && before != null
          && cascades.fires(replica.sql().layout(), before, change.after())) {
        for (TableId descendant : cascades.descendants(replica.target())) {
          TableChanges earlier = pending.remove(descendant);
          if (earlier != null) {
            earlier.write(writer);
          }
        }
        new Cascader(writer, replicas).run(replica, before, change.after());
      }
    }
    for (TableChanges table : pending.values()) {
      table.write(writer);
    }
  }
}

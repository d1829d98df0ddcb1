package dev.lockstep.sink.state;

import dev.lockstep.common.position.Position;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.wire.Json;
import dev.lockstep.sink.tables.Progress;
import dev.lockstep.sink.tables.TargetTable;

/**
 * Lets the simulation, which has no MySQL, store and load a {@link TargetTable} as the sink does.
 */
public final class StoredReplica {
  private StoredReplica() {}

  public static TargetTable following(TableDefinition definition, Position since) {
    TableId id = definition.id();
    TargetTable replica =
        new TargetTable(
            id,
            new TargetTable.Saved(
                id, definition, null, false, true, false, 0, new Progress(), null));
    replica.follow(since);
    return replica;
  }

  /** Returns {@code stored} if the replica has not changed since that was written. */
  public static String save(TargetTable replica, String stored) {
    String saved = replica.unsaved ? Json.write(replica.saved()) : stored;
    replica.unsaved = false;
    return saved;
  }

  public static TargetTable load(String stored) {
    TargetTable.Saved saved = Json.read(stored, TargetTable.Saved.class);
    return new TargetTable(saved.source(), saved);
  }
}

package dev.lockstep.sink.state;

import dev.lockstep.common.position.Position;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.wire.Json;
import dev.lockstep.sink.verify.Progress;

/** Lets the simulation, which has no MySQL, store and load a {@link Replica} as the sink does. */
public final class StoredReplica {
  private StoredReplica() {}

  public static Replica following(TableDefinition definition, Position since) {
    TableId id = definition.id();
    Replica replica =
        new Replica(
            id,
            new Replica.Saved(id, definition, null, false, true, false, 0, new Progress(), null));
    replica.follow(since);
    return replica;
  }

  /** Returns {@code stored} if the replica has not changed since that was written. */
  public static String save(Replica replica, String stored) {
    String saved = replica.unsaved ? Json.write(replica.saved()) : stored;
    replica.unsaved = false;
    return saved;
  }

  public static Replica load(String stored) {
    Replica.Saved saved = Json.read(stored, Replica.Saved.class);
    return new Replica(saved.source(), saved);
  }
}

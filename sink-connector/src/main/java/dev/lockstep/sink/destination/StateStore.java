package dev.lockstep.sink.destination;

import dev.lockstep.common.state.Force;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.state.SinkState;
import java.time.Instant;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a sink keeps on its target, apart from what {@link Destination#commit} writes. */
public interface StateStore {
  /** Fences all earlier tasks, unless this task has done so, and reads what they committed. */
  SinkState load();

  /** Readable even when {@link #load} has refused the state. */
  Force force();

  /** The tables that the sink owns, each with its definition where that can be read. */
  Map<TableId, @Nullable TableDefinition> ownedTables();

  /** Forgets all of the sink's state, damaged or not, to read on from {@code offset}. */
  void wipe(long offset);

  /** Takes the ownership locks of these tables. Refuses a table that another sink has locked. */
  void hold(Set<TableId> tables);

  /** Refuses a table that another sink owns, running or not. */
  void requireUnowned(Collection<TableId> tables);

  /**
   * Whether an application has been moved to this server since then, which may have reversed the
   * direction of replication.
   */
  boolean cutOverSince(Instant time);
}

package dev.lockstep.sink.mysql;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.state.StateDatabases;
import dev.lockstep.common.state.TableLocks;
import dev.lockstep.common.table.TableId;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Ensures that each table on the server belongs to one sink at most. It reads every state database
 * that the account can; {@link TableLocks} reveal running sinks whose state it cannot read.
 */
final class Ownership {
  private final Connection connection;
  private final SinkIdentity sink;
  private final Set<TableId> locked = new HashSet<>();

  /** The tables that were locked for a plan, which may not have claimed them after all. */
  private final Set<TableId> planned = new HashSet<>();

  Ownership(Connection connection, SinkIdentity sink) {
    this.connection = connection;
    this.sink = sink;
  }

  /**
   * Locks the tables that this sink does not hold yet. Refuses if another sink, running or not,
   * owns one.
   */
  void requireUnowned(Collection<TableId> names) throws SQLException {
    Set<TableId> wanted = unlocked(names);
    if (!wanted.isEmpty()) {
      refuseIfStoredByAnother(wanted);
      lock(wanted);
      planned.addAll(wanted);
    }
  }

  /** Locks these tables, which the sink's stored state gives it. */
  void hold(Collection<TableId> replicated) throws SQLException {
    lock(unlocked(replicated));
  }

  /**
   * Locks the tables that the sink has taken since the last commit, and unlocks those it has left.
   */
  void update(Collection<TableId> changed, Predicate<TableId> isReplicated) throws SQLException {
    planned.addAll(changed);
    hold(planned.stream().filter(isReplicated).toList());
    List<TableId> left =
        planned.stream().filter(isReplicated.negate()).filter(locked::contains).toList();
    TableLocks.unlock(connection, left);
    left.forEach(locked::remove);
    planned.clear();
  }

  private Set<TableId> unlocked(Collection<TableId> names) {
    return names.stream()
        .filter(table -> !locked.contains(table))
        .collect(Collectors.toCollection(TreeSet::new));
  }

  private void lock(Set<TableId> wanted) throws SQLException {
    TableId busy = TableLocks.acquire(connection, wanted);
    if (busy != null) {
      refuseIfStoredByAnother(Set.of(busy));
      throw new Refusal(
          "Target table %s is owned by a running sink whose state this account cannot read. Nothing was written. Use database.rename or a table filter to keep the sinks apart."
              .formatted(busy));
    }
    locked.addAll(wanted);
  }

  private void refuseIfStoredByAnother(Set<TableId> wanted) throws SQLException {
    for (StateDatabases.Owner owner : new StateDatabases(connection).ownersOf(wanted)) {
      if (!owner.sink().is(sink)) {
        throw sink.notTheOwner(owner.table(), owner.sink().connector());
      }
    }
  }
}

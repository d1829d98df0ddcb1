package dev.lockstep.sink.mysql.store;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.state.StateDatabases;
import dev.lockstep.common.state.TableLocks;
import dev.lockstep.common.table.TableId;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * Ensures that each table on the server belongs to one sink at most. It reads every state database
 * that the account can; {@link TableLocks} reveal running sinks whose state it cannot read.
 */
public final class Ownership {
  private static final String OWNERS =
      "SELECT table_schema, table_name, connector FROM %s.table_status WHERE replicated";

  private record Owner(TableId table, String sink, String stateDatabase) {}

  private final Connection connection;
  private final StateTables tables;
  private final Set<TableId> locked = new HashSet<>();

  public Ownership(Connection connection, StateTables tables) {
    this.connection = connection;
    this.tables = tables;
  }

  /**
   * Locks the tables that this sink does not hold yet. Refuses if another sink, running or not,
   * owns one.
   */
  public void requireUnowned(Collection<TableId> names) throws SQLException {
    Set<TableId> wanted = unlocked(names);
    if (!wanted.isEmpty()) {
      refuseIfStoredByAnother(wanted);
      lock(wanted);
    }
  }

  /** Holds the locks of exactly these tables. */
  public void hold(Set<TableId> replicated) throws SQLException {
    lock(unlocked(replicated));
    if (locked.size() > replicated.size()) {
      TableLocks.release(
          connection, locked.stream().filter(table -> !replicated.contains(table)).toList());
      locked.retainAll(replicated);
    }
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
    for (Owner owner :
        StateDatabases.list(
            connection,
            OWNERS::formatted,
            database ->
                row ->
                    new Owner(
                        new TableId(row.getString(1), row.getString(2)),
                        row.getString(3),
                        database))) {
      boolean self =
          owner.sink().equals(tables.connector())
              && owner.stateDatabase().equalsIgnoreCase(tables.database());
      if (!self && wanted.contains(owner.table())) {
        throw refusal(owner.table(), owner.sink(), tables.connector());
      }
    }
  }

  static Refusal refusal(TableId target, String owner, String self) {
    return new Refusal(
        "Target table %1$s is owned by sink '%2$s'. Nothing was written. Use database.rename or a table filter to keep the sinks apart. If that sink no longer writes to this server, run lockstep release --sink '%2$s' --on '%3$s' --abandon-backlog, and restart the task with existing.tables=adopt."
            .formatted(target, owner, self));
  }
}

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
 * Keeps each table on the server one sink's. Every state database that the account can read is
 * asked, and {@link TableLocks} show the running sinks of all others.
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
   * Refuses the tables that this sink does not hold yet if another sink, running or not, owns one.
   */
  public void requireUnowned(Collection<TableId> targets) throws SQLException {
    Set<TableId> wanted = unlocked(targets);
    if (!wanted.isEmpty()) {
      refuseIfStoredByAnother(wanted);
      lock(wanted);
    }
  }

  /** Holds the locks of exactly these tables. */
  public void hold(Set<TableId> owned) throws SQLException {
    lock(unlocked(owned));
    if (locked.size() > owned.size()) {
      TableLocks.release(
          connection, locked.stream().filter(table -> !owned.contains(table)).toList());
      locked.retainAll(owned);
    }
  }

  private Set<TableId> unlocked(Collection<TableId> targets) {
    return targets.stream()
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
        throw refusal(owner.table(), "sink '" + owner.sink() + "'", owner.stateDatabase());
      }
    }
  }

  static Refusal refusal(TableId target, String owner, String stateDatabase) {
    StateTables theirs = new StateTables(stateDatabase, "");
    return new Refusal(
        "Target table %s is owned by %s. Nothing was written. Use database.rename or a table filter to keep the sinks apart. If that sink is gone for good, delete its rows from %s and %s, then restart the task."
            .formatted(target, owner, theirs.status(), theirs.checkpoint()));
  }
}

package dev.lockstep.sink.state;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.wire.Json;
import dev.lockstep.sink.verify.Progress;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.TreeSet;

/** The rows of {@code table_status}, whose key makes each table one sink's, and their details. */
final class ReplicaStore {
  private static final int DUPLICATE_KEY = 1062;
  private static final String BY_NAME = " WHERE table_schema = ? AND table_name = ?";

  private final Connection connection;
  private final StateTables tables;

  ReplicaStore(Connection connection, StateTables tables) {
    this.connection = connection;
    this.tables = tables;
  }

  Replicas load() throws SQLException {
    record Stored(TableId target, String detail) {}
    Replicas replicas = new Replicas();
    for (Stored row :
        Queries.list(
            connection,
            "SELECT table_schema, table_name, IFNULL(detail, '') FROM %s LEFT JOIN %s USING (table_schema, table_name) WHERE connector = ?"
                .formatted(tables.status(), tables.detail()),
            row -> new Stored(new TableId(row.getString(1), row.getString(2)), row.getString(3)),
            tables.connector())) {
      try {
        replicas.put(row.target(), Json.read(row.detail(), Replica.Saved.class));
      } catch (IllegalArgumentException e) {
        throw tables.damaged("the detail of " + row.target() + " cannot be read");
      }
    }
    return replicas;
  }

  /** Refuses the tables if another sink replicates to one of them. */
  void requireUnowned(Collection<TableId> targets) throws SQLException {
    Map<TableId, String> owners = new HashMap<>();
    Queries.list(
            connection,
            "SELECT table_schema, table_name, connector FROM %s WHERE connector <> ? AND replicated"
                .formatted(tables.status()),
            row -> Map.entry(new TableId(row.getString(1), row.getString(2)), row.getString(3)),
            tables.connector())
        .forEach(owner -> owners.put(owner.getKey(), owner.getValue()));
    for (TableId target : targets) {
      String owner = owners.get(target);
      if (owner != null) {
        throw owned(target, "sink '" + owner + "'");
      }
    }
  }

  void save(Replicas replicas) throws SQLException {
    for (TableId gone : replicas.removed) {
      delete(tables.status(), gone, "");
      delete(tables.detail(), gone, "");
    }
    for (TableId claimed : new TreeSet<>(replicas.added)) {
      claim(claimed);
    }
    replicas.removed.clear();
    replicas.added.clear();
    for (Replica replica : replicas.all()) {
      if (replica.unsaved) {
        update(replica);
        replica.unsaved = false;
      }
    }
  }

  void deleteAll() throws SQLException {
    Queries.execute(
        connection,
        "DELETE FROM %s WHERE (table_schema, table_name) IN (SELECT table_schema, table_name FROM %s WHERE connector = ?)"
            .formatted(tables.detail(), tables.status()),
        tables.connector());
    Queries.execute(
        connection, "DELETE FROM " + tables.status() + " WHERE connector = ?", tables.connector());
  }

  private void claim(TableId target) throws SQLException {
    if (!insert(target)
        && !(delete(tables.status(), target, " AND NOT replicated") && insert(target))) {
      throw owned(target, "another sink");
    }
  }

  private boolean insert(TableId target) throws SQLException {
    try {
      Queries.execute(
          connection,
          "INSERT INTO "
              + tables.status()
              + " (connector, table_schema, table_name) VALUES (?, ?, ?)",
          tables.connector(),
          target.database(),
          target.name());
      return true;
    } catch (SQLException e) {
      if (e.getErrorCode() == DUPLICATE_KEY) {
        return false;
      }
      throw e;
    }
  }

  private void update(Replica replica) throws SQLException {
    Progress progress = replica.progress();
    TableId target = replica.target();
    int own =
        Queries.update(
            connection,
            "UPDATE "
                + tables.status()
                + " SET state = ?, reason = ?, rows_copied = ?, rows_estimated = ?, rows_verified ="
                + " ?, last_verified_at = ?, mismatches = ?, repairs = ?, source_schema = ?,"
                + " source_table = ?, replicated = ?, updated_at = NOW(3)"
                + BY_NAME
                + " AND connector = ?",
            replica.state().name().toLowerCase(Locale.ROOT),
            progress.reason(),
            progress.rowsCopied(),
            replica.estimatedRows(),
            progress.rowsVerified(),
            StateTables.dateTime(progress.lastVerified()),
            progress.mismatches(),
            progress.repairs(),
            replica.source().database(),
            replica.source().name(),
            !replica.released(),
            target.database(),
            target.name(),
            tables.connector());
    if (own != 1) {
      throw tables.damaged("its row for " + target + " in table_status is gone");
    }
    Queries.execute(
        connection,
        "INSERT INTO "
            + tables.detail()
            + " (table_schema, table_name, detail) VALUES (?, ?, ?)"
            + " ON DUPLICATE KEY UPDATE detail = VALUES(detail)",
        target.database(),
        target.name(),
        Json.write(replica.saved()));
  }

  private boolean delete(TableId from, TableId target, String condition) throws SQLException {
    return Queries.update(
            connection,
            "DELETE FROM " + from + BY_NAME + condition,
            target.database(),
            target.name())
        > 0;
  }

  private Refusal owned(TableId target, String owner) {
    return new Refusal(
        "Target table %s is owned by %s. Nothing was written. Use database.rename or a table filter to keep the sinks apart. If that sink is gone for good, delete its rows from %s and %s, then restart the task."
            .formatted(target, owner, tables.status(), tables.checkpoint()));
  }
}

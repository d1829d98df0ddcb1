package dev.lockstep.sink.mysql.store;

import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.wire.Json;
import dev.lockstep.common.wire.NewerFormat;
import dev.lockstep.sink.tables.Progress;
import dev.lockstep.sink.tables.StoredTable;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The rows of {@code table_status} and {@code table_detail}. The primary key of {@code
 * table_status} allows one owner for each table.
 */
public final class TableStore {
  private static final int DUPLICATE_KEY = 1062;
  private static final String BY_NAME = " WHERE table_schema = ? AND table_name = ?";

  private record Stored(TableId target, String detail) {}

  private final Connection connection;
  private final StateTables tables;

  public TableStore(Connection connection, StateTables tables) {
    this.connection = connection;
    this.tables = tables;
  }

  public TargetTables load() throws SQLException {
    TargetTables loaded = new TargetTables();
    for (Stored row : stored("")) {
      try {
        loaded.put(row.target(), Json.read(row.detail(), StoredTable.class));
      } catch (NewerFormat e) {
        throw tables.newer(e);
      } catch (IllegalArgumentException e) {
        throw tables.damaged("the detail of " + row.target() + " cannot be read");
      }
    }
    return loaded;
  }

  /**
   * The tables that this sink has made or adopted, with their definitions where those can be read.
   */
  public Map<TableId, @Nullable TableDefinition> salvage() throws SQLException {
    Map<TableId, @Nullable TableDefinition> definitions = new TreeMap<>();
    for (Stored row : stored(" AND replicated")) {
      try {
        definitions.put(row.target(), Json.read(row.detail(), StoredTable.class).definition());
      } catch (IllegalArgumentException e) {
        definitions.put(row.target(), null);
      }
    }
    return definitions;
  }

  private List<Stored> stored(String condition) throws SQLException {
    return Queries.list(
        connection,
        "SELECT table_schema, table_name, IFNULL(detail, '') FROM %s LEFT JOIN %s USING (table_schema, table_name) WHERE connector = ?%s"
            .formatted(tables.status(), tables.detail(), condition),
        row -> new Stored(new TableId(row.getString(1), row.getString(2)), row.getString(3)),
        tables.connector());
  }

  public void save(TargetTables.Unsaved unsaved) throws SQLException {
    for (TableId gone : unsaved.removed()) {
      delete(tables.status(), gone, "");
      delete(tables.detail(), gone, "");
    }
    for (TableId claimed : new TreeSet<>(unsaved.added())) {
      claim(claimed);
    }
    for (TargetTable table : unsaved.changed()) {
      update(table);
    }
  }

  private void claim(TableId target) throws SQLException {
    if (!insert(target)
        && !(delete(tables.status(), target, " AND NOT replicated") && insert(target))) {
      throw Ownership.refusal(
          target,
          String.valueOf(
              Queries.string(
                  connection,
                  "SELECT connector FROM " + tables.status() + BY_NAME + " FOR SHARE",
                  target.database(),
                  target.name())),
          tables.connector());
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

  private void update(TargetTable table) throws SQLException {
    Progress progress = table.progress();
    TableId target = table.target();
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
            table.state().name().toLowerCase(Locale.ROOT),
            table.reason(),
            progress.rowsCopied(),
            table.estimatedRows(),
            progress.proof().rowsVerified(),
            StateTables.dateTime(progress.proof().lastVerified()),
            progress.proof().mismatches(),
            progress.repairs(),
            table.source().database(),
            table.source().name(),
            table.replicated(),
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
        Json.write(table.stored()));
  }

  private boolean delete(TableId from, TableId target, String condition) throws SQLException {
    return Queries.update(
            connection,
            "DELETE FROM " + from + BY_NAME + condition,
            target.database(),
            target.name())
        > 0;
  }
}

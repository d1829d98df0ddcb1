package dev.lockstep.sink.mysql.write;

import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.rows.HashSql;
import dev.lockstep.common.rows.SavedSql;
import dev.lockstep.common.rows.Sql;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.state.Displacement;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableId;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Consumer;

/**
 * The rows of one action that the open transaction has written to {@code displaced_rows}, from
 * {@code firstId} on. They can still be amended or taken back.
 */
record Draft(
    Connection connection,
    TableId store,
    String connector,
    TableId table,
    SavedForm form,
    Displacement.Action action,
    long firstId) {
  private static final String HASH =
      "CONCAT(SHA2(%1$s, 256), JSON_STORAGE_SIZE(%1$s), IF(%2$s IS NULL, '', SHA2(%2$s, 256)))";

  /**
   * Notes the hash of the row that now has each drafted row's key. A row is put back only over that
   * one, so that no later change is undone. {@code where} finds those rows.
   */
  void noteReplacements(TableSql sql, Consumer<Sql> where) throws SQLException {
    Layout layout = sql.layout();
    List<String> key = layout.project(layout.key()).names();
    Sql query = new Sql();
    query
        .append("SELECT id, lockstep_hash FROM " + store + " JOIN (SELECT " + TableSql.RANGE_HINT)
        .append(SavedSql.hash(form.rowData(), key) + " AS lockstep_key, ")
        .append(HashSql.of(layout.project(sql.writtenColumns())) + " AS lockstep_hash")
        .append(" FROM " + table)
        .write(where)
        // The LIMIT has MySQL compute each hash once, and not for each pair of rows.
        .append(" LIMIT " + Long.MAX_VALUE + ") replacing")
        .append(" ON lockstep_key = " + SavedSql.hash("row_data", key))
        .write(this::whereDrafted);
    // An UPDATE with this join would wait for the uncommitted rows of the target's other sinks.
    StringBuilder cases = new StringBuilder();
    StringJoiner ids = new StringJoiner(",");
    query.query(
        connection,
        row -> {
          ids.add(row.getString(1));
          cases.append(" WHEN " + row.getString(1) + " THEN " + row.getString(2));
        });
    if (!cases.isEmpty()) {
      Queries.execute(
          connection,
          "UPDATE %s SET replaced_by = CASE id%s END WHERE id IN (%s)"
              .formatted(store, cases, ids));
    }
  }

  /** Notes that the one drafted row was the last of so many equal ones. */
  void noteCopyNumber(long number) throws SQLException {
    Queries.execute(
        connection, "UPDATE " + store + " SET copy_number = ? WHERE id = ?", number, firstId);
  }

  /**
   * Takes back the drafted rows that the table has again, copy for copy. {@code where} writes the
   * WHERE clause for the rows to look among.
   */
  void forgetRestored(Consumer<Sql> where) throws SQLException {
    String hash = HASH.formatted(form.rowData(), form.rawValues());
    forgetAmong(out -> out.append("SELECT " + hash + " AS hash FROM " + table).write(where));
  }

  /** Takes back the drafted rows that another draft has too, copy for copy. */
  void forgetAmong(Draft other) throws SQLException {
    forgetAmong(other::selectHashes);
  }

  /** Each row that stays gets its number among the equal ones. */
  private void forgetAmong(Consumer<Sql> hashes) throws SQLException {
    Consumer<Sql> joined =
        out ->
            out.append(store + " JOIN (SELECT id, hash,")
                .append(" ROW_NUMBER() OVER (PARTITION BY hash ORDER BY id) AS place FROM (")
                .write(this::selectHashes)
                .append(") hashed) drafted USING (id)")
                .append(" LEFT JOIN (SELECT hash, COUNT(*) AS copies FROM (")
                .write(hashes)
                .append(") each_row GROUP BY hash) others USING (hash)");
    run(
        new Sql()
            .append("UPDATE ")
            .write(joined)
            .append(" SET copy_number = place WHERE place > IFNULL(copies, 0)"));
    run(
        new Sql()
            .append("DELETE FROM " + store)
            .write(this::whereDrafted)
            .append(" AND copy_number IS NULL"));
  }

  private void selectHashes(Sql out) {
    out.append("SELECT id, " + HASH.formatted("row_data", "raw_values") + " AS hash FROM " + store);
    whereDrafted(out);
  }

  private void whereDrafted(Sql out) {
    out.append(" WHERE id >= " + firstId + " AND connector = ").string(connector);
    out.append(" AND action = ").string(Displacement.stored(action));
  }

  /** Strict mode would refuse the look at text that is not valid. */
  private void run(Sql sql) throws SQLException {
    SqlModes.in(connection, Endpoint.LENIENT_SQL_MODE, () -> sql.update(connection));
  }
}

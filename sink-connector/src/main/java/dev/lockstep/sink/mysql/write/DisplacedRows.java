package dev.lockstep.sink.mysql.write;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.Slices;
import dev.lockstep.common.rows.Sql;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.state.Displacement;
import dev.lockstep.common.state.Displacement.Action;
import dev.lockstep.common.state.Displacement.Cause;
import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.state.StateTable;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.destination.CannotSave;
import dev.lockstep.sink.tables.OldRows;
import dev.lockstep.sink.tables.TargetTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Saves rows in {@code displaced_rows}, in the transaction that deletes or overwrites them, and
 * keeps that table within its room. It works on the attempt's main connection.
 */
public final class DisplacedRows {
  private static final Logger LOG = LoggerFactory.getLogger(DisplacedRows.class);

  static final int KEYS_PER_STATEMENT = 500;
  private static final int EXPIRED_PER_COMMIT = 5_000;
  private static final long SUM_PAUSE_NANOS = 1_000_000_000;
  private static final long EXPIRY_PAUSE_MILLIS = 60_000;
  private static final Queries.RowMapper<long[]> TWO_NUMBERS =
      row -> new long[] {row.getLong(1), row.getLong(2)};

  /** What becomes of a row that must give way, and that the row filter keeps from being saved. */
  enum Hidden {
    /** The source has it, or has deleted it. */
    LET_GO,
    /** It may be the only copy, so the operator must decide. */
    REFUSE;

    static Hidden of(TargetTable table) {
      return table.progress().oldRows() == OldRows.OWN ? REFUSE : LET_GO;
    }
  }

  private final Connection connection;
  private final Catalog catalog;
  private final TableId store;
  private final TableId layouts;
  private final String connector;
  private final long maxBytes;
  private final long retentionMillis;
  private final StoreEncryption encryption;

  /** The room as it was last summed up, less what has been saved since. */
  private long knownRoom;

  private long uncommittedBytes;
  private long nextSumNanos = System.nanoTime();

  private long nextExpiry;

  public DisplacedRows(Connection connection, SinkIdentity sink, SinkConfig config)
      throws SQLException {
    this.connection = connection;
    this.catalog = new Catalog(connection);
    this.store = StateTable.DISPLACED.of(sink);
    this.layouts = StateTable.LAYOUTS.of(sink);
    this.connector = config.name();
    this.maxBytes = config.displacedMaxBytes();
    this.retentionMillis = config.displacedRetentionMillis();
    this.encryption = new StoreEncryption(connection, catalog, store);
  }

  /** Gets ready to save rows of the table. It may run DDL, so no rows may be uncommitted. */
  public void prepareFor(TargetTable table) throws SQLException {
    encryption.prepareOnceFor(table);
  }

  void saveKeys(TableSql sql, TargetTable table, Displacement why, Hidden hidden, List<Row> keys)
      throws SQLException, CannotSave {
    for (List<Row> some : Slices.of(keys, KEYS_PER_STATEMENT)) {
      save(table, why, hidden, out -> sql.keyIn(out.append(" WHERE "), some));
    }
  }

  /**
   * Saves the rows that the table's filter does not hide. {@code where} writes the WHERE clause.
   */
  @Nullable Draft save(TargetTable table, Displacement why, Hidden hidden, Consumer<Sql> where)
      throws SQLException, CannotSave {
    Draft draft = draft(table.target(), why, where);
    if (draft != null) {
      keep(table, draft, hidden);
    }
    return draft;
  }

  /** See {@link SavedRows#saveAll}. */
  public void saveAll(TableId table) throws SQLException, CannotSave {
    TableDefinition actual = catalog.printedDefinition(table);
    if (actual == null || !catalog.hasRows(table)) {
      return;
    }
    encryption.prepareFor(actual);
    measure(table, out -> {});
    wholly(
        () -> {
          Draft draft = draft(table, new Displacement(Action.DELETED, Cause.DDL), out -> {});
          if (draft != null) {
            requireFit(draft);
          }
        });
  }

  /**
   * Refuses rows that cannot fit, before any is drafted. It measures ever more of them, so that a
   * large table is given up long before its end.
   */
  void measure(TableId table, Consumer<Sql> where) throws SQLException, CannotSave {
    SavedForm form = formOf(requireNonNull(catalog.printedDefinition(table)));
    boolean more = true;
    for (long rows = 10_000; more; rows *= 4) {
      Sql sql = new Sql().append("SELECT COUNT(*), SUM(bytes) FROM (SELECT " + form.leastBytes());
      sql.append(" AS bytes FROM " + table).write(where).append(" LIMIT " + rows + ") measured");
      long[] found = sql.list(connection, TWO_NUMBERS).get(0);
      if (found[1] > Math.max(0, knownRoom) && found[1] > room()) {
        throw noRoom(table);
      }
      more = found[0] == rows;
    }
  }

  public void committed() {
    uncommittedBytes = 0;
  }

  public void rolledBack() {
    rolledBackTo(0);
  }

  private void rolledBackTo(long bytes) {
    knownRoom += uncommittedBytes - bytes;
    uncommittedBytes = bytes;
  }

  interface Saving {
    void run() throws SQLException, CannotSave;
  }

  /** Saves all of the rows or none, and leaves the rest of the transaction as it is. */
  void wholly(Saving saving) throws SQLException, CannotSave {
    long before = uncommittedBytes;
    Queries.execute(connection, "SAVEPOINT displaced");
    try {
      saving.run();
    } catch (CannotSave e) {
      Queries.execute(connection, "ROLLBACK TO displaced");
      rolledBackTo(before);
      throw e;
    }
  }

  /**
   * Writes rows without regard to the room, with the owner's columns too. The caller must {@link
   * #keep} them before it commits. Returns null if there are none.
   */
  @Nullable Draft draft(TableId table, Displacement why, Consumer<Sql> where)
      throws SQLException, CannotSave {
    TableDefinition actual = requireNonNull(catalog.printedDefinition(table));
    String exposure = encryption.obstacleTo(actual);
    if (exposure != null) {
      throw cannotSave(table, exposure);
    }
    SavedForm form = formOf(actual);
    Sql sql = new Sql();
    sql.append("INSERT INTO " + store)
        .append(" (connector, table_schema, table_name, action, cause, layout_id,")
        .append(" displaced_at, row_data, raw_values, upgraded_at)")
        .append(" SELECT " + TableSql.RANGE_HINT);
    Stream.of(
            connector,
            table.database(),
            table.name(),
            Displacement.stored(why.action()),
            Displacement.stored(why.cause()),
            form.layoutId())
        .forEach(value -> sql.string(value).append(","));
    where.accept(
        sql.append("NOW(3)," + form.rowData() + "," + form.rawValues() + ",NULL FROM " + table));
    try {
      // Strict mode would refuse the look at text that is not valid.
      if (SqlModes.in(connection, Endpoint.LENIENT_SQL_MODE, () -> sql.update(connection)) == 0) {
        return null;
      }
    } catch (Refusal tooLarge) {
      throw tooLarge(table);
    } catch (SQLException e) {
      if (Failures.isTransient(e)) {
        throw e;
      }
      throw cannotSave(
          table,
          "the target answered %s. Remove the cause and restart the task"
              .formatted(Failures.describe(e).replaceFirst("\\.$", "")));
    }
    long firstId = twoNumbers("SELECT LAST_INSERT_ID(), 0")[0];
    Queries.execute(
        connection,
        "INSERT IGNORE INTO " + layouts + " (connector, layout_id, layout) VALUES (?, ?, ?)",
        connector,
        form.layoutId(),
        form.layout());
    return new Draft(connection, store, connector, table, form, why.action(), firstId);
  }

  /** Takes back the drafted rows that the table's filter hides, and refuses unless the rest fit. */
  void keep(TargetTable table, Draft draft, Hidden hidden) throws SQLException, CannotSave {
    if (table.shape().filter() != null
        && new WithheldValues(connection, store, connector, table)
            .remove(draft.firstId(), column -> false)
        && hidden == Hidden.REFUSE) {
      throw cannotSave(
          table.target(),
          "row.filter hides some of them. Move the rows outside the filter to another table and"
              + " restart the task, or widen the filter");
    }
    requireFit(draft);
  }

  private void requireFit(Draft draft) throws SQLException, CannotSave {
    long[] found =
        twoNumbers(
            "SELECT SUM(bytes), SUM(bytes = 0) FROM "
                + store
                + " FORCE INDEX (PRIMARY) WHERE id >= ? AND connector = ?",
            draft.firstId(),
            connector);
    if (found[1] > 0) {
      throw tooLarge(draft.table());
    }
    knownRoom -= found[0];
    uncommittedBytes += found[0];
    if (found[0] > 0 && knownRoom < 0 && room() < 0) {
      throw noRoom(draft.table());
    }
  }

  /**
   * See {@link SavedRows#room}. The sum takes seconds where a gigabyte is saved, and all tables
   * wait for it. So it gets a twentieth of the time at most, and room that was freed shows after
   * that.
   */
  public long room() throws SQLException {
    long began = System.nanoTime();
    if (began - nextSumNanos >= 0) {
      String sum = "SELECT SUM(bytes), 0 FROM " + store + " WHERE connector = ?";
      knownRoom = maxBytes - twoNumbers(sum, connector)[0];
      long now = System.nanoTime();
      nextSumNanos = now + Math.max(SUM_PAUSE_NANOS, 20 * (now - began));
    }
    return knownRoom;
  }

  /** See {@link SavedRows#withhold}. */
  public void withhold(TargetTable table, Predicate<String> alsoWithheld) throws SQLException {
    new WithheldValues(connection, store, connector, table)
        .remove(
            0,
            alsoWithheld.or(
                name -> table.shape().excluded().stream().anyMatch(name::equalsIgnoreCase)));
  }

  /** Now and then, deletes some of the rows whose time is up, in the open transaction. */
  public void expire(long nowMillis) throws SQLException {
    if (retentionMillis < 0 || nowMillis < nextExpiry) {
      return;
    }
    // A DELETE by age would lock the gaps that other sinks of this target insert into.
    List<String> ids =
        Queries.list(
            connection,
            "SELECT id FROM %s WHERE connector = ? AND displaced_at < %s AND (upgraded_at IS NULL OR upgraded_at < %2$s) LIMIT %d"
                .formatted(
                    store,
                    "NOW(3) - INTERVAL " + retentionMillis + " * 0.001 SECOND",
                    EXPIRED_PER_COMMIT),
            row -> row.getString(1),
            connector);
    if (!ids.isEmpty()) {
      Queries.execute(
          connection, "DELETE FROM " + store + " WHERE id IN (" + String.join(",", ids) + ")");
      LOG.info(
          "Deleting {} rows of {} that are older than {}",
          ids.size(),
          store,
          SinkConfig.DISPLACED_RETENTION);
    }
    if (ids.size() < EXPIRED_PER_COMMIT) {
      nextExpiry = nowMillis + Math.min(EXPIRY_PAUSE_MILLIS, retentionMillis);
    }
  }

  private SavedForm formOf(TableDefinition actual) throws SQLException {
    return new SavedForm(actual, Sql.packetLimit(connection));
  }

  private long[] twoNumbers(String query, Object... args) throws SQLException {
    return Queries.list(connection, query, TWO_NUMBERS, args).get(0);
  }

  private CannotSave noRoom(TableId table) {
    return cannotSave(
        table,
        "they do not fit in %1$s (%2$d). Raise %1$s, or delete saved rows that you no longer need"
            .formatted(SinkConfig.DISPLACED_MAX_BYTES, maxBytes));
  }

  private CannotSave tooLarge(TableId table) {
    return cannotSave(
        table,
        "one of them is larger than the target's max_allowed_packet. Raise that, as with SET"
            + " PERSIST max_allowed_packet = 1073741824, and restart the task");
  }

  private CannotSave cannotSave(TableId table, String whyAndWhatToDo) {
    return new CannotSave(
        "Rows of %s that the source may not have were left as they are, since they cannot be saved in %s: %s. To give those rows up instead, run lockstep recopy for the table."
            .formatted(table, store, whyAndWhatToDo));
  }
}

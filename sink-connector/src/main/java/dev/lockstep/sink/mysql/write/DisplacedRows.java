package dev.lockstep.sink.mysql.write;

import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.rows.Sql;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.table.Column;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.BitType;
import dev.lockstep.common.value.ColumnType;
import dev.lockstep.common.value.StringType;
import dev.lockstep.common.value.TemporalType;
import dev.lockstep.common.value.WireType;
import dev.lockstep.sink.tables.TargetTable;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Saves the rows that a repair or an adoption is about to delete or overwrite, in the same
 * transaction.
 */
public final class DisplacedRows {
  private static final Logger LOG = LoggerFactory.getLogger(DisplacedRows.class);

  /** What is saved of one table between two clean passes. */
  static final int MAX_ROWS = 10_000;

  private static final long MAX_BYTES = 64 << 20;

  /** Leaves the sink's newest 100,000 rows, within 1 GB. */
  private static final String NEWEST_TOO_OLD =
      """
      SELECT MAX(id) FROM (
        SELECT id, ROW_NUMBER() OVER newest AS n, SUM(bytes) OVER newest AS total
        FROM (SELECT id, JSON_STORAGE_SIZE(row_data) AS bytes FROM %s WHERE connector = ? LIMIT 1000000) sized
        WINDOW newest AS (ORDER BY id DESC)) ranked
      WHERE n > 100000 OR total > 1 << 30
      """;

  enum Action {
    DELETED,
    OVERWRITTEN
  }

  private static final class Saved {
    final long sincePass;
    long rows;
    long bytes;
    boolean warned;
    boolean trimmed;

    Saved(long sincePass) {
      this.sincePass = sincePass;
    }
  }

  private final TableId store;
  private final String connector;
  private final Map<TableId, Saved> saved = new HashMap<>();

  public DisplacedRows(TableId store, String connector) {
    this.store = store;
    this.connector = connector;
  }

  /** Whether one more row of this size may be saved. */
  boolean admits(TargetTable table, long estimatedBytes) {
    Saved soFar = savedOf(table);
    if (soFar.rows < MAX_ROWS && soFar.bytes < MAX_BYTES) {
      soFar.rows++;
      soFar.bytes += estimatedBytes;
      return true;
    }
    warnOfLimit(table, soFar);
    return false;
  }

  private void warnOfLimit(TargetTable table, Saved soFar) {
    if (!soFar.warned) {
      soFar.warned = true;
      LOG.warn(
          "{} has as many rows of {} as it takes until that table is verified. Further rows that"
              + " differ are replaced without being saved.",
          store,
          table.target());
    }
  }

  /** Saves rows that were {@linkplain #admits admitted}. {@code where} writes the WHERE clause. */
  void save(RowWriter writer, TargetTable table, Action action, Consumer<Sql> where)
      throws SQLException {
    insert(writer, table, action, false, where);
  }

  /**
   * Saves as many rows as there is room for. With {@code textAsHex}, it takes text that is not
   * valid.
   */
  void saveUpToLimit(
      RowWriter writer,
      TargetTable table,
      boolean textAsHex,
      long typicalBytes,
      Consumer<Sql> where)
      throws SQLException {
    Saved soFar = savedOf(table);
    long room =
        Math.min(
            MAX_ROWS - soFar.rows, (MAX_BYTES - soFar.bytes + typicalBytes - 1) / typicalBytes);
    long rows =
        room <= 0
            ? 0
            : insert(
                writer,
                table,
                Action.OVERWRITTEN,
                textAsHex,
                out -> {
                  where.accept(out);
                  out.append(" LIMIT " + room);
                });
    soFar.rows += rows;
    soFar.bytes += rows * typicalBytes;
    if (rows >= room) {
      warnOfLimit(table, soFar);
    }
  }

  private Saved savedOf(TargetTable table) {
    long lastPass = table.progress().lastVerified();
    return saved.compute(
        table.target(),
        (name, soFar) ->
            soFar != null && soFar.sincePass == lastPass ? soFar : new Saved(lastPass));
  }

  private long insert(
      RowWriter writer, TargetTable table, Action action, boolean textAsHex, Consumer<Sql> where)
      throws SQLException {
    Saved soFar = savedOf(table);
    if (!soFar.trimmed) {
      soFar.trimmed = true;
      String last = Queries.string(writer.connection(), NEWEST_TOO_OLD.formatted(store), connector);
      if (last != null) {
        Queries.execute(
            writer.connection(),
            "DELETE FROM " + store + " WHERE connector = ? AND id <= ?",
            connector,
            Long.valueOf(last));
      }
    }
    TableSql sql = writer.sql(table);
    return writer.change(
        table,
        out -> {
          out.append(
              "INSERT INTO "
                  + store
                  + " (connector, table_schema, table_name, action, displaced_at, row_data)"
                  + " SELECT ");
          Stream.of(
                  connector,
                  table.target().database(),
                  table.target().name(),
                  action.name().toLowerCase(Locale.ROOT))
              .forEach(value -> out.string(value).append(","));
          String separator = "NOW(3),JSON_OBJECT(";
          for (int i : sql.storedColumns()) {
            Column column = sql.layout().columns().get(i);
            out.append(separator).string(column.name()).append("," + readable(column, textAsHex));
            separator = ",";
          }
          where.accept(out.append(") FROM " + table.target()));
        });
  }

  private static String readable(Column column, boolean textAsHex) {
    ColumnType type = column.type();
    String form =
        type.wireType() == WireType.BYTES || (textAsHex && type instanceof StringType)
            ? "HEX(%s)"
            : type instanceof BitType
                ? "CAST(%s AS UNSIGNED)"
                : type instanceof TemporalType ? "CAST(%s AS CHAR)" : "%s";
    return form.formatted(Names.quote(column.name()));
  }
}

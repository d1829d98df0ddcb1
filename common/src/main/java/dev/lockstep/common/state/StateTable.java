package dev.lockstep.common.state;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.table.TableId;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The tables of a state database, with their definitions. */
public enum StateTable {
  CHECKPOINT(
      "checkpoint",
      """
      connector VARCHAR(255) NOT NULL PRIMARY KEY,
      format INT NOT NULL,
      epoch BIGINT NOT NULL DEFAULT 0,
      kafka_offset BIGINT NOT NULL,
      stream_id VARCHAR(64),
      server_uuid VARCHAR(64),
      position MEDIUMTEXT,
      source_time DATETIME(3),
      note TEXT,
      force_state VARCHAR(16) NOT NULL,
      skip_to BIGINT,
      detail MEDIUMTEXT NOT NULL,
      seal BIGINT NOT NULL,
      updated_at DATETIME(3)
      """),
  STATUS(
      "table_status",
      """
      connector VARCHAR(255) NOT NULL,
      table_schema VARCHAR(64) NOT NULL,
      table_name VARCHAR(64) NOT NULL,
      state VARCHAR(16) NOT NULL DEFAULT 'copying',
      reason TEXT,
      rows_copied BIGINT NOT NULL DEFAULT 0,
      rows_estimated BIGINT NOT NULL DEFAULT 0,
      rows_verified BIGINT NOT NULL DEFAULT 0,
      last_verified_at DATETIME(3),
      mismatches BIGINT NOT NULL DEFAULT 0,
      repairs BIGINT NOT NULL DEFAULT 0,
      source_schema VARCHAR(64),
      source_table VARCHAR(64),
      replicated BOOLEAN NOT NULL DEFAULT TRUE,
      updated_at DATETIME(3),
      PRIMARY KEY (table_schema, table_name)
      """),
  DISPLACED(
      "displaced_rows",
      """
      id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
      connector VARCHAR(255) NOT NULL,
      table_schema VARCHAR(64) NOT NULL,
      table_name VARCHAR(64) NOT NULL,
      action VARCHAR(16) NOT NULL,
      displaced_at DATETIME(3) NOT NULL,
      row_data JSON,
      upgraded_at DATETIME(3),
      """
          + String.join(", ", displacedSinceFormat3())
          + ", "
          + String.join(", ", forPuttingBack())),
  LAYOUTS(
      "displaced_layouts",
      """
      connector VARCHAR(255) NOT NULL,
      layout_id CHAR(16) NOT NULL,
      layout MEDIUMTEXT NOT NULL,
      PRIMARY KEY (connector, layout_id)
      """),
  DETAIL(
      "table_detail",
      """
      table_schema VARCHAR(64) NOT NULL,
      table_name VARCHAR(64) NOT NULL,
      detail MEDIUMTEXT NOT NULL,
      PRIMARY KEY (table_schema, table_name)
      """),
  CUTOVER(
      "cutover",
      """
      connector VARCHAR(255) NOT NULL PRIMARY KEY,
      step VARCHAR(16) NOT NULL,
      detail MEDIUMTEXT NOT NULL,
      updated_at DATETIME(3)
      """);

  /** The version of the format of all these tables. Each checkpoint stores it. */
  public static final int FORMAT = 3;

  private final String tableName;
  private final String columns;

  StateTable(String tableName, String columns) {
    this.tableName = tableName;
    this.columns = columns;
  }

  /** Whether a sink makes a table of this name: one of these, or one with a private name. */
  public static boolean isNamed(String name) {
    return name.matches("lockstep_[a-z]+_\\p{XDigit}{32}")
        || Stream.of(values()).anyMatch(table -> table.tableName.equals(name));
  }

  public TableId of(SinkIdentity sink) {
    return new TableId(sink.stateDatabase(), tableName);
  }

  void create(Connection connection, SinkIdentity sink) throws SQLException {
    Queries.execute(
        connection,
        "CREATE TABLE IF NOT EXISTS %s (%s) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin"
            .formatted(of(sink), columns));
  }

  /** Brings a {@code displaced_rows} of an earlier version up to date. */
  static void upgradeDisplaced(Connection connection, SinkIdentity sink) throws SQLException {
    List<String> present = new Catalog(connection).columnNames(DISPLACED.of(sink));
    if (!present.contains("raw_values")) {
      // An earlier version saved its rows for good, so their retention begins only now.
      List<String> added = new ArrayList<>(displacedSinceFormat3());
      added.add(0, "upgraded_at DATETIME(3) DEFAULT CURRENT_TIMESTAMP(3)");
      add(connection, DISPLACED.of(sink), added);
    }
    if (!present.contains("cause")) {
      add(connection, DISPLACED.of(sink), forPuttingBack());
    }
  }

  private static void add(Connection connection, TableId table, List<String> clauses)
      throws SQLException {
    try {
      Queries.execute(
          connection, "ALTER TABLE " + table + " ADD " + String.join(", ADD ", clauses));
    } catch (SQLException e) {
      // Another sink of this target may have been quicker.
      if (e.getErrorCode() != MysqlErrorNumbers.ER_DUP_FIELDNAME) {
        throw e;
      }
    }
  }

  private static List<String> displacedSinceFormat3() {
    return List.of(
        "raw_values JSON",
        "bytes BIGINT AS (IFNULL(JSON_STORAGE_SIZE(row_data), 0) +"
            + " IFNULL(JSON_STORAGE_SIZE(raw_values), 0)) STORED",
        "KEY by_table (table_schema, table_name)",
        "KEY by_age (connector, displaced_at, bytes)");
  }

  private static List<String> forPuttingBack() {
    return List.of(
        "cause VARCHAR(16)",
        "layout_id CHAR(16)",
        "replaced_by BIGINT UNSIGNED",
        "copy_number BIGINT");
  }

  /** A time as the text of a DATETIME in UTC, which no session's time zone shifts. */
  static @Nullable String dateTime(@Nullable Instant time) {
    return time == null
        ? null
        : LocalDateTime.ofInstant(time, ZoneOffset.UTC)
            .format(DateTimeFormatter.ISO_LOCAL_DATE_TIME);
  }
}

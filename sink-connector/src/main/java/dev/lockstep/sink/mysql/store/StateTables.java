package dev.lockstep.sink.mysql.store;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import dev.lockstep.common.Refusal;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.sequence.CannotResume;
import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.wire.NewerFormat;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The names and definitions of the tables in the state database. */
public record StateTables(String database, String connector) {
  /** The version of their format, kept in each checkpoint. */
  public static final int FORMAT = 3;

  private static final String OPTIONS =
      " ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin";

  /** What {@code displaced_rows} lacks up to format 2. */
  private static final List<String> DISPLACED_ADDITIONS =
      List.of(
          "raw_values JSON",
          "bytes BIGINT AS (IFNULL(JSON_STORAGE_SIZE(row_data), 0) +"
              + " IFNULL(JSON_STORAGE_SIZE(raw_values), 0)) STORED",
          "KEY by_table (table_schema, table_name)",
          "KEY by_age (connector, displaced_at, bytes)");

  public static StateTables of(SinkIdentity sink) {
    return new StateTables(sink.stateDatabase(), sink.connector());
  }

  public TableId checkpoint() {
    return new TableId(database, "checkpoint");
  }

  public TableId status() {
    return new TableId(database, "table_status");
  }

  public TableId detail() {
    return new TableId(database, "table_detail");
  }

  public TableId displaced() {
    return new TableId(database, "displaced_rows");
  }

  boolean anyExists(Connection connection) throws SQLException {
    return !Collections.disjoint(
        new Catalog(connection).tables(List.of(database)),
        List.of(checkpoint(), status(), detail()));
  }

  /**
   * Checks for the tables first, since even CREATE IF NOT EXISTS is written to the binlog and waits
   * for other sinks' locks.
   */
  public void createIfMissing(Connection connection) throws SQLException {
    List<TableId> existing = new Catalog(connection).tables(List.of(database));
    if (existing.containsAll(List.of(checkpoint(), status(), detail(), displaced()))) {
      completeDisplaced(connection);
      return;
    }
    Queries.execute(connection, "CREATE DATABASE IF NOT EXISTS " + Names.quote(database));
    create(
        connection,
        checkpoint(),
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
        updated_at DATETIME(3)\
        """);
    create(
        connection,
        status(),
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
        PRIMARY KEY (table_schema, table_name)\
        """);
    create(
        connection,
        displaced(),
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
            + String.join(", ", DISPLACED_ADDITIONS));
    completeDisplaced(connection);
    create(
        connection,
        detail(),
        """
        table_schema VARCHAR(64) NOT NULL,
        table_name VARCHAR(64) NOT NULL,
        detail MEDIUMTEXT NOT NULL,
        PRIMARY KEY (table_schema, table_name)\
        """);
  }

  private void completeDisplaced(Connection connection) throws SQLException {
    if (new Catalog(connection).columnNames(displaced()).contains("raw_values")) {
      return;
    }
    try {
      // The rows of an earlier release were saved for good, so their retention begins only now.
      Queries.execute(
          connection,
          "ALTER TABLE "
              + displaced()
              + " ADD upgraded_at DATETIME(3) DEFAULT CURRENT_TIMESTAMP(3), ADD "
              + String.join(", ADD ", DISPLACED_ADDITIONS));
    } catch (SQLException e) {
      // Another sink of this target may have been quicker.
      if (e.getErrorCode() != MysqlErrorNumbers.ER_DUP_FIELDNAME) {
        throw e;
      }
    }
  }

  private static void create(Connection connection, TableId table, String columns)
      throws SQLException {
    Queries.execute(
        connection, "CREATE TABLE IF NOT EXISTS " + table + " (" + columns + ")" + OPTIONS);
  }

  /** Epoch milliseconds as a DATETIME in UTC; null for 0. */
  static @Nullable String dateTime(long millis) {
    return millis == 0
        ? null
        : LocalDateTime.ofInstant(Instant.ofEpochMilli(millis), ZoneOffset.UTC)
            .format(DateTimeFormatter.ISO_LOCAL_DATE_TIME);
  }

  public Refusal newer(NewerFormat format) {
    return format.refusal(
        "The state of sink '%s' in database %s".formatted(connector, Names.quote(database)));
  }

  public CannotResume damaged(String what) {
    return new CannotResume(
        "The state of sink '%1$s' in database %2$s is damaged: %3$s. Restore the target from a backup, state database included. Or keep the tables: run lockstep release --sink '%1$s' --forget --abandon-backlog, set existing.tables=adopt and resume the connector. The sink then replaces the rows that differ, and saves them in displaced_rows."
            .formatted(connector, Names.quote(database), what),
        CannotResume.TOPIC_END);
  }
}

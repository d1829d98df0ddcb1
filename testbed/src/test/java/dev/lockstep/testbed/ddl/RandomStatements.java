package dev.lockstep.testbed.ddl;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.mysql.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;

/**
 * DDL and DML over a few names. It keeps no model: a statement that does not fit the tables as they
 * are fails on the source, and so never reaches the binlog.
 */
public final class RandomStatements {
  /** The tables of an online schema change, which a source must leave out. */
  static final String SHADOWS = "_(new|old)";

  private static final String SWAP = "an online schema change";

  private static final List<String> TYPES =
      List.of(
          "INT",
          "BIGINT NOT NULL DEFAULT 7",
          "VARCHAR(30) DEFAULT 'é'",
          "VARCHAR(40) CHARACTER SET latin1",
          "DECIMAL(12, 2)",
          "DOUBLE",
          "VARBINARY(60)");

  private static final String COLUMNS =
      "(id INT NOT NULL, up INT, c0 INT, c1 VARCHAR(30), PRIMARY KEY (id))";

  private static final List<String> DDL =
      List.of(
          "CREATE TABLE IF NOT EXISTS {t} " + COLUMNS,
          "CREATE TABLE {t} " + COLUMNS + " PARTITION BY HASH (id) PARTITIONS 2",
          "CREATE TABLE {t} LIKE {t}",
          "CREATE TABLE {t} SELECT * FROM {t}",
          "DROP TABLE {t}",
          "TRUNCATE {t}",
          "RENAME TABLE {t} TO {t}",
          "RENAME TABLE t0 TO spare, t1 TO t0, spare TO t1",
          "ALTER TABLE {t} RENAME TO {t}",
          "ALTER TABLE {t} ADD {c} {type}",
          "ALTER TABLE {t} ADD {c} {type} FIRST, ADD INDEX (up)",
          "ALTER TABLE {t} ADD seen TIMESTAMP(6) DEFAULT NOW(6) ON UPDATE NOW(6)",
          "ALTER TABLE {t} DROP {c}",
          "ALTER TABLE {t} MODIFY {c} {type} AFTER id",
          "ALTER TABLE {t} RENAME COLUMN {c} TO {c}",
          "ALTER TABLE {t} CONVERT TO CHARACTER SET utf8mb4 COLLATE utf8mb4_bin",
          "ALTER TABLE {t} DROP PRIMARY KEY",
          "ALTER TABLE {t} ADD PRIMARY KEY (id)",
          "CREATE UNIQUE INDEX u ON {t} (id, {c})",
          "DROP INDEX u ON {t}",
          "ALTER TABLE {t} ADD FOREIGN KEY (up) REFERENCES {t} (id) ON DELETE CASCADE ON UPDATE"
              + " CASCADE",
          "ALTER TABLE {t} ADD FOREIGN KEY (up) REFERENCES {t} (id) ON DELETE SET NULL",
          "ALTER TABLE {t} PARTITION BY HASH (id) PARTITIONS 2",
          "ALTER TABLE {t} TRUNCATE PARTITION p0",
          "ALTER TABLE {t} REMOVE PARTITIONING");

  private static final List<String> WITH_COPIES =
      List.of(
          "ALTER TABLE {t} ADD n INT AUTO_INCREMENT UNIQUE",
          "ALTER TABLE {t} ADD {c} DOUBLE DEFAULT (RAND()), DROP FOREIGN KEY {k}",
          "ALTER TABLE {t} DROP n",
          "ALTER TABLE {t} MODIFY id BIGINT NOT NULL, MODIFY up BIGINT",
          "ALTER TABLE {t} ADD CONSTRAINT {k} FOREIGN KEY (up) REFERENCES {t} (id) ON DELETE"
              + " CASCADE",
          "ALTER TABLE {t} ADD CONSTRAINT {k} FOREIGN KEY (c0) REFERENCES {t} (n) ON DELETE SET"
              + " NULL",
          "ALTER TABLE {t} DROP FOREIGN KEY {k}");

  /** MySQL names an index after its first column, or after its foreign key. */
  private static final List<String> MIGRATIONS =
      List.of(
          "ALTER TABLE {t} ADD INDEX (up)",
          "ALTER TABLE {t} ADD INDEX (up, {c})",
          "ALTER TABLE {t} ADD INDEX ({c}), ADD UNIQUE (id, up)",
          "CREATE INDEX {k} ON {t} (up)",
          "ALTER TABLE {t} DROP INDEX {i}",
          "ALTER TABLE {t} DROP INDEX {i}",
          "ALTER TABLE {t} RENAME INDEX {i} TO {i}",
          "ALTER TABLE {t} ADD CONSTRAINT {k} FOREIGN KEY (up) REFERENCES {t} (id)",
          "ALTER TABLE {t} ADD FOREIGN KEY (c0) REFERENCES {t} (id) ON DELETE SET NULL",
          "ALTER TABLE {t} DROP FOREIGN KEY {k}",
          "ALTER TABLE {t} ADD INDEX ((CAST(c1 AS UNSIGNED)))",
          "ALTER TABLE {t} ADD e ENUM('a', 'b')",
          "ALTER TABLE {t} ADD v INT AS (c1 + 0) VIRTUAL",
          "ALTER TABLE {t} ADD d DATE AS (CAST(c1 AS DATE)) STORED",
          SWAP,
          SWAP);

  private static final List<String> SHADOW_CHANGES =
      List.of(
          "DROP INDEX {i}",
          "ADD INDEX ({c})",
          "ROW_FORMAT=COMPACT",
          "ROW_FORMAT=DYNAMIC COMMENT '{n}'",
          "ADD {c} {type}",
          "ADD CONSTRAINT {k} FOREIGN KEY (up) REFERENCES {t} (id) ON DELETE CASCADE");

  private static final List<String> LENIENT_DML =
      List.of(
          "UPDATE {t} SET c1 = 'n/a' WHERE id >= {n} LIMIT 2",
          "UPDATE {t} SET c1 = '2023-02-30' WHERE id >= {n} LIMIT 1",
          "UPDATE {t} SET e = 'unknown' WHERE id >= {n} LIMIT 2");

  private static final List<String> SQL_MODES =
      List.of("DEFAULT", "''", "''", "'ALLOW_INVALID_DATES'");

  private static final List<String> DML =
      List.of(
          "INSERT IGNORE INTO {t} (id, up) VALUES ({n}, NULL), ({n}, {n}), ({n}, {n}), ({n}, {n})",
          "INSERT INTO {t} (id, {c}) VALUES ({n}, {n}) ON DUPLICATE KEY UPDATE up = {n}",
          "REPLACE INTO {t} (id, {c}) VALUES ({n}, {n})",
          "UPDATE {t} SET {c} = {n} WHERE id > {n}",
          "UPDATE {t} SET up = {n} WHERE id = {n}",
          "UPDATE {t} SET id = {n} WHERE id >= {n} LIMIT 1",
          "DELETE FROM {t} WHERE id >= {n} LIMIT 2");

  private static final Pattern SLOT = Pattern.compile("\\{(\\w+)}");

  private final Random random;

  private final List<String> definitions = new ArrayList<>(DDL);

  private final List<String> changes = new ArrayList<>(DML);
  private boolean lenient;

  /** All of its DDL is replayable. */
  RandomStatements(long seed) {
    random = new Random(seed);
  }

  /** Some of its DDL has tables copied again, and foreign keys come and go. */
  public static RandomStatements withCopies(long seed) {
    RandomStatements statements = new RandomStatements(seed);
    Collections.nCopies(5, WITH_COPIES).forEach(statements.definitions::addAll);
    return statements;
  }

  /**
   * With unnamed and implicit indexes, tables that are swapped in from outside the scope, and
   * lenient sessions.
   */
  static RandomStatements withMigrations(long seed) {
    RandomStatements statements = new RandomStatements(seed);
    Collections.nCopies(3, MIGRATIONS).forEach(statements.definitions::addAll);
    statements.changes.addAll(LENIENT_DML);
    statements.lenient = true;
    return statements;
  }

  /** Runs statements until this many of the DDL among them have succeeded. */
  public void run(Connection session, int ddl) throws SQLException {
    for (int done = 0; done < ddl; ) {
      if (attempt(session, definitions)) {
        done++;
        if (lenient) {
          Queries.execute(session, "SET sql_mode = " + pick(SQL_MODES));
        }
        Queries.execute(session, "SET foreign_key_checks = ?", random.nextInt(8) == 0 ? 0 : 1);
        for (int i = 0; i < 15; i++) {
          attempt(session, changes);
        }
        Queries.execute(session, "SET foreign_key_checks = 1");
      }
    }
  }

  private boolean attempt(Connection session, List<String> templates) throws SQLException {
    String template = pick(templates);
    return template.equals(SWAP) ? swap(session, fill("t")) : attempt(session, template);
  }

  /** A parent is dropped before the swap, so that its children do not follow it out of scope. */
  private boolean swap(Connection session, String table) throws SQLException {
    if (!attempt(session, "CREATE TABLE _new LIKE " + table)) {
      return false;
    }
    attempt(session, "ALTER TABLE _new " + pick(SHADOW_CHANGES));
    attempt(session, "INSERT IGNORE INTO _new (id, up) SELECT id, up FROM " + table);
    Queries.execute(session, "SET foreign_key_checks = 0");
    boolean parent =
        Queries.string(
                session,
                "SELECT 1 FROM information_schema.key_column_usage WHERE referenced_table_schema ="
                    + " DATABASE() AND referenced_table_name = ?",
                table)
            != null;
    boolean swapped =
        parent
            ? attempt(session, "DROP TABLE " + table)
                && attempt(session, "RENAME TABLE _new TO " + table)
            : attempt(session, "RENAME TABLE %1$s TO _old, _new TO %1$s".formatted(table));
    Queries.execute(session, "DROP TABLE IF EXISTS _new, _old");
    Queries.execute(session, "SET foreign_key_checks = 1");
    return swapped;
  }

  private boolean attempt(Connection session, String template) throws SQLException {
    try {
      Queries.execute(session, SLOT.matcher(template).replaceAll(m -> fill(m.group(1))));
      return true;
    } catch (SQLException e) {
      if (Failures.isTransient(e) || e.getErrorCode() == MysqlErrorNumbers.ER_PARSE_ERROR) {
        throw e;
      }
      return false;
    }
  }

  private String fill(String slot) {
    return switch (slot) {
      case "t" -> "t" + random.nextInt(5);
      case "c" -> "c" + random.nextInt(4);
      case "k" -> "k" + random.nextInt(2);
      case "i" -> pick(List.of("up", "up_2", "c0", "c1", "k0", "k1", "id"));
      case "type" -> pick(TYPES);
      default -> Integer.toString(random.nextInt(12));
    };
  }

  private String pick(List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}

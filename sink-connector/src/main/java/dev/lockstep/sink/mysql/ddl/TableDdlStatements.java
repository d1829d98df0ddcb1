package dev.lockstep.sink.mysql.ddl;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import dev.lockstep.common.Refusal;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.schema.CreateTableParser;
import dev.lockstep.common.schema.IndexClause;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.sink.diff.Definitions;
import dev.lockstep.sink.diff.SchemaDiff;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The DDL that the sink writes itself. Each statement commits, and leaves the session as it was.
 */
public final class TableDdlStatements {
  private static final Logger LOG = LoggerFactory.getLogger(TableDdlStatements.class);
  private static final int ALTERS_GENERATED_KEY = 4110;
  private static final List<String> KEY_RULES =
      List.of("sql_generate_invisible_primary_key", "sql_require_primary_key");

  private TableDdlStatements() {}

  /**
   * Creates the table, and its database if that is missing. Its parents need not exist yet.
   *
   * @param autoIncrement the first id that the table is to issue
   */
  public static void create(
      Connection connection, TableDefinition definition, @Nullable BigInteger autoIncrement)
      throws SQLException {
    try (SessionVariables session = new SessionVariables(connection)) {
      acceptDefinitions(session);
      createAccepted(connection, definition, autoIncrement);
    }
  }

  /** As {@link #create}, in a session that {@linkplain #acceptDefinitions accepts definitions}. */
  static void createAccepted(
      Connection connection, TableDefinition definition, @Nullable BigInteger autoIncrement)
      throws SQLException {
    CreateTable table = CreateTableParser.parse(definition);
    if (autoIncrement != null) {
      table =
          table.withOptions(
              Stream.concat(table.options().stream(), Stream.of("AUTO_INCREMENT=" + autoIncrement))
                  .toList());
    }
    String statement = ImplicitIndexes.statement(table);
    // Dropping comments can join tokens, so the very text that will run is checked as well.
    CreateTableParser.requirePlain(TokenSpan.of(statement).from(2));
    try (SessionVariables session = new SessionVariables(connection)) {
      acceptKey(session, table);
      try {
        runRelaxing(connection, session, statement);
      } catch (SQLException e) {
        if (e.getErrorCode() != MysqlErrorNumbers.ER_BAD_DB_ERROR) {
          throw e;
        }
        createDatabaseIfMissing(connection, definition.id().database(), null);
        runRelaxing(connection, session, statement);
      }
    }
  }

  /**
   * Turns a strict setting off only if it is in the way, since the source must have had it off too.
   */
  private static void runRelaxing(Connection connection, SessionVariables session, String statement)
      throws SQLException {
    Set<Integer> met = new HashSet<>();
    while (true) {
      try {
        Queries.execute(connection, statement);
        return;
      } catch (SQLException e) {
        if (!met.add(e.getErrorCode())) {
          throw e;
        }
        switch (e.getErrorCode()) {
          case MysqlErrorNumbers.ER_TOO_BIG_ROWSIZE -> session.override("innodb_strict_mode", 0);
          case MysqlErrorNumbers.ER_DUPLICATED_VALUE_IN_TYPE ->
              session.override("sql_mode", Endpoint.LENIENT_SQL_MODE);
          case ALTERS_GENERATED_KEY -> session.override("sql_generate_invisible_primary_key", 0);
          default -> throw e;
        }
      }
    }
  }

  /**
   * Alters the table under a lenient sql_mode, which a session on the source may have needed for
   * its rows or its labels.
   */
  public static void alter(Connection connection, TableDefinition definition, String clauses)
      throws SQLException {
    CreateTableParser.requirePlain(TokenSpan.of(clauses));
    try (SessionVariables session = new SessionVariables(connection)) {
      acceptDefinitions(session);
      acceptKey(session, CreateTableParser.parse(definition));
      session.override("sql_mode", Endpoint.LENIENT_SQL_MODE);
      runRelaxing(connection, session, "ALTER TABLE " + definition.id() + " " + clauses);
    }
  }

  /**
   * Sets the next id, which MySQL keeps above those in the table. This commits. It waits only a
   * second for the table's metadata lock, since every new reader queues behind it meanwhile.
   */
  public static void setAutoIncrement(
      Connection connection, TableDefinition definition, BigInteger next) throws SQLException {
    try (SessionVariables session = new SessionVariables(connection)) {
      session.override("lock_wait_timeout", 1);
      alter(connection, definition, "AUTO_INCREMENT=" + next);
    }
  }

  /** Turns off what would make the target reject or change a definition that the source has. */
  static void acceptDefinitions(SessionVariables session) throws SQLException {
    session.override("sql_mode", Endpoint.SQL_MODE);
    session.override("time_zone", "+00:00");
    session.override("explicit_defaults_for_timestamp", 1);
    session.override("foreign_key_checks", 0);
    session.override("restrict_fk_on_non_standard_key", 0);
  }

  private static void acceptKey(SessionVariables session, CreateTable table) throws SQLException {
    if (table.indexes().stream().noneMatch(IndexClause::isPrimary)) {
      for (String rule : KEY_RULES) {
        session.override(rule, 0);
      }
    }
  }

  /** The variables that are on for new sessions, of those that demand a primary key. */
  public static List<String> keyRules(Connection connection) throws SQLException {
    return Queries.list(
        connection,
        "SHOW GLOBAL VARIABLES WHERE Value = 'ON' AND Variable_name IN (?, ?)",
        row -> row.getString(1),
        KEY_RULES.toArray());
  }

  /**
   * Builds the indexes that the table lacks. What is missing is read from the target, so it can run
   * twice.
   */
  public static void addMissingIndexes(Connection connection, TableDefinition wanted)
      throws SQLException {
    TableDefinition actual = new Catalog(connection).definition(wanted.id());
    if (actual == null) {
      throw new Refusal(
          "Target table %s was dropped during its copy. Restart the task to copy it again."
              .formatted(wanted.id()));
    }
    actual = Definitions.withoutColumns(actual, Definitions.optionalExtraColumns(wanted, actual));
    Optional<SchemaDiff> foreign =
        SchemaDiff.between(Definitions.withoutPlainIndexes(wanted), actual);
    if (foreign.isPresent()) {
      throw new Refusal(foreign.get().message(keyRules(connection)));
    }
    Optional<SchemaDiff> missing = SchemaDiff.between(wanted, actual);
    if (missing.isPresent()) {
      LOG.info("Building the indexes of {}", wanted.id());
      alter(connection, wanted, missing.get().clauses());
    }
  }

  /** Creates the database with this default collation, or alters it to have that. */
  public static void defineDatabase(Connection connection, String database, String collation)
      throws SQLException {
    createDatabaseIfMissing(connection, database, collation);
    if (!collation.equals(new Catalog(connection).databaseCollation(database))) {
      Queries.execute(
          connection,
          "ALTER DATABASE " + Names.quote(database) + " COLLATE " + Names.quote(collation));
    }
  }

  /**
   * Checks for the database first, since even IF NOT EXISTS waits for every open transaction in it.
   */
  static void createDatabaseIfMissing(
      Connection connection, String database, @Nullable String collation) throws SQLException {
    if (new Catalog(connection).databaseCollation(database) == null) {
      Queries.execute(
          connection,
          "CREATE DATABASE IF NOT EXISTS "
              + Names.quote(database)
              + (collation == null ? "" : " COLLATE " + Names.quote(collation)));
    }
  }
}

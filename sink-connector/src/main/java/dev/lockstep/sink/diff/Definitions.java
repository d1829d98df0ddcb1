package dev.lockstep.sink.diff;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.schema.CreateTableParser;
import dev.lockstep.common.schema.IndexClause;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.DatabaseRename;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.value.ColumnDefinition;
import dev.lockstep.sink.mysql.ddl.SessionVariables;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes a source's table definitions to a target. */
public final class Definitions {
  private Definitions() {}

  /** The definition under the target's names, those of its parents included. */
  public static TableDefinition renamed(TableDefinition definition, DatabaseRename rename) {
    CreateTable table = CreateTableParser.parse(definition).renamed(rename);
    return table.definitionWith(definition.columns());
  }

  /** The definition without the non-unique indexes on columns that nothing else depends on. */
  public static TableDefinition withoutPlainIndexes(TableDefinition definition) {
    CreateTable table = CreateTableParser.parse(definition);
    List<String> counters =
        definition.columns().stream()
            .filter(ColumnDefinition::autoIncrement)
            .map(ColumnDefinition::name)
            .toList();
    List<IndexClause> needed =
        table.indexes().stream()
            .filter(
                index ->
                    !index.clause().at(0, "KEY")
                        || index.columns().isEmpty()
                        || index
                            .columns()
                            .get(0)
                            .column()
                            .equalsIgnoreCase(String.join("", counters)))
            .toList();
    if (needed.size() == table.indexes().size() || !table.foreignKeys().isEmpty()) {
      return definition;
    }
    return table.with(table.columns(), needed, table.checks()).definitionWith(definition.columns());
  }

  public static boolean isEncrypted(TableDefinition definition) {
    return CreateTableParser.parse(definition).options().contains(CreateTable.ENCRYPTED);
  }

  public static TableDefinition withoutEncryption(TableDefinition definition) {
    CreateTable table = CreateTableParser.parse(definition);
    return table
        .withOptions(
            table.options().stream()
                .filter(option -> !option.equals(CreateTable.ENCRYPTED))
                .toList())
        .definitionWith(definition.columns());
  }

  /** The indexes of {@code actual} whose names {@code wanted} lacks. */
  public static List<String> extraIndexes(TableDefinition wanted, TableDefinition actual) {
    List<IndexClause> expected = CreateTableParser.parse(wanted).indexes();
    return CreateTableParser.parse(actual).indexes().stream()
        .map(IndexClause::name)
        .filter(name -> expected.stream().noneMatch(index -> index.name().equalsIgnoreCase(name)))
        .toList();
  }

  /**
   * * Creates the table under the definition's id, and its database if that is missing. Its parents
   * need not exist yet. Like all DDL, this commits. The session's settings are left as they were.
   */
  public static void create(Connection connection, TableDefinition definition) throws SQLException {
    create(connection, definition, null);
  }

  /**
   * As {@link #create(Connection, TableDefinition)}, with the first id that the table is to issue.
   */
  public static void create(
      Connection connection, TableDefinition definition, @Nullable BigInteger autoIncrement)
      throws SQLException {
    CreateTable table = CreateTableParser.parse(definition);
    if (autoIncrement != null) {
      table =
          table.withOptions(
              Stream.concat(table.options().stream(), Stream.of("AUTO_INCREMENT=" + autoIncrement))
                  .toList());
    }
    String statement = table.sql(true);
    // Dropping comments can join tokens, so the very text that will run is checked as well.
    CreateTableParser.requirePlain(TokenSpan.of(statement).from(2));
    try (SessionVariables session = new SessionVariables(connection)) {
      acceptDefinition(session, table);
      new Catalog(connection).createDatabaseIfMissing(definition.id().database(), null);
      try {
        Queries.execute(connection, statement);
      } catch (SQLException e) {
        if (e.getErrorCode() != MysqlErrorNumbers.ER_TOO_BIG_ROWSIZE) {
          throw e;
        }
        session.set("innodb_strict_mode", 0);
        Queries.execute(connection, statement);
      }
    }
  }

  /** Encrypts an existing table, which copies it. This commits. */
  public static void encrypt(Connection connection, TableDefinition definition)
      throws SQLException {
    try (SessionVariables session = new SessionVariables(connection)) {
      acceptDefinition(session, CreateTableParser.parse(definition));
      // Values that a lenient session stored on the source must survive the copy.
      session.set("sql_mode", Endpoint.LENIENT_SQL_MODE);
      Queries.execute(connection, "ALTER TABLE " + definition.id() + " " + CreateTable.ENCRYPTED);
    }
  }

  /**
   * Sets the next id, which MySQL keeps above those in the table. This commits. It waits only a
   * second for the table's metadata lock, since every new reader queues behind it meanwhile.
   */
  public static void setAutoIncrement(
      Connection connection, TableDefinition definition, BigInteger next) throws SQLException {
    try (SessionVariables session = new SessionVariables(connection)) {
      acceptDefinition(session, CreateTableParser.parse(definition));
      session.set("lock_wait_timeout", 1);
      Queries.execute(connection, "ALTER TABLE " + definition.id() + " AUTO_INCREMENT=" + next);
    }
  }

  /** Turns off what would make the target reject or change a definition that the source has. */
  private static void acceptDefinition(SessionVariables session, CreateTable table)
      throws SQLException {
    session.set("sql_mode", Endpoint.SQL_MODE);
    session.set("time_zone", "+00:00");
    session.set("explicit_defaults_for_timestamp", 1);
    session.set("foreign_key_checks", 0);
    session.set("restrict_fk_on_non_standard_key", 0);
    if (table.indexes().stream().noneMatch(IndexClause::isPrimary)) {
      session.set("sql_generate_invisible_primary_key", 0);
      session.set("sql_require_primary_key", 0);
    }
  }
}

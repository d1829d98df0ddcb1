package dev.lockstep.common.schema;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.table.ColumnDefinition;
import dev.lockstep.common.table.DatabaseRename;
import dev.lockstep.common.table.TableDefinition;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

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

  /**
   * Creates the table under the definition's id, and its database if that is missing. Its parents
   * need not exist yet. Like all DDL, this commits. The session's settings are left as they were.
   */
  public static void create(Connection connection, TableDefinition definition) throws SQLException {
    CreateTable table = CreateTableParser.parse(definition);
    String statement = table.sql(true);
    // Dropping comments can join tokens, so the very text that will run is checked as well.
    CreateTableParser.requirePlain(Fragment.of(statement).from(2));
    try (SessionOverrides session = new SessionOverrides(connection)) {
      session.set("sql_mode", Endpoint.SQL_MODE);
      session.set("time_zone", "+00:00");
      session.set("explicit_defaults_for_timestamp", 1);
      session.set("foreign_key_checks", 0);
      session.set("restrict_fk_on_non_standard_key", 0);
      if (table.indexes().stream().noneMatch(IndexClause::isPrimary)) {
        session.set("sql_generate_invisible_primary_key", 0);
        session.set("sql_require_primary_key", 0);
      }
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
}

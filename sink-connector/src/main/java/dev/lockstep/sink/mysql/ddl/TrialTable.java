package dev.lockstep.sink.mysql.ddl;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.schema.CheckClause;
import dev.lockstep.common.schema.ConstraintNames;
import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.schema.CreateTableParser;
import dev.lockstep.common.schema.ForeignKeyClause;
import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Creates an empty twin of a table in the state database, and drops it again. That shows whether
 * the target takes the definition, before the old table is dropped to make room for it. The twin
 * itself cannot be swapped in: a rename would take the foreign keys of the old table's children
 * along.
 */
public final class TrialTable {
  private final TableId id;

  public TrialTable(SinkIdentity sink) {
    this.id = new TableId(sink.stateDatabase(), sink.privateName("try"));
  }

  /**
   * Throws the error that creating the table would meet.
   *
   * @param changing the tables that are about to change, whose columns and names do not count
   */
  public void run(
      Connection connection, Encryption encryption, TableDefinition wanted, Set<TableId> changing)
      throws SQLException {
    CreateTable table = CreateTableParser.parse(wanted);
    requireFreeNames(connection, table, changing);
    drop(connection);
    encryption.create(twin(table, changing).definitionWith(wanted.columns()), null);
    drop(connection);
  }

  /** Its constraints get names of their own, since another sink may be trying the same table. */
  private CreateTable twin(CreateTable table, Set<TableId> changing) {
    TableId absent = new TableId(id.database(), id.name() + "_absent");
    List<ForeignKeyClause> keys = new ArrayList<>();
    for (ForeignKeyClause key : table.foreignKeys()) {
      TableId parent =
          key.parent().equals(table.id())
              ? id
              : changing.contains(key.parent()) ? absent : key.parent();
      keys.add(
          new ForeignKeyClause(id.name() + "_f" + keys.size(), key.columns(), parent, key.rest()));
    }
    List<CheckClause> checks = new ArrayList<>();
    table.checks().forEach(check -> checks.add(check.named(id.name() + "_c" + checks.size())));
    return new CreateTable(
        id,
        table.columns(),
        table.indexes(),
        keys,
        checks,
        table.engine(),
        table.collation(),
        table.options(),
        table.partitioning());
  }

  private static void requireFreeNames(
      Connection connection, CreateTable table, Set<TableId> changing) throws SQLException {
    for (ConstraintNames.Held held : new Catalog(connection).constraints(table.id().database())) {
      if (!changing.contains(held.table())
          && (held.check()
              ? table.checks().stream().anyMatch(c -> c.name().equalsIgnoreCase(held.name()))
              : table.foreignKeys().stream()
                  .anyMatch(key -> key.name().equalsIgnoreCase(held.name())))) {
        throw new SQLException(
            "Table %s has a constraint with the name %s"
                .formatted(held.table(), Names.quote(held.name())),
            "HY000",
            MysqlErrorNumbers.ER_FK_DUP_NAME);
      }
    }
  }

  private void drop(Connection connection) throws SQLException {
    Queries.execute(connection, "DROP TABLE IF EXISTS " + id);
  }
}

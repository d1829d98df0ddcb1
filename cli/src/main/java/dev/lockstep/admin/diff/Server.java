package dev.lockstep.admin.diff;

import dev.lockstep.admin.connect.Connector;
import dev.lockstep.common.Refusal;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;

/** A session on a connector's server. Its catalog keeps what all tables have in common. */
record Server(Connection connection, Catalog catalog) implements AutoCloseable {
  static Server of(Connector connector) {
    try {
      Connection connection = connector.endpoint().connect(Duration.ZERO);
      return new Server(connection, new Catalog(connection));
    } catch (SQLException e) {
      throw connector.unreadable(e);
    }
  }

  TableDefinition definition(TableId table) throws SQLException {
    TableDefinition definition = catalog.definition(table);
    if (definition == null) {
      throw new Refusal("One of the servers has no table " + table + ".");
    }
    return definition;
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }
}

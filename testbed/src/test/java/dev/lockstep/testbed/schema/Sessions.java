package dev.lockstep.testbed.schema;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.diff.Definitions;
import dev.lockstep.sink.diff.SchemaDiff;
import dev.lockstep.sink.mysql.ddl.TableDdlStatements;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;

/** The connectors' sessions on the shared servers, and a fresh database on each. */
final class Sessions implements AutoCloseable {
  final String from = Shared.source().freshDatabase();
  final String to = Shared.target().freshDatabase();
  final Connection source = connect(Shared.source(), Account.SOURCE);
  final Connection target = connect(Shared.target(), Account.SINK);
  final Catalog sourceCatalog = new Catalog(source);
  final Catalog targetCatalog = new Catalog(target);

  private static Connection connect(MySqlServer server, Account account) {
    Map<String, Object> config =
        Map.of(
            Endpoint.HOSTNAME, "127.0.0.1",
            Endpoint.PORT, server.port(),
            Endpoint.USER, account.user(),
            Endpoint.PASSWORD, account.password());
    try {
      return Endpoint.of(new AbstractConfig(Endpoint.define(new ConfigDef()), config, false))
          .connect();
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  void onSource(String... statements) {
    Shared.source().execute(inDatabase(from, statements));
  }

  void onTarget(String... statements) {
    Shared.target().execute(inDatabase(to, statements));
  }

  private static String[] inDatabase(String database, String[] statements) {
    String[] all = new String[statements.length + 2];
    all[0] = "USE " + database;
    all[1] = "SET sql_mode = 'STRICT_ALL_TABLES', time_zone = '+00:00'";
    System.arraycopy(statements, 0, all, 2, statements.length);
    return all;
  }

  TableDefinition original(String table) throws SQLException {
    return sourceCatalog.definition(new TableId(from, table));
  }

  TableDefinition wanted(String table) throws SQLException {
    return Definitions.renamed(
        original(table), new RenameRules(Map.of(from, to), Map.of(), NameCase.KEPT));
  }

  Optional<SchemaDiff> diff(String table) throws SQLException {
    return SchemaDiff.between(wanted(table), targetCatalog.definition(new TableId(to, table)));
  }

  /** Creates every source table on the target, and checks that each agrees with its original. */
  void recreateAll() throws SQLException {
    List<TableId> tables = sourceCatalog.tables(List.of(from));
    assertThat(tables).isNotEmpty();
    for (TableId table : tables) {
      TableDefinition wanted = wanted(table.name());
      TableDdlStatements.create(target, wanted, null);
      assertThat(diff(table.name())).isEmpty();
      assertThat(targetCatalog.definition(wanted.id()))
          .usingRecursiveComparison()
          .ignoringFields("create")
          .isEqualTo(wanted);
    }
    assertThat(columns(Shared.target(), to)).isEqualTo(columns(Shared.source(), from));
  }

  /**
   * The columns as the server describes them, independent of the code under test. It gives a
   * TIMESTAMP's default in the time zone of the session that set it, so those are left out.
   */
  private static List<Map<String, String>> columns(MySqlServer server, String database) {
    return server.query(
        """
        SELECT TABLE_NAME, COLUMN_NAME, HEX(COLUMN_TYPE), COLLATION_NAME, IS_NULLABLE, EXTRA, SRS_ID,
          IF(DATA_TYPE = 'timestamp', '', HEX(COLUMN_DEFAULT)), HEX(GENERATION_EXPRESSION)
        FROM information_schema.COLUMNS JOIN information_schema.TABLES USING (TABLE_SCHEMA, TABLE_NAME)
        WHERE TABLE_SCHEMA = ? AND TABLE_TYPE = 'BASE TABLE' ORDER BY 1, ORDINAL_POSITION\
        """,
        database);
  }

  @Override
  public void close() throws SQLException {
    source.close();
    target.close();
  }
}

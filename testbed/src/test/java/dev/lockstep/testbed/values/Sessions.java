package dev.lockstep.testbed.values;

import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.rows.Sql;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.testbed.server.MySqlServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;

/** Sessions set up as the connectors' are. */
final class Sessions {
  private Sessions() {}

  static Connection open(MySqlServer server) throws SQLException {
    Map<String, Object> config =
        Map.of(
            Endpoint.HOSTNAME,
            "127.0.0.1",
            Endpoint.PORT,
            server.port(),
            Endpoint.USER,
            "root",
            "database.ssl.mode",
            "DISABLED");
    return Endpoint.of(new AbstractConfig(Endpoint.define(new ConfigDef()), config, false))
        .connect();
  }

  static void run(Connection session, String sql) throws SQLException {
    new Sql().append(sql).update(session);
  }

  static TableDefinition definition(Connection session, TableId table) throws SQLException {
    return new Catalog(session).definition(table);
  }

  /** Creates a table in a fresh database. */
  static TableSql create(MySqlServer server, Connection session, String columns)
      throws SQLException {
    TableId id = new TableId(server.freshDatabase(), "t");
    run(session, "CREATE TABLE " + id + " (" + columns + ") CHARSET utf8mb4");
    return new TableSql(definition(session, id));
  }

  static List<Row> rows(Connection session, TableSql table, KeyRange range, int limit)
      throws SQLException {
    List<Row> rows = new ArrayList<>();
    table.readRows(session, range, limit, rows::add);
    return rows;
  }

  /** A row's values in a form that an assertion can print. */
  static List<String> shown(Row row) {
    return IntStream.range(0, row.size())
        .mapToObj(row::get)
        .map(
            value ->
                value instanceof byte[] bytes
                    ? "0x" + HexFormat.of().formatHex(bytes)
                    : value instanceof String ? "'" + value + "'" : String.valueOf(value))
        .toList();
  }

  static List<String> sorted(List<Row> rows) {
    return rows.stream().map(row -> shown(row).toString()).sorted().toList();
  }
}

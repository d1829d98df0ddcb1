package dev.lockstep.testbed.compare;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.testbed.server.MySqlServer;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One of the two databases, in a session that hands over stored bytes unconverted. */
final class Side implements AutoCloseable {
  /** A JSON column is read twice, since its text does not show which types it holds. */
  private static final String JSON_TYPES = "json types";

  record Column(String name, String type) {
    String expression() {
      return switch (type) {
        // MySQL prints only six digits of a FLOAT, and only D decimals of a DOUBLE(M,D).
        case "float", "double" -> "CAST(" + quote(name) + " AS DOUBLE)";
        case "enum", "set" -> "CAST(" + quote(name) + " AS UNSIGNED)";
        case JSON_TYPES ->
            "CONCAT_WS(';', JSON_TYPE(%s), %s, %s)"
                .formatted(quote(name), typesAt("$**.*"), typesAt("$**[*]"));
        default -> quote(name);
      };
    }

    private String typesAt(String path) {
      return ("(SELECT SHA2(GROUP_CONCAT(node_number, JSON_TYPE(node_value)), 256) FROM"
              + " JSON_TABLE(%s, '%s' COLUMNS (node_number FOR ORDINALITY, node_value JSON PATH"
              + " '$')) nodes)")
          .formatted(quote(name), path);
    }

    String label() {
      return type.equals(JSON_TYPES) ? "types in " + name : name;
    }
  }

  private final MySqlServer server;
  private final String database;
  private final Connection connection;

  Side(MySqlServer server, String database) throws SQLException {
    this.server = server;
    this.database = database;
    connection = server.connect();
    try (Statement statement = connection.createStatement()) {
      statement.execute("SET time_zone = '+00:00', sql_mode = '', character_set_results = NULL");
      statement.execute("SET group_concat_max_len = 4294967295");
    }
  }

  static String quote(String name) {
    return "`" + name.replace("`", "``") + "`";
  }

  /** An expression for the database's name that means the same under every sql_mode. */
  String nameLiteral() {
    return "_utf8mb3 x'" + HexFormat.of().formatHex(database.getBytes(UTF_8)) + "'";
  }

  String qualified(String table) {
    return quote(database) + "." + quote(table);
  }

  List<Column> columns(String table, boolean virtualToo) {
    List<Column> columns = new ArrayList<>();
    server
        .query(
            "SELECT column_name AS n, data_type AS t FROM information_schema.columns WHERE"
                + " table_schema = ? AND table_name = ? AND (? OR extra NOT LIKE 'VIRTUAL%') ORDER"
                + " BY ordinal_position",
            database, table, virtualToo)
        .forEach(
            row -> {
              Column column =
                  new Column(String.valueOf(row.get("n")), String.valueOf(row.get("t")));
              columns.add(column);
              if (column.type().equals("json")) {
                columns.add(new Column(column.name(), JSON_TYPES));
              }
            });
    return columns;
  }

  /** Streams a query's rows, one at a time. */
  void scan(String sql, Consumer<List<byte @Nullable []>> consumer) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.setEscapeProcessing(false);
      statement.setFetchSize(Integer.MIN_VALUE);
      ResultSet result = statement.executeQuery(sql);
      int width = result.getMetaData().getColumnCount();
      while (result.next()) {
        List<byte @Nullable []> row = new ArrayList<>(width);
        for (int i = 1; i <= width; i++) {
          row.add(result.getBytes(i));
        }
        consumer.accept(row);
      }
    }
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }
}

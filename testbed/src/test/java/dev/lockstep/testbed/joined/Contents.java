package dev.lockstep.testbed.joined;

import dev.lockstep.testbed.server.MySqlServer;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** What a server holds, read by plain SQL. */
final class Contents {
  private Contents() {}

  static List<String> columns(MySqlServer server, String database, String table) {
    return server.column(
        "SELECT column_name FROM information_schema.columns WHERE table_schema = ? AND table_name ="
            + " ? ORDER BY ordinal_position",
        database,
        table);
  }

  /** Each row as text, with the type of the value in its document, in order. */
  static List<String> rows(MySqlServer server, String table, List<String> columns, String filter) {
    return server
        .query(
            "SELECT %s, JSON_TYPE(doc->'$.v') AS type FROM %s WHERE %s"
                .formatted(String.join(", ", columns), table, filter))
        .stream()
        .map(Map::toString)
        .sorted()
        .toList();
  }

  /** All rows of all tables of a database. */
  static String of(MySqlServer server, String database) {
    return server.tables(database).stream()
        .map(table -> server.query("SELECT * FROM " + database + ".`" + table + "`").toString())
        .collect(Collectors.joining("\n"));
  }
}

package dev.lockstep.testbed.joined.real;

import dev.lockstep.testbed.joined.Platform;
import dev.lockstep.testbed.server.MySqlServer;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A database on a real server, read by plain SQL.
 *
 * @param opening the statements with which each session that writes begins
 */
record RealDatabase(MySqlServer server, String name, List<String> opening)
    implements Platform.Database {
  @Override
  public void execute(String... statements) {
    server.execute(
        Stream.of(opening, List.of("USE " + name), List.of(statements))
            .flatMap(List::stream)
            .toArray(String[]::new));
  }

  @Override
  public List<String> tables() {
    return server.tables(name);
  }

  @Override
  public List<String> columns(String table) {
    return server.column(
        "SELECT column_name FROM information_schema.columns WHERE table_schema = ? AND table_name ="
            + " ? ORDER BY ordinal_position",
        name,
        table);
  }

  /** Each row also has the type of the value in its document, which the text does not show. */
  @Override
  public List<Map<String, String>> rows(String table) {
    return server.query(
        "SELECT *, JSON_TYPE(doc->'$.v') AS doc_type FROM %s.%s".formatted(name, table));
  }
}

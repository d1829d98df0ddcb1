package dev.lockstep.testbed.compare;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.testbed.server.MySqlServer;
import java.sql.SQLException;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * What SHOW CREATE TABLE prints, without the AUTO_INCREMENT counter, and without a column's
 * character set where its collation follows, which MySQL prints or not by how the column was made.
 */
public final class ShowCreate {
  private static final int NO_SUCH_TABLE = 1146;

  private ShowCreate() {}

  /** By table name. A table that is dropped meanwhile is left out. */
  public static Map<String, String> of(
      MySqlServer server, String database, Predicate<String> filter) {
    Map<String, String> printed = new TreeMap<>();
    try (Side side = new Side(server, database)) {
      for (String table : server.tables(database).stream().filter(filter).toList()) {
        try {
          side.scan(
              "SHOW CREATE TABLE " + side.qualified(table),
              row ->
                  printed.put(
                      table,
                      new String(Objects.requireNonNull(row.get(1)), UTF_8)
                          .replaceFirst(" AUTO_INCREMENT=\\d+", "")
                          .replaceAll("CHARACTER SET \\w+ (?=COLLATE)", "")));
        } catch (SQLException e) {
          if (e.getErrorCode() != NO_SUCH_TABLE) {
            throw e;
          }
        }
      }
    } catch (SQLException e) {
      throw new IllegalStateException("Could not read " + database, e);
    }
    return printed;
  }
}

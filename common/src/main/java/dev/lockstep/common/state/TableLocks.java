package dev.lockstep.common.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.Slices;
import dev.lockstep.common.table.TableId;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The named locks that a running sink holds, one for each of its tables. Any account can test them,
 * so they show a sink whose state database that account cannot read. They block no statement.
 */
public final class TableLocks {
  private static final int PER_STATEMENT = 200;

  private TableLocks() {}

  /**
   * Takes the locks. Returns a table whose lock another session holds, or null if all were free.
   */
  public static @Nullable TableId acquire(Connection connection, Collection<TableId> tables)
      throws SQLException {
    for (TableId busy : matching(connection, tables, "GET_LOCK('%s', 0) = 0")) {
      // A session that was killed a moment ago may not have let go of all its locks yet.
      if (!matching(connection, List.of(busy), "GET_LOCK('%s', 2) = 0").isEmpty()) {
        return busy;
      }
    }
    return null;
  }

  public static void unlock(Connection connection, Collection<TableId> tables) throws SQLException {
    matching(connection, tables, "RELEASE_LOCK('%s') = 1");
  }

  /** Returns those of the tables that a running sink owns. */
  public static List<TableId> held(Connection connection, Collection<TableId> tables)
      throws SQLException {
    return matching(connection, tables, "IS_FREE_LOCK('%s') = 0");
  }

  private static List<TableId> matching(
      Connection connection, Collection<TableId> tables, String condition) throws SQLException {

    List<TableId> matching = new ArrayList<>();
    for (List<TableId> some : Slices.of(List.copyOf(tables), PER_STATEMENT)) {
      String query =
          some.stream()
              .map(table -> "IF(" + condition.formatted(name(table)) + ", 'y', 'n')")
              .collect(Collectors.joining(", ", "SELECT CONCAT(", ")"));
      String answers = requireNonNull(Queries.string(connection, query));
      IntStream.range(0, some.size())
          .filter(i -> answers.charAt(i) == 'y')
          .forEach(i -> matching.add(some.get(i)));
    }
    return matching;
  }

  private static String name(TableId table) {
    return "lockstep_table_" + UUID.nameUUIDFromBytes(table.toString().getBytes(UTF_8));
  }
}

package dev.lockstep.sink.mysql.write;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.schema.SessionDependence;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.tables.TargetTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes rows whose generated columns or checks depend on the session. No client can assign such a
 * column, and the binlog does not say in which time zone the source computed it. So the rows are
 * read back, and zones are tried until one gives the source's values.
 */
final class ComputedRows {
  private static final String UTC = "+00:00";
  private static final String DIFFERS = "45000";

  /** A duplicate key, a value that fits no partition, and a failed CHECK. */
  private static final Set<Integer> MAY_BE_THE_ZONE = Set.of(1062, 1526, 3819);

  /** Whole hours come first, and nearer ones before farther. */
  private static final List<String> OFFSETS =
      IntStream.rangeClosed(-13 * 4, 14 * 4)
          .filter(quarters -> quarters != 0)
          .boxed()
          .sorted(Comparator.comparing((Integer n) -> n % 4 != 0).thenComparingInt(Math::abs))
          .map(quarters -> ZoneOffset.ofTotalSeconds(quarters * 900).getId())
          .toList();

  /** One statement that inserts the rows. */
  interface Insert {
    void of(List<Row> rows) throws SQLException;
  }

  private final Connection connection;
  private final TableStatements statements;

  /** For each table, the time zones to try, beginning with the one that last worked. */
  private final Map<TableId, List<String>> zones = new HashMap<>();

  ComputedRows(Connection connection, TableStatements statements) {
    this.statements = statements;
    this.connection = connection;
  }

  /**
   * Writes all of the rows or none. Only a single row is tried in other time zones. Several rows
   * get one try, and fail with an error that {@link RowWriter#rejects} accepts, so that the caller
   * splits them.
   */
  void write(TargetTable table, List<Row> rows, Insert insert) throws SQLException {
    List<String> candidates = zonesFor(table);
    Queries.execute(connection, "SAVEPOINT computed");
    SQLException first = attempt(table, rows, candidates.get(0), insert);
    if (first == null) {
      return;
    }
    if (rows.size() == 1
        && (DIFFERS.equals(first.getSQLState())
            || MAY_BE_THE_ZONE.contains(first.getErrorCode()))) {
      for (int i = 1; i < candidates.size(); i++) {
        if (attempt(table, rows, candidates.get(i), insert) == null) {
          candidates.add(0, candidates.remove(i));
          return;
        }
      }
    }
    throw first;
  }

  private List<String> zonesFor(TargetTable table) throws SQLException {
    if (!table.dependence().zoneMayVary()) {
      return List.of(UTC);
    }
    List<String> known = zones.get(table.target());
    if (known == null) {
      // The server's own zone knows about summer time, and is often the source's.
      String own = requireNonNull(Queries.string(connection, "SELECT @@GLOBAL.time_zone"));
      known = new ArrayList<>(Stream.concat(Stream.of(UTC, own), OFFSETS.stream()).toList());
      zones.put(table.target(), known);
    }
    return known;
  }

  /** Returns why the rows were not written, or null if they were. */
  private @Nullable SQLException attempt(
      TargetTable table, List<Row> rows, String zone, Insert insert) throws SQLException {
    try {
      if (zone.equals(UTC)) {
        insert.of(rows);
      } else {
        insertIn(zone, rows.stream().map(row -> withOffsets(table, row)).toList(), insert);
      }
    } catch (SQLException e) {
      if (!RowWriter.rejects(e)) {
        throw e;
      }
      return e;
    }
    if (storedExactly(table, rows)) {
      return null;
    }
    Queries.execute(connection, "ROLLBACK TO computed");
    return differs(table);
  }

  private void insertIn(String zone, List<Row> rows, Insert insert) throws SQLException {
    Queries.execute(connection, "SET SESSION time_zone = ?", zone);
    try {
      insert.of(rows);
    } finally {
      if (!connection.isClosed()) {
        Queries.execute(connection, "SET SESSION time_zone = ?", UTC);
      }
    }
  }

  /** Appends +00:00 to each TIMESTAMP value, so that it means the same instant in any time zone. */
  private static Row withOffsets(TargetTable table, Row row) {
    Row offset = row;
    for (int i : table.dependence().timestamps()) {
      if (row.get(i) instanceof String instant && !instant.startsWith("0000")) {
        offset = offset.with(List.of(i), new Row(instant + UTC));
      }
    }
    return offset;
  }

  /**
   * TIMESTAMP columns are compared too: in the hour that repeats when summer time ends, MySQL may
   * store the other instant.
   */
  private boolean storedExactly(TargetTable table, List<Row> rows) throws SQLException {
    TableSql sql = statements.of(table);
    SessionDependence dependence = table.dependence();
    List<Integer> compared =
        Stream.of(
                sql.layout().key().stream(),
                dependence.columns().stream(),
                dependence.timestamps().stream()
                    .filter(i -> !requireNonNull(table.definition()).columns().get(i).generated()))
            .flatMap(columns -> columns)
            .toList();
    List<Row> keys = rows.stream().map(sql.layout()::keyOf).toList();
    Set<Row> held = new HashSet<>(sql.select(connection, compared, out -> sql.keyIn(out, keys)));
    return rows.stream().allMatch(row -> held.contains(row.project(compared)));
  }

  private static SQLException differs(TargetTable table) {
    String columns =
        table.dependence().columns().stream()
            .map(i -> table.layout().quoted(i))
            .collect(Collectors.joining(", ", "(", ")"));
    return new SQLException(
        "the target computes a generated column "
            + columns
            + " otherwise than the source did; give the target the time_zone,"
            + " div_precision_increment, default_week_format and lc_time_names of the sessions that"
            + " write to the source, or make the column VIRTUAL there and drop the table on the"
            + " target",
        DIFFERS);
  }
}

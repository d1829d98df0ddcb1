package dev.lockstep.sink.mysql.write;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.Slices;
import dev.lockstep.common.rows.HashSql;
import dev.lockstep.common.rows.Sql;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.value.ColumnType;
import dev.lockstep.common.value.JsonType;
import dev.lockstep.common.value.OpaqueType;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.tables.TargetTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * Deletes rows by their values from a table without a key, where each statement may scan the table.
 *
 * <p>Many rows take two scans. The first reads candidates with their hashes, which are compared
 * here byte for byte; the second deletes by those hashes. That takes all copies of a row, so the
 * ones that are to stay must be put back.
 */
final class KeylessDeleter {
  /** For fewer rows, a scan each is no slower. */
  private static final int MANY = 4;

  /** A row with more copies that are to stay gets a statement of its own. */
  private static final int MAX_PUT_BACK = 100;

  private static final int ROWS_PER_SCAN = 20_000;
  private static final int LONGEST_SEARCHED = 100;
  private static final int SEARCHED_COLUMNS = 2;

  /** A row, and how many copies of it to delete. */
  record Copies(Row row, int count, @Nullable SinkRecord origin) {}

  private final RowWriter writer;
  private final TargetTable table;
  private final TableSql sql;
  private final List<RowChange> toPutBack = new ArrayList<>();

  KeylessDeleter(RowWriter writer, TargetTable table) {
    this.writer = writer;
    this.table = table;
    this.sql = writer.sql(table);
  }

  /** Returns whether the table held every copy that was to be deleted. */
  boolean delete(List<Copies> rows) throws SQLException {
    List<Integer> byMode = table.dependence().byMode();
    boolean allFound = true;
    for (List<Copies> some : Slices.of(rows, rowsPerScan(writer.packetBytes()))) {
      for (Copies left : some.size() < MANY || !byMode.isEmpty() ? some : deleteTogether(some)) {
        long missing = left.count() - deleteAlone(left.row(), left.count(), byMode);
        allFound &=
            missing == 0
                || (!byMode.isEmpty() && deleteAlone(left.row(), missing, List.of()) == missing);
      }
    }
    return allFound;
  }

  static int rowsPerScan(long packetBytes) {
    return (int) Math.max(1, Math.min(ROWS_PER_SCAN, packetBytes / 32 / LONGEST_SEARCHED));
  }

  /** The copies that were deleted along with the others, and that the caller must insert. */
  List<RowChange> toPutBack() {
    return toPutBack;
  }

  private long deleteAlone(Row row, long copies, List<Integer> generated) throws SQLException {
    return writer.change(table, out -> new DeleteSql(sql).copies(out, row, copies, generated));
  }

  /** Returns the rows that it could not delete, and that need a statement each. */
  private List<Copies> deleteTogether(List<Copies> rows) throws SQLException {
    List<Integer> written = sql.writtenColumns();
    // Stored generated columns can give equal rows different hashes.
    Map<Row, Map<Long, Integer>> found = new HashMap<>();
    rows.forEach(each -> found.put(each.row().project(written), new HashMap<>()));
    Consumer<Sql> candidates = candidates(rows);
    HashSql hashSql = new HashSql(sql);
    hashSql.lockHashed(
        writer.connection(),
        candidates,
        (row, hash) -> {
          Map<Long, Integer> copies = found.get(row);
          if (copies != null) {
            copies.merge(hash, 1, Integer::sum);
          }
        });
    List<Copies> left = new ArrayList<>();
    List<Long> hashes = new ArrayList<>();
    List<RowChange> staying = new ArrayList<>();
    long expected = 0;
    for (Copies each : rows) {
      Map<Long, Integer> copies = requireNonNull(found.get(each.row().project(written)));
      int held = copies.values().stream().mapToInt(Integer::intValue).sum();
      if (copies.size() != 1 || held < each.count() || held - each.count() > MAX_PUT_BACK) {
        left.add(each);
        continue;
      }
      hashes.addAll(copies.keySet());
      expected += held;
      staying.addAll(
          Collections.nCopies(
              held - each.count(), new RowChange(table, null, each.row(), false, each.origin())));
    }
    if (hashes.isEmpty()) {
      return rows;
    }
    Queries.execute(writer.connection(), "SAVEPOINT together");
    String delete = "DELETE " + TableSql.RANGE_HINT + "FROM " + table.target() + " WHERE ";
    long deleted =
        writer.change(
            table,
            out -> hashSql.hashIn(out.append(delete).write(candidates).append(" AND "), hashes));
    if (deleted != expected) {
      // Another row has one of the hashes.
      Queries.execute(writer.connection(), "ROLLBACK TO together");
      return rows;
    }
    toPutBack.addAll(staying);
    return left;
  }

  /**
   * A condition that all the rows meet, and few others: on the columns that an index begins with,
   * or that vary most.
   */
  private Consumer<Sql> candidates(List<Copies> rows) {
    Map<Integer, Set<Row>> values = new HashMap<>();
    for (int column : sql.writtenColumns()) {
      if (rows.stream().allMatch(each -> isSearchable(column, each.row().get(column)))) {
        values.put(
            column,
            rows.stream().map(each -> new Row(each.row().get(column))).collect(Collectors.toSet()));
      }
    }
    Set<Integer> indexed =
        sql.indexes().stream()
            .flatMap(index -> index.columns().stream().limit(1))
            .flatMap(part -> sql.layout().positionsOf(List.of(part.column())).stream())
            .collect(Collectors.toSet());
    List<Integer> mostVaried =
        values.keySet().stream()
            .sorted(Comparator.comparing(column -> -requireNonNull(values.get(column)).size()))
            .toList();
    Set<Integer> chosen = new TreeSet<>();
    mostVaried.stream().filter(indexed::contains).limit(SEARCHED_COLUMNS).forEach(chosen::add);
    mostVaried.stream().limit(SEARCHED_COLUMNS).forEach(chosen::add);
    return out -> {
      out.append("TRUE");
      for (int column : chosen) {
        Set<Row> all = requireNonNull(values.get(column));
        sql.in(
            out.append(" AND ("),
            List.of(column),
            all.stream().filter(value -> !value.hasNull()).toList());
        out.append(
            all.stream().anyMatch(Row::hasNull)
                ? " OR " + sql.layout().quoted(column) + " IS NULL)"
                : ")");
      }
    };
  }

  private boolean isSearchable(int column, @Nullable Object value) {
    ColumnType type = sql.layout().type(column);
    int length =
        value instanceof String text
            ? text.length()
            : value instanceof byte[] bytes ? bytes.length : 0;
    return length <= LONGEST_SEARCHED && !(type instanceof JsonType || type instanceof OpaqueType);
  }
}

package dev.lockstep.sink.mysql.write;

import static java.util.Objects.requireNonNull;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import dev.lockstep.common.Refusal;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.rows.Sql;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.destination.VirtualColumnFailure;
import dev.lockstep.sink.destination.WriteReport;
import dev.lockstep.sink.diff.Definitions;
import dev.lockstep.sink.tables.TargetTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Writes rows in multi-row statements, under strict mode. A row that MySQL refuses or warns about
 * is written on its own and read back, so that it is either exact or rejected.
 */
final class RowWriter {
  private static final long MAX_STATEMENT_BYTES = 1 << 20;
  private static final int MAX_KEYS = 2_000;
  private static final int INVALID_DOCUMENT_ID = 182;

  /** Errors about a row whose SQLSTATE does not say so. */
  private static final Set<Integer> REJECTING =
      Set.of(1364, 1366, 1411, 1526, 3643, 3751, 3752, 3819, 3903, 3904, 3905, 3906, 3907);

  private final Connection connection;
  private final TableStatements statements;
  private final Catalog catalog;
  private final ComputedRows computed;
  private final long packetBytes;
  private final long statementBytes;
  private final Executor renderer;

  /** How many warnings and notes the last statement raised. */
  private int warnings;

  RowWriter(Connection connection, TableStatements statements, Executor renderer)
      throws SQLException {
    this.renderer = renderer;
    this.connection = connection;
    this.statements = statements;
    this.catalog = new Catalog(connection);
    this.computed = new ComputedRows(connection, statements);
    this.packetBytes = Sql.packetLimit(connection);
    this.statementBytes = Math.min(MAX_STATEMENT_BYTES, packetBytes / 8);
  }

  long packetBytes() {
    return packetBytes;
  }

  Connection connection() {
    return connection;
  }

  Catalog catalog() {
    return catalog;
  }

  TableSql sql(TargetTable table) {
    return statements.of(table);
  }

  InsertSql inserts(TargetTable table) {
    return statements.inserts(table);
  }

  /** Cuts items into lists of at most so many, whose rows fit one statement. */
  <T> List<List<T>> slices(List<T> items, int most, Function<T, Row> rowOf) {
    List<List<T>> slices = new ArrayList<>();
    for (int from = 0, to = 0; from < items.size(); from = to) {
      long bytes = 0;
      for (; to < items.size() && to - from < most; to++) {
        bytes += rowOf.apply(items.get(to)).estimatedBytes();
        if (bytes > statementBytes && to > from) {
          break;
        }
      }
      slices.add(items.subList(from, to));
    }
    return slices;
  }

  /** Returns the rows that the statement matched. */
  private long run(Sql statement) throws SQLException {
    long rows = statement.update(connection);
    warnings = statement.warnings();
    return rows;
  }

  /**
   * Runs a DELETE, or the UPDATE of a cascade, and returns the rows that it matched. Strict mode
   * refuses even those for a row on which an expression warns.
   */
  long change(TargetTable table, Consumer<Sql> author) throws SQLException {
    Sql statement = new Sql().write(author);
    try {
      return run(statement);
    } catch (SQLException e) {
      if (!rejects(e)) {
        throw e;
      }
    }
    try {
      return SqlModes.in(connection, Endpoint.LENIENT_SQL_MODE, () -> run(statement));
    } catch (SQLException e) {
      suspectVirtualColumns(table, e);
      throw e;
    }
  }

  private static void suspectVirtualColumns(TargetTable table, SQLException inLenientMode) {
    if (Failures.isAboutValue(inLenientMode)
        && !table.departures().virtualDropped()
        && !Definitions.droppableVirtualColumns(requireNonNull(table.definition())).isEmpty()) {
      throw new VirtualColumnFailure(table.target(), Failures.describe(inLenientMode));
    }
  }

  void delete(TargetTable table, List<Row> keys) throws SQLException {
    for (List<Row> some : slices(keys, MAX_KEYS, key -> key)) {
      change(table, out -> new DeleteSql(sql(table)).keys(out, some));
    }
  }

  /** Locks the rows of these keys, and tells whether each is there with its key's very bytes. */
  boolean holdsAll(TargetTable table, List<Row> keys) throws SQLException {
    TableSql tableSql = sql(table);
    for (List<Row> some : slices(keys, MAX_KEYS, key -> key)) {
      List<Row> held =
          tableSql.select(connection, table.layout().key(), out -> tableSql.keyIn(out, some));
      if (!new HashSet<>(held).containsAll(some)) {
        return false;
      }
    }
    return true;
  }

  /**
   * Upserts rows in their order, and changes their keys. Returns false unless each has changed a
   * row that was there, without a warning. The caller must then roll back.
   */
  boolean tryUpdating(TargetTable table, List<Row> rows, Map<Row, Row> newKeys)
      throws SQLException {
    InsertSql inserts = inserts(table);
    try {
      for (List<Row> some : inserts.perStatement(rows, row -> row)) {
        if (inserts.needsOwnStatement(some.get(0))) {
          return false;
        }
        Sql upsert = new Sql();
        inserts.write(upsert, InsertMode.UPSERT, some);
        inserts.changeKeys(upsert, newKeys);
        // MySQL counts an updated row twice, and an inserted or unchanged one once.
        if (run(upsert) != 2L * some.size() || warnings > 0) {
          return false;
        }
      }
      return true;
    } catch (SQLException e) {
      if (!rejects(e) && e.getErrorCode() != INVALID_DOCUMENT_ID) {
        throw e;
      }
      return false;
    }
  }

  /**
   * Writes the after images of one table's changes. With {@link InsertMode#INSERT}, a row that is
   * under one of their keys is taken for a stray one, and deleted.
   */
  void insert(TargetTable table, InsertMode mode, List<RowChange> changes, WriteReport report)
      throws SQLException {
    InsertSql inserts = inserts(table);
    List<RowChange> strict = new ArrayList<>(changes.size());
    for (RowChange change : changes) {
      if (inserts.needsLenientMode(change.image())) {
        insertLeniently(
            report, new Insert(statements, mode, List.of(change)), "MySQL would change a value");
      } else {
        strict.add(change);
      }
    }
    Deque<Insert> waiting = new ArrayDeque<>();
    for (List<RowChange> batch : slices(strict, Integer.MAX_VALUE, RowChange::image)) {
      for (List<RowChange> some : inserts.perStatement(batch, RowChange::image)) {
        waiting.add(new Insert(statements, mode, some));
      }
    }
    while (!waiting.isEmpty()) {
      Insert insert = waiting.remove();
      if (!waiting.isEmpty()) {
        waiting.element().renderOn(renderer);
      }
      insertStrictly(report, insert);
      RowChange first = insert.changes().get(0);
      if (inserts.needsOwnStatement(first.image()) && !storedExactly(first)) {
        markInexact(report, first);
      }
    }
  }

  /**
   * Marks the table as different. The row stays as near as SQL can make it, and no checksum of its
   * range will match.
   */
  private static void markInexact(WriteReport report, RowChange change) {
    report.differs(
        change.table(),
        "In %s, there is a value that no statement can write on the target, such as a TIMESTAMP from before 1970 inside JSON, which is a string there. Change the value on the source."
            .formatted(change.table().layout().describeRow(change.image())));
  }

  private void insertStrictly(WriteReport report, Insert insert) throws SQLException {
    List<RowChange> changes = insert.changes();
    // A rejected row that has no key to delete it by must be rolled back, if the sink is to go on.
    boolean undoable = insert.table().layout().key().isEmpty() && changes.get(0).origin() != null;
    if (undoable) {
      Queries.execute(connection, "SAVEPOINT keyless");
    }
    try {
      execute(insert, canReadBack(insert.table()) ? Endpoint.SQL_MODE : SqlModes.STRICTEST);
    } catch (SQLException e) {
      if (!rejects(e)) {
        throw e;
      } else if (changes.size() == 1) {
        // The source may have stored it leniently, as with a generated column that divides by 0.
        insertLeniently(report, insert, Failures.describe(e));
      } else {
        insertStrictly(report, insert.part(0, changes.size() / 2));
        insertStrictly(report, insert.part(changes.size() / 2, changes.size()));
      }
      return;
    }
    if (warnings == 0) {
      return;
    }
    // Strict mode still rounds and trims, with no more than a note.
    String objection = "MySQL would round or cut a value";
    for (RowChange change : changes) {
      if (!storedExactly(change)) {
        if (undoable) {
          Queries.execute(connection, "ROLLBACK TO keyless");
          for (int i = 0; i < changes.size(); i++) {
            insertLeniently(report, insert.part(i, i + 1), objection);
          }
          return;
        }
        report.reject(change, objection);
        deleteByKey(change.table(), List.of(change.image()));
      }
    }
  }

  private void deleteByKey(TargetTable table, List<Row> rows) throws SQLException {
    if (!table.layout().key().isEmpty()) {
      delete(table, rows.stream().map(table.layout()::keyOf).toList());
    }
  }

  /** False if only a scan could show what a mode has made of the table's generated columns. */
  private static boolean canReadBack(TargetTable table) {
    return table.dependence().byMode().isEmpty() || !table.layout().key().isEmpty();
  }

  private void insertLeniently(WriteReport report, Insert single, String objection)
      throws SQLException {
    RowChange change = single.changes().get(0);
    TargetTable table = change.table();
    Row row = change.image();
    List<Integer> generated = canReadBack(table) ? List.of() : table.dependence().byMode();
    long before =
        table.layout().key().isEmpty() ? sql(table).countExact(connection, row, generated) : 0;
    List<String> modes =
        table.dependence().byMode().isEmpty()
            ? List.of(Endpoint.LENIENT_SQL_MODE)
            : Stream.concat(SqlModes.LENIENT.stream(), SqlModes.FOR_INSTANCES.stream()).toList();
    SQLException failure = null;
    Queries.execute(connection, "SAVEPOINT lenient");
    try (HeldInstances instances = new HeldInstances(connection, table.target())) {
      for (int i = 0; i < modes.size(); i++) {
        if (i >= SqlModes.LENIENT.size()) {
          instances.holdNext();
        }
        try {
          insertAlone(single, modes.get(i));
          if (sql(table).countExact(connection, row, generated) > before) {
            return;
          }
        } catch (SQLException e) {
          if (!rejects(e)) {
            throw e;
          }
          failure = e;
        }
        Queries.execute(connection, "ROLLBACK TO lenient");
      }
    }
    if (failure != null) {
      suspectVirtualColumns(table, failure);
    }
    report.reject(change, failure == null ? objection : Failures.describe(failure));
  }

  private void insertAlone(Insert single, String sqlMode) throws SQLException {
    try {
      execute(single, sqlMode);
    } catch (SQLException e) {
      if (e.getErrorCode() != MysqlErrorNumbers.ER_BAD_NULL_ERROR) {
        throw e;
      }
      // A generated column gave NULL, for which the source has stored its type's empty value.
      if (single.mode() == InsertMode.UPSERT) {
        execute(single.as(InsertMode.UPSERT_IGNORE), sqlMode);
      } else {
        deleteByKey(single.table(), single.rows());
        execute(single.as(InsertMode.IGNORE), sqlMode);
      }
    }
  }

  /**
   * InnoDB raises the AUTO_INCREMENT counter for a row that it stores, and a rollback leaves it so.
   */
  void insertAndUndo(RowChange change) throws SQLException {
    Queries.execute(connection, "SAVEPOINT counter");
    try {
      execute(
          new Insert(statements, InsertMode.REPLACE, List.of(change)), Endpoint.LENIENT_SQL_MODE);
    } catch (SQLException e) {
      // A rejected row that the source no longer has is no reason to stop. The next checksum pass
      // raises the counter.
      if (!rejects(e)) {
        throw e;
      }
    }
    Queries.execute(connection, "ROLLBACK TO counter");
  }

  private void execute(Insert insert, String sqlMode) throws SQLException {
    try {
      executeOnce(insert, sqlMode);
    } catch (SQLException e) {
      if (e.getErrorCode() != MysqlErrorNumbers.ER_DUP_ENTRY
          || insert.mode() != InsertMode.INSERT
          || insert.table().layout().key().isEmpty()) {
        throw e;
      }
      deleteByKey(insert.table(), insert.rows());
      executeOnce(insert, sqlMode);
    }
  }

  private void executeOnce(Insert insert, String sqlMode) throws SQLException {
    TargetTable table = insert.table();
    UnchangedValues unchanged = insert.unchanged();
    if (table.dependence().any()) {
      computed.write(
          table, insert.rows(), rows -> send(table, () -> insert.textFor(rows), sqlMode));
    } else if (unchanged.isEmpty()) {
      send(table, insert::text, sqlMode);
    } else {
      List<Row> rows = unchanged.load(connection, insert.rows());
      send(table, () -> insert.textFor(rows), sqlMode);
      unchanged.forget(connection);
    }
  }

  private void send(TargetTable table, Supplier<Sql> text, String sqlMode) throws SQLException {
    try {
      if (sqlMode.equals(Endpoint.SQL_MODE)) {
        run(text.get());
      } else {
        SqlModes.in(connection, sqlMode, () -> run(text.get()));
      }
    } catch (Refusal e) {
      throw new Refusal(
          "Target table %s cannot take a row. %s".formatted(table.target(), e.getMessage()));
    } catch (SQLException e) {
      if (e.getErrorCode() != INVALID_DOCUMENT_ID) {
        throw e;
      }
      throw new Refusal(
          "Target table %s cannot take a row: InnoDB accepts each value of a declared FTS_DOC_ID column only once, and in rising order. Add the table to the sink's table.exclude.list, or drop that column on the source and the table on the target; then restart the task."
              .formatted(table.target()),
          e);
    }
  }

  private boolean storedExactly(RowChange change) throws SQLException {
    return sql(change.table()).countExact(connection, change.image(), List.of()) > 0;
  }

  /** Whether the error is about the data, and undid no more than its own statement. */
  static boolean rejects(SQLException e) {
    String state = Objects.toString(e.getSQLState(), "");
    return REJECTING.contains(e.getErrorCode())
        || Stream.of("01", "22", "23", "45").anyMatch(state::startsWith);
  }
}

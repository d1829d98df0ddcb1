package dev.lockstep.testbed.bench;

import dev.lockstep.testbed.compare.Comparison;
import dev.lockstep.testbed.server.MySqlServer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntFunction;

/** The server that every contender reads, so that all get the very same rows and backlog. */
final class Source implements AutoCloseable {
  static final String DATABASE = "bench";

  private static final int STATEMENT_CHARACTERS = 400_000;

  final MySqlServer server = Servers.source();
  private final Dataset dataset;
  private final SplittableRandom random = new SplittableRandom(1);
  private final Connection connection;
  private final long rows;
  private int transactions;
  private int pulses;

  Source(Dataset dataset) throws SQLException {
    this.dataset = dataset;
    server.execute(schema().toArray(String[]::new));
    connection =
        DriverManager.getConnection(
            MySqlServer.url(server.port()) + "&allowMultiQueries=true", "root", "");
    connection.setCatalog(DATABASE);
    dataset.fill(this, random);
    rows =
        tables().stream()
            .map(table -> server.value("SELECT COUNT(*) FROM " + DATABASE + "." + table))
            .mapToLong(Long::parseLong)
            .sum();
  }

  /** The dataset's tables, and {@code pulse}, whose rows show how far a target has come. */
  List<String> schema() {
    List<String> statements = new ArrayList<>();
    statements.add("CREATE DATABASE " + DATABASE);
    statements.add("USE " + DATABASE);
    statements.add("CREATE TABLE pulse (id INT NOT NULL PRIMARY KEY)");
    statements.addAll(dataset.schema());
    return statements;
  }

  List<String> tables() {
    return server.tables(DATABASE);
  }

  /** How many rows the dataset began with. */
  long rows() {
    return rows;
  }

  /** Commits so many of the dataset's transactions. */
  void backlog(int count) throws SQLException {
    StringBuilder sql = new StringBuilder();
    for (int i = 1; i <= count; i++) {
      sql.append("BEGIN;").append(dataset.transaction(++transactions, random)).append("COMMIT;");
      if (sql.length() > STATEMENT_CHARACTERS || i == count) {
        run(sql.toString());
        sql.setLength(0);
      }
    }
  }

  /** Commits one transaction, which also adds the returned id to the table {@code pulse}. */
  int pulse() throws SQLException {
    run(
        "BEGIN; %s INSERT INTO pulse VALUES (%d); COMMIT"
            .formatted(dataset.transaction(++transactions, random), ++pulses));
    return pulses;
  }

  /** Returns a query that has a row once a target has all that was committed so far. */
  String mark() throws SQLException {
    run("INSERT INTO pulse VALUES (%d)".formatted(++pulses));
    String query = "SELECT 1 FROM %s.pulse WHERE id = %d".formatted(DATABASE, pulses);
    if (dataset instanceof Sysbench sysbench && sysbench.tableCount() <= Debezium.TASKS) {
      // Each table gets a last change too, since Debezium keeps no order between them.
      run(sysbench.forEachTable("UPDATE %s SET k = -" + pulses + " WHERE id = 1;"));
      return query + sysbench.eachHas("id = 1 AND k = -" + pulses);
    }
    return query;
  }

  /** Waits out the purge and the flushing, which would take a core from whoever comes first. */
  void awaitIdle() {
    Await.until(() -> Measurement.isIdle(server.pid()));
  }

  /** Lets the contender catch up, unless it has, and compares every row. */
  void requireEqual(Contender contender) throws SQLException {
    contender.resume();
    Await.row(contender, mark());
    contender.stop();
    Comparison.of(server, DATABASE, contender.target(), DATABASE).requireEqual();
  }

  void insert(String table, int count, IntFunction<String> values) throws SQLException {
    StringBuilder sql = new StringBuilder();
    for (int id = 1; id <= count; id++) {
      sql.append(sql.isEmpty() ? "INSERT INTO " + table + " VALUES " : ",")
          .append(values.apply(id));
      if (sql.length() > STATEMENT_CHARACTERS || id == count) {
        run(sql.toString());
        sql.setLength(0);
      }
    }
  }

  void run(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.setEscapeProcessing(false);
      statement.execute(sql);
    }
  }

  @Override
  public void close() {
    server.close();
  }
}

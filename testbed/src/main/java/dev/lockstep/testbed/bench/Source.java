package dev.lockstep.testbed.bench;

import dev.lockstep.testbed.server.MySqlServer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The server that every contender reads, so that all get the very same rows and backlog. */
final class Source implements AutoCloseable {
  private static final int ROWS_PER_INSERT = 2_000;

  final MySqlServer server = Servers.source();
  final Shape shape;
  final List<String> tables;
  final int rowsPerTable;
  private final SplittableRandom random = new SplittableRandom(1);
  private final Connection connection;
  private int pulses;

  Source(Shape shape, int rowsPerTable) throws SQLException {
    this(shape, Shape.TABLES, rowsPerTable);
  }

  Source(Shape shape, int tableCount, int rowsPerTable) throws SQLException {
    this.tables = IntStream.rangeClosed(1, tableCount).mapToObj(i -> "t" + i).toList();
    this.shape = shape;
    this.rowsPerTable = rowsPerTable;
    server.execute(shape.schema(tables).toArray(String[]::new));
    connection =
        DriverManager.getConnection(
            MySqlServer.url(server.port()) + "&allowMultiQueries=true", "root", "");
    connection.setCatalog(Shape.DATABASE);
    run("INSERT INTO pulse VALUES (0)");
    insert("owner", Shape.OWNERS, id -> "(" + id + ")");
    for (String table : tables) {
      insert(table, rowsPerTable, id -> shape.values(id, rowsPerTable, random));
    }
  }

  long rows() {
    return (long) rowsPerTable * tables.size();
  }

  /** Commits the transactions. Returns a query that has a row once a target has them all. */
  String backlog(int transactions) throws SQLException {
    StringBuilder sql = new StringBuilder();
    for (int i = 1; i <= transactions; i++) {
      sql.append(shape.transaction(tables, rowsPerTable, random)).append("COMMIT;");
      if (i % 100 == 0 || i == transactions) {
        run(sql.toString());
        sql.setLength(0);
      }
    }
    return mark();
  }

  /** Changes every row in one transaction. Returns a query as {@link #backlog} does. */
  String oneTransaction() throws SQLException {
    run("BEGIN;" + forEachTable("UPDATE %s SET k = k + 1;") + "COMMIT");
    return mark();
  }

  /** Commits one transaction, which also adds the returned id to the table {@code pulse}. */
  int pulse() throws SQLException {
    run(
        shape.transaction(tables, rowsPerTable, random)
            + "INSERT INTO pulse VALUES ("
            + ++pulses
            + ");COMMIT");
    return pulses;
  }

  /** A query that has a row once the last row of each table has been copied. */
  String lastRows() {
    return present("id = " + rowsPerTable);
  }

  /** A query that has a row once a row of the first table has been copied. */
  String anyRow() {
    return "SELECT 1 FROM %s.%s LIMIT 1".formatted(Shape.DATABASE, tables.get(0));
  }

  /** Each table gets a last change, since Debezium keeps no order between them. */
  String mark() throws SQLException {
    int mark = -1 - random.nextInt(1_000_000_000);
    run(forEachTable("UPDATE %s SET k = " + mark + " WHERE id = 1;"));
    return present("id = 1 AND k = " + mark);
  }

  private String present(String condition) {
    return "SELECT 1 FROM DUAL WHERE TRUE"
        + forEachTable(
            " AND EXISTS (SELECT 1 FROM " + Shape.DATABASE + ".%s WHERE " + condition + ")");
  }

  private String forEachTable(String pattern) {
    return tables.stream().map(pattern::formatted).collect(Collectors.joining());
  }

  void insert(String table, int rows, IntFunction<String> values) throws SQLException {
    for (int first = 1; first <= rows; first += ROWS_PER_INSERT) {
      run(
          IntStream.rangeClosed(first, Math.min(rows, first + ROWS_PER_INSERT - 1))
              .mapToObj(values)
              .collect(Collectors.joining(",", "INSERT INTO " + table + " VALUES ", "")));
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

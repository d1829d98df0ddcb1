package dev.lockstep.testbed.values;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.destination.WriteReport;
import dev.lockstep.sink.mysql.write.ChangeWriter;
import dev.lockstep.sink.mysql.write.ReadAhead;
import dev.lockstep.sink.mysql.write.TableStatements;
import dev.lockstep.sink.tables.CopyCause;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.compare.Comparison;
import dev.lockstep.testbed.server.MySqlServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What one batch costs the target, by the counters of the writer's session. */
class BatchedWritesIT {
  private final MySqlServer server = Shared.source();
  private final String original = server.freshDatabase();
  private final String copy = server.freshDatabase();
  private final ExecutorService renderer = Executors.newSingleThreadExecutor();
  private final AtomicInteger renderedAhead = new AtomicInteger();
  private Connection source;
  private Connection target;
  private LoggedChanges log;

  @BeforeEach
  void connect() throws SQLException {
    source = Sessions.open(server);
    target = Sessions.open(server);
    source.setCatalog(original);
    target.setCatalog(copy);
  }

  @AfterEach
  void close() throws SQLException {
    renderer.shutdown();
    source.close();
    target.close();
  }

  @Test
  void cascadesOnceForDeletesAmongOtherChildrensChanges() throws Exception {
    onBoth(
        "CREATE TABLE orders (id CHAR(8) PRIMARY KEY, number INT UNIQUE)",
        "CREATE TABLE items (id INT PRIMARY KEY, o CHAR(8), line INT, UNIQUE (o, line),"
            + " FOREIGN KEY (o) REFERENCES orders (id) ON DELETE CASCADE)",
        "INSERT INTO orders " + numbers(50, "CONCAT('o', n), n"),
        "INSERT INTO items " + numbers(50, "n, CONCAT('o', n), 1"));
    for (int n = 1; n <= 50; n++) {
      onSource(
          "DELETE FROM items WHERE id = %d AND id %% 2 = 0".formatted(n),
          "DELETE FROM orders WHERE id = 'o%d'".formatted(n),
          "INSERT INTO orders VALUES ('p%d', %1$d)".formatted(n),
          "INSERT INTO items VALUES (100 + %d, 'p%1$d', 1)".formatted(n));
    }

    // One cascade, and a DELETE and an INSERT for each table.
    assertThat(write()).containsEntry("Com_delete", 3L).containsEntry("Com_insert", 2L);
  }

  @ParameterizedTest
  @CsvSource({
    "utf8mb4_0900_ai_ci, e, e",
    "utf8mb4_0900_ai_ci, e, E",
    "utf8mb4_0900_ai_ci, e, é",
    "utf8mb4_0900_ai_ci, é, e",
    "utf8mb4_bin, e, 'e '",
    "utf8mb4_roman_ci, i, j"
  })
  void cascadesToAChildOfTheSameBatchHoweverItSpellsItsParent(
      String collation, String parent, String child) throws Exception {
    onBoth(
        "CREATE TABLE p (id VARCHAR(4) PRIMARY KEY) COLLATE " + collation,
        "CREATE TABLE c (id INT PRIMARY KEY, p VARCHAR(4),"
            + " FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE) COLLATE "
            + collation,
        "INSERT INTO p VALUES ('x'), ('%s')".formatted(parent));
    onSource(
        "DELETE FROM p WHERE id = 'x'",
        "INSERT INTO c VALUES (1, '%s')".formatted(child),
        "DELETE FROM p");
    write();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void comesToTheSameRowsWhereDeletesOvertakeOtherChanges(int seed) throws Exception {
    String table =
        "CREATE TABLE %s (id INT, up INT, %s FOREIGN KEY (up) REFERENCES %s (id) ON DELETE %s)";
    List<String> names = List.of("root", "middle", "leaf", "keyless", "emptied");
    onBoth(
        "CREATE TABLE root (id INT PRIMARY KEY, up INT)",
        table.formatted("middle", "PRIMARY KEY (id),", "root", "CASCADE"),
        table.formatted("leaf", "PRIMARY KEY (id), UNIQUE (up),", "middle", "CASCADE"),
        table.formatted("keyless", "", "root", "CASCADE"),
        table.formatted("emptied", "PRIMARY KEY (id),", "root", "SET NULL"));
    for (String name : names) {
      onBoth("INSERT INTO " + name + " " + numbers(20, "n, n"));
    }
    Random random = new Random(seed);
    for (int i = 0; i < 600; i++) {
      String statement =
          switch (random.nextInt(10)) {
            case 0 -> "DELETE FROM root WHERE id = %2$d";
            case 1 -> "INSERT IGNORE INTO root VALUES (%d, 0)".formatted(random.nextInt(20));
            case 2 -> "DELETE FROM %s WHERE id = %d";
            case 3, 4 -> "UPDATE IGNORE %s SET up = %3$d WHERE id = %2$d";
            default -> "INSERT IGNORE INTO %s VALUES (%d, %d)";
          };
      onSource(
          statement.formatted(
              names.get(random.nextInt(names.size())), random.nextInt(20), random.nextInt(20)));
    }
    write();
  }

  @Test
  void looksForAStrayRowUnderANewKeyOnlyAfterADuplicate() throws Exception {
    onBoth("CREATE TABLE t (id INT PRIMARY KEY, u INT UNIQUE)");
    onSource("INSERT INTO t VALUES (1, 1), (2, 2)");
    assertThat(write()).containsEntry("Com_delete", 0L);

    Sessions.run(target, "INSERT INTO t VALUES (4, 40)");
    onSource("INSERT INTO t " + numbers(200, "n + 2, n + 2"));
    assertThat(write()).containsEntry("Com_delete", 1L);
  }

  @Test
  void rendersALargeBatchAheadAndSeldomAsksForPageReads() throws Exception {
    onBoth("CREATE TABLE t (id INT PRIMARY KEY, filler CHAR(250))");
    onSource(
        "SET cte_max_recursion_depth = 10000",
        "INSERT INTO t " + numbers(10_000, "n, REPEAT('x', 250)"));

    assertThat(write().get("Com_show_status")).isLessThanOrEqualTo(5);
    assertThat(renderedAhead).hasPositiveValue();
  }

  @ParameterizedTest
  @ValueSource(strings = {"MEDIUMBLOB", "MEDIUMTEXT", "MEDIUMTEXT CHARSET utf16"})
  void sendsALargeValueOnlyIfTheTargetLacksIt(String type) throws Exception {
    onBoth(
        "CREATE TABLE t (id INT PRIMARY KEY, n INT, content " + type + " NOT NULL)",
        "INSERT INTO t " + numbers(4, "n, 0, REPEAT(CONCAT(n, ' é '), 30000)"));
    onSource("UPDATE t SET n = 1");
    assertThat(write().get("Bytes_received")).isLessThan(10_000);

    Sessions.run(target, "UPDATE t SET content = REPLACE(content, '1', '9') WHERE id = 1");
    Sessions.run(target, "DELETE FROM t WHERE id = 2");
    onSource("UPDATE t SET n = 2");
    write();
  }

  @Test
  void sendsAStatementsLargeValuesInOneRoundTrip() throws Exception {
    onBoth("CREATE TABLE t (id INT PRIMARY KEY, content MEDIUMBLOB)");
    onSource("INSERT INTO t " + numbers(8, "n, REPEAT(RANDOM_BYTES(1000), 100)"));
    assertThat(write()).containsEntry("Com_stmt_execute", 1L).containsEntry("Com_insert", 1L);
  }

  private static String numbers(int count, String columns) {
    return "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < %d) SELECT %s FROM r"
        .formatted(count, columns);
  }

  private void onBoth(String... statements) throws SQLException {
    for (String statement : statements) {
      Sessions.run(source, statement);
      Sessions.run(target, statement);
    }
  }

  private void onSource(String... statements) throws SQLException {
    log = log == null ? new LoggedChanges(server) : log;
    for (String statement : statements) {
      Sessions.run(source, statement);
    }
  }

  /**
   * Writes the source's changes, requires equal tables, and returns how the counters have risen.
   */
  private Map<String, Long> write() throws Exception {
    TargetTables tables = new TargetTables();
    for (String name : server.tables(copy)) {
      TableId id = new TableId(copy, name);
      TargetTable table = tables.claimNew(new TableId(original, name), id, "", CopyCause.UNKNOWN);
      tables.followNew(table, Sessions.definition(target, id), Position.parse("binlog.000001:4"));
    }
    List<RowChange> changes =
        log.read(original).stream()
            .map(
                c ->
                    new RowChange(
                        tables.of(c.layout().table()), c.before(), c.after(), c.cascades(), null))
            .toList();
    log = null;
    ChangeWriter writer =
        new ChangeWriter(
            target,
            new TableStatements(),
            ReadAhead.Readers.NONE,
            job -> {
              renderedAhead.incrementAndGet();
              renderer.execute(job);
            },
            null);
    Sessions.run(target, "SET foreign_key_checks = 0");
    Sessions.run(target, "BEGIN");
    Map<String, Long> before = counters();
    WriteReport report = writer.write(changes, tables);
    Map<String, Long> risen = counters();
    Sessions.run(target, "COMMIT");

    assertThat(tables.all()).allMatch(report::isWhole);
    Comparison.of(server, original, server, copy, name -> true).requireEqual();
    risen.replaceAll((name, count) -> count - before.get(name));
    return risen;
  }

  private Map<String, Long> counters() throws SQLException {
    Map<String, Long> counters = new HashMap<>();
    Queries.list(
        target,
        "SHOW SESSION STATUS WHERE variable_name RLIKE '^(Com|Bytes)_'",
        row -> counters.put(row.getString(1), row.getLong(2)));
    return counters;
  }
}

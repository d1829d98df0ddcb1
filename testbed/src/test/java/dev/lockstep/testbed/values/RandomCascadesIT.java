package dev.lockstep.testbed.values;

import static org.assertj.core.api.Assertions.assertThat;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.destination.WriteReport;
import dev.lockstep.sink.mysql.write.ChangeWriter;
import dev.lockstep.sink.mysql.write.TableStatements;
import dev.lockstep.sink.tables.CopyCause;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.compare.Comparison;
import dev.lockstep.testbed.server.MySqlServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * InnoDB runs cascades over random foreign keys, and the sink's writer must come to the same rows
 * from the binlog alone. {@code -Dgraphs=N} tries more.
 */
class RandomCascadesIT {
  private static final int TABLES = 4;
  private static final List<String> COLUMNS = List.of("a", "b", "c", "a, b", "b, c");
  private static final List<String> ACTIONS = List.of("CASCADE", "CASCADE", "SET NULL");

  private static int compared;

  private final MySqlServer server = Shared.source();
  private final List<String> script = new ArrayList<>();
  private Random random;
  private boolean text;

  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("graphs", 8));
  }

  /** A table that the writer marks for a new copy is not compared; most must not be. */
  @AfterAll
  static void mostTablesWereCompared() {
    assertThat(compared).isGreaterThan((int) seeds().count() * TABLES / 2);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void comesToTheSameRows(int seed) throws Exception {
    random = new Random(new SplittableRandom(seed).nextLong());
    text = seed % 2 == 1;
    String original = server.freshDatabase();
    String copy = server.freshDatabase();
    TargetTables tables;
    WriteReport report;
    try (Connection source = Sessions.open(server);
        Connection target = Sessions.open(server)) {
      source.setCatalog(original);
      target.setCatalog(copy);
      for (String statement : setUp()) {
        attempt(source, statement);
        attempt(target, statement);
      }
      tables = targetTables(target, original, copy);
      ChangeWriter writer = new ChangeWriter(target, new TableStatements());
      LoggedChanges log = new LoggedChanges(server);

      attempt(source, "SET foreign_key_checks = 1");
      for (int i = 0, done = 0; i < 300 && done < 12; i++) {
        done += attempt(source, change()) ? 1 : 0;
      }
      target.setAutoCommit(false);
      report =
          writer.write(
              log.read(original).stream()
                  .map(
                      c ->
                          new RowChange(
                              tables.of(c.layout().table()),
                              c.before(),
                              c.after(),
                              c.cascades(),
                              null))
                  .toList(),
              tables);
      target.commit();
    }
    Predicate<String> vouchedFor = t -> report.isWhole(tables.at(new TableId(copy, t)));
    Comparison comparison = Comparison.of(server, original, server, copy, vouchedFor);
    compared += comparison.tables();
    assertThat(comparison.differences())
        .as("seed %d:%n%s%n", seed, String.join(";\n", script.stream().distinct().toList()))
        .isEmpty();
  }

  private List<String> setUp() {
    List<String> statements = new ArrayList<>();
    statements.add("SET foreign_key_checks = 0");
    statements.add("SET restrict_fk_on_non_standard_key = OFF");
    for (int t = 0; t < TABLES; t++) {
      statements.add(
          "CREATE TABLE t%d (a %2$s, b %2$s, c %2$s, %3$s KEY (a, b), KEY (b, c), KEY (c))"
              .formatted(
                  t,
                  text ? "VARCHAR(2)" : "INT",
                  pick(List.of("", "PRIMARY KEY (a),", "PRIMARY KEY (a, b),", "UNIQUE (b),"))));
      statements.add(
          IntStream.range(0, 25)
              .mapToObj(i -> "(%s, %s, %s)".formatted(value(), value(), value()))
              .collect(Collectors.joining(", ", "INSERT IGNORE INTO t" + t + " VALUES ", "")));
    }
    for (int k = 0; k < 5; k++) {
      List<String> alike = random.nextInt(3) == 0 ? COLUMNS.subList(3, 5) : COLUMNS.subList(0, 3);
      statements.add(
          "ALTER TABLE %s ADD FOREIGN KEY (%s) REFERENCES %s (%s) ON DELETE %s ON UPDATE %s"
              .formatted(table(), pick(alike), table(), pick(alike), pick(ACTIONS), pick(ACTIONS)));
    }
    return statements;
  }

  private static TargetTables targetTables(Connection target, String original, String copy)
      throws SQLException {
    TargetTables tables = new TargetTables();
    for (int t = 0; t < TABLES; t++) {
      TableId id = new TableId(copy, "t" + t);
      TargetTable table =
          tables.claimNew(new TableId(original, id.name()), id, "", CopyCause.UNKNOWN);
      tables.followNew(table, Sessions.definition(target, id), Position.parse("binlog.000001:4"));
    }
    return tables;
  }

  private String change() {
    String where = " WHERE %s = %s LIMIT 2".formatted(pick(COLUMNS.subList(0, 3)), value());
    return switch (random.nextInt(6)) {
      case 0 -> "DELETE FROM " + table() + where;
      case 1 -> "REPLACE INTO %s VALUES (%s, %s, %s)".formatted(table(), value(), value(), value());
      default ->
          "UPDATE %s SET %s = %s%s".formatted(table(), pick(COLUMNS.subList(0, 3)), value(), where);
    };
  }

  /** Many a statement breaks a constraint, and then leaves nothing in the binlog. */
  private boolean attempt(Connection session, String statement) throws SQLException {
    try {
      Sessions.run(session, statement);
      script.add(statement);
      return true;
    } catch (SQLException e) {
      if (Failures.isTransient(e) || e.getErrorCode() == MysqlErrorNumbers.ER_PARSE_ERROR) {
        throw e;
      }
      return false;
    }
  }

  private String value() {
    int n = random.nextInt(8);
    return text ? "'" + (char) ((random.nextBoolean() ? 'a' : 'A') + n) + "'" : Integer.toString(n);
  }

  private String table() {
    return "t" + random.nextInt(TABLES);
  }

  private String pick(List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}

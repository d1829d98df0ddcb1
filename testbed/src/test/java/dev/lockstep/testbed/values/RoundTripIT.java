package dev.lockstep.testbed.values;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.lockstep.common.table.TableId;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.process.Directories;
import dev.lockstep.testbed.server.MySqlServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

class RoundTripIT {
  private static final long SEED = Long.getLong("values.seed", 1);
  private static final int TABLES = Integer.getInteger("values.tables", 40);

  private final MySqlServer server = Shared.source();

  @TestFactory
  Stream<DynamicTest> randomValuesOfEveryTypeSurviveTheBinlogACopyAndARangeScan()
      throws IOException {
    String database = server.freshDatabase();
    LoggedChanges log = new LoggedChanges(server);
    RandomTables random = new RandomTables(SEED, server);
    Map<String, String> creates = new LinkedHashMap<>();
    for (int i = 0; i < TABLES; i++) {
      String name = "t" + i;
      RandomTables.Table table = i % 4 == 3 ? random.keyless(name) : random.keyed(name);
      List<String> statements =
          new ArrayList<>(
              List.of(RandomTables.SESSION, "USE " + database, table.create(), table.insert(25)));
      Stream.generate(table::change).limit(12).forEach(statements::add);
      server.execute(statements.toArray(String[]::new));
      creates.put(name, table.create());
    }
    List<LoggedChanges.Change> changes = log.read(database);
    assertThat(changes).hasSizeGreaterThan(10 * TABLES);
    String copies = Shared.target().freshDatabase();
    return creates.keySet().stream()
        .map(
            name ->
                DynamicTest.dynamicTest(
                    name,
                    () ->
                        check(
                            new TableId(database, name),
                            copies,
                            changes,
                            "Seed " + SEED + ": " + creates.get(name))));
  }

  @TestFactory
  Stream<DynamicTest> awkwardTypesAndKeysSurviveTheSame() throws IOException {
    try (Stream<Path> files =
        Files.list(Directories.project().resolve("testbed/src/test/resources/cases"))) {
      return files
          .filter(file -> file.getFileName().toString().matches("(type|key)-.*"))
          .sorted()
          .toList()
          .stream()
          .map(
              file ->
                  DynamicTest.dynamicTest(
                      file.getFileName().toString(),
                      () -> {
                        String script = Files.readString(file);
                        assumeFalse(script.contains("\n-- lenient\n"));
                        check(script);
                      }));
    }
  }

  @Test
  void jsonWithVeryManyNumbersAndAwkwardKeysPrintsTheSame() throws Exception {
    RandomValues values = new RandomValues(new Random(SEED));
    String doubles =
        Stream.generate(() -> values.floating(false))
            .limit(30_000)
            .collect(Collectors.joining(","));
    String objects =
        Stream.generate(
                () ->
                    "JSON_OBJECT(" + values.text(4) + "," + values.floating(false) + ",'p',19.90)")
            .limit(5_000)
            .collect(Collectors.joining(","));
    check(
        """
        CREATE TABLE t (id INT PRIMARY KEY, j JSON NOT NULL);
        INSERT INTO t VALUES (1, JSON_ARRAY(%s)), (2, JSON_ARRAY(%s)), (3, CONCAT(REPEAT('[', 99), '0.30000000000000004', REPEAT(']', 99)));
        INSERT IGNORE INTO t (id) VALUES (4);
        """
            .formatted(doubles, objects));
  }

  @Test
  void keysWhoseWholeValuesTieButWhosePrefixesDoNotStayApart() throws Exception {
    check(
        """
        CREATE TABLE t (k VARCHAR(9) COLLATE utf8mb4_0900_ai_ci, PRIMARY KEY (k(3)));
        INSERT INTO t VALUES ('a'), ('aa'), ('aaß'), ('aass'), ('bbß'), ('bbss');
        DELETE FROM t WHERE HEX(k) = HEX('bbß');
        """);
  }

  @Test
  void compositeKeysMatchEnumAndSetByIndexAndTextByUnassignedBytes() throws Exception {
    check(
        """
        CREATE TABLE t (e ENUM('2','1'), s SET('3','x'), c VARCHAR(2) CHARSET swe7, u CHAR(2) CHARSET ucs2,
          f FLOAT(9,3), PRIMARY KEY (e, s, c, u, f));
        INSERT IGNORE INTO t VALUES (0, 0, '', '', 0), (1, 1, x'81', 'a', 1e9), (2, 1, x'81', 'a', 1e9), (2, 3, x'82', x'D800', -1e9);
        DELETE FROM t WHERE e = 1;
        """);
  }

  @Test
  void aScanMissesNoRowWhereACollationSortsAndComparesDifferently() throws Exception {
    check(
        """
        CREATE TABLE t (k VARCHAR(9) COLLATE latin7_general_cs, PRIMARY KEY (k(3)));
        INSERT IGNORE INTO t WITH c (c) AS (VALUES ROW(''), ROW('a'), ROW(','), ROW('%'), ROW('\\t'), ROW('-'), ROW('\\n'))
          SELECT CONCAT(a.c, b.c) FROM c a, c b;
        """);
  }

  @Test
  void aKeylessDeleteTellsRowsApartThatCompareAsEqual() throws Exception {
    check(
        """
        CREATE TABLE t (n INT, s VARCHAR(9) COLLATE utf8mb4_general_ci, c CHAR(3) CHARSET latin1, f DOUBLE, j JSON, KEY (s));
        INSERT INTO t VALUES (1, 'a', 'a', 0e0, '1'), (1, 'A', 'a', 0e0, '1'), (1, 'a ', 'a', 0e0, '1'), (1, 'a', 'A', 0e0, '1'),
          (1, 'a', 'a', -0e0, '1'), (1, 'a', 'a', 0e0, '1.0'), (1, 'a', 'a', 0e0, '1');
        DELETE FROM t WHERE HEX(s) = '41';
        """);
  }

  private void check(String script) throws Exception {
    String database = server.freshDatabase();
    LoggedChanges log = new LoggedChanges(server);
    for (String half : script.split("(?m)^-- stream$")) {
      server.script(database, half);
    }
    List<LoggedChanges.Change> changes = log.read(database);
    assertThat(changes).isNotEmpty();
    String copies = Shared.target().freshDatabase();
    for (String table : server.column("SHOW TABLES FROM " + database)) {
      check(
          new TableId(database, table), copies, changes, script.lines().findFirst().orElseThrow());
    }
  }

  private void check(
      TableId table, String copies, List<LoggedChanges.Change> changes, String about) {
    try (Connection source = Sessions.open(server);
        Connection target = Sessions.open(Shared.target())) {
      new RoundTrip(source, target, table, copies).check(changes);
    } catch (SQLException | AssertionError e) {
      throw new AssertionError(about + "\n" + e.getMessage(), e);
    }
  }
}

package dev.lockstep.testbed.values;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.rows.HashSql;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.table.BucketSums;
import dev.lockstep.common.table.Digest;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.value.JsonType;
import dev.lockstep.common.value.Sha256;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.server.MySqlServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

class DigestIT {
  private static final String COLUMNS =
      "id INT PRIMARY KEY, n INT, m INT, a VARCHAR(9), b VARCHAR(9), t DATETIME(6), f FLOAT, d"
          + " DOUBLE, e ENUM('', 'x'), j JSON, x TEXT, doubled INT AS (id * 2) VIRTUAL";
  private static final String ROWS =
      " (id, n, m, a, b, t, f, d, e, j, x) VALUES (1, 1, NULL, 'a,1,', 'b', '2020-01-01', 1, 0, '',"
          + " '1', REPEAT('x', 300)), (2, 2, 3, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL)";

  private final MySqlServer server = Shared.source();

  @TestFactory
  Stream<DynamicTest> noticesEachKindOfChange() {
    return Stream.of(
            "UPDATE %s SET n = 3 - n",
            "UPDATE %s SET m = 1, n = NULL WHERE id = 1",
            "DELETE FROM %s WHERE id = 2",
            "INSERT INTO %s (id) VALUES (-1)",
            "INSERT INTO %s (id) VALUES (99)",
            "UPDATE %s SET a = NULL WHERE id = 2",
            "UPDATE %s SET a = NULL, b = '' WHERE id = 2",
            "UPDATE %s SET b = 'N' WHERE id = 2",
            "UPDATE %s SET a = 'a', b = '1,,b' WHERE id = 1",
            "UPDATE %s SET b = UPPER(b)",
            "UPDATE %s SET b = CONCAT(b, ' ')",
            "UPDATE %s SET t = t + INTERVAL 1 MICROSECOND",
            "UPDATE %s SET f = f + POW(2, -23)",
            "UPDATE %s SET d = -0e0 WHERE id = 1",
            "UPDATE %s SET d = 5e-324 WHERE id = 1",
            "UPDATE IGNORE %s SET e = 0 WHERE id = 1",
            "UPDATE %s SET j = NULL; UPDATE %1$s SET j = '1.0' WHERE id = 1",
            "UPDATE %s SET j = 'null' WHERE id = 2",
            "UPDATE %s SET x = INSERT(x, 299, 1, 'X')")
        .map(change -> DynamicTest.dynamicTest(change, () -> notices(change)));
  }

  private void notices(String change) throws SQLException {
    try (Connection session = Sessions.open(server)) {
      TableSql table = Sessions.create(server, session, COLUMNS);
      Sessions.run(session, "INSERT INTO " + table.layout().table() + ROWS);
      Digest before = new HashSql(table).digest(session, KeyRange.ALL, List.of());
      for (String statement : change.formatted(table.layout().table()).split(";")) {
        Sessions.run(session, statement);
      }
      assertThat(new HashSql(table).digest(session, KeyRange.ALL, List.of()).sum())
          .as(change)
          .isNotEqualTo(before.sum());
    }
  }

  @Test
  void sumsATableWithJsonByBuckets() throws SQLException {
    try (Connection session = Sessions.open(server)) {
      TableSql table = Sessions.create(server, session, COLUMNS);
      Sessions.run(session, "INSERT INTO " + table.layout().table() + ROWS);
      HashSql hashes = new HashSql(table);
      assertThat(hashes.digest(session, KeyRange.ALL, List.of(), new BucketSums(4)))
          .isEqualTo(hashes.digest(session, KeyRange.ALL, List.of()));
    }
  }

  @Test
  void isTheSameOnEveryServerVersion() throws SQLException {
    try (Connection session = Sessions.open(server)) {
      TableSql table = Sessions.create(server, session, COLUMNS);
      assertThat(new HashSql(table).digest(session, KeyRange.ALL, List.of()))
          .isEqualTo(Digest.EMPTY);
      Sessions.run(session, "INSERT INTO " + table.layout().table() + ROWS);
      Digest expected =
          Digest.EMPTY
              .plus(
                  hash(
                      ",1,1,N,4,a,1,,1,b,2020-01-01 00:00:00.000000,1,0,1,0,,"
                          + sha256("1")
                          + ",300,"
                          + sha256("x".repeat(300))))
              .plus(hash(",2,2,3,0,,N,N,N,N,N,N,N"));
      assertThat(new HashSql(table).digest(session, KeyRange.ALL, List.of())).isEqualTo(expected);
    }
  }

  @Test
  void tellsJsonApartThatPrintsAlikeUnlessItIsToHashAsEarlierReleasesDid() throws SQLException {
    List<List<String>> printingAlike =
        List.of(
            List.of("DATE '2024-02-29'", "'2024-02-29'"),
            List.of("TIME '01:02:03'", "'01:02:03.000000'"),
            List.of("TIMESTAMP '2024-02-29 01:02:03'", "'2024-02-29 01:02:03.000000'"),
            List.of("x'00'", "'base64:type15:AA=='"),
            List.of("1.5", "1.5e0"),
            List.of("CAST(7 AS UNSIGNED)", "7"),
            List.of("5000000000", "CAST(5000000000 AS UNSIGNED)"));
    try (Connection session = Sessions.open(server)) {
      TableSql table = Sessions.create(server, session, "j JSON NOT NULL");
      for (List<String> pair : printingAlike) {
        Set<Digest> digests = new HashSet<>();
        for (String typed : pair) {
          for (String other : pair) {
            Sessions.run(session, "DELETE FROM " + table.layout().table());
            Sessions.run(
                session,
                "INSERT INTO %s VALUES (JSON_OBJECT('a', JSON_ARRAY(%s), 'b', %s))"
                    .formatted(table.layout().table(), typed, other));
            digests.add(new HashSql(table).digest(session, KeyRange.ALL, List.of()));
            String text =
                JsonType.text(Sessions.rows(session, table, KeyRange.ALL, 0).get(0).get(0));
            assertThat(new HashSql(table, false).digest(session, KeyRange.ALL, List.of()))
                .isEqualTo(Digest.EMPTY.plus(hash("," + sha256(text))));
          }
        }
        assertThat(digests).as("%s", pair).hasSize(4);
      }
    }
  }

  @Test
  void duplicateRowsDoNotCancel() throws SQLException {
    try (Connection session = Sessions.open(server)) {
      TableSql table = Sessions.create(server, session, "n INT");
      Sessions.run(session, "INSERT INTO " + table.layout().table() + " VALUES (7), (7)");
      assertThat(new HashSql(table).digest(session, KeyRange.ALL, List.of()))
          .isEqualTo(new Digest(2, 2 * hash(",7")));
    }
  }

  private static long hash(String text) {
    return Long.parseUnsignedLong(sha256(text).substring(0, 16), 16);
  }

  private static String sha256(String text) {
    return Sha256.hex(text.getBytes(UTF_8));
  }
}

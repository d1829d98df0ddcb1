package dev.lockstep.testbed.values;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.rows.HashSql;
import dev.lockstep.common.rows.Sql;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.table.Digest;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.mysql.write.InsertMode;
import dev.lockstep.sink.mysql.write.InsertSql;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.server.MySqlServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class SqlIT {
  private static final int MB = 1024 * 1024;

  private final MySqlServer server = Shared.target();

  /** A session keeps the limit that it started with. */
  private Connection limitedTo(int bytes) throws SQLException {
    String usual = server.value("SELECT @@GLOBAL.max_allowed_packet");
    server.execute("SET GLOBAL max_allowed_packet = " + bytes);
    try {
      return Sessions.open(server);
    } finally {
      server.execute("SET GLOBAL max_allowed_packet = " + usual);
    }
  }

  private static void insert(Connection session, TableSql table, Row row) throws SQLException {
    Sql sql = new Sql();
    new InsertSql(table).write(sql, InsertMode.overwriting(table.layout()), List.of(row));
    sql.update(session);
    assertThat(sql.warnings()).isZero();
  }

  @Test
  void aRoundedValueRaisesANoteOnAServerThatHasNotesOff() throws SQLException {
    server.execute("SET GLOBAL sql_notes = OFF");
    try (Connection session = Sessions.open(server)) {
      Sql sql = new Sql();
      new InsertSql(Sessions.create(server, session, "d DECIMAL(3,1)"))
          .write(sql, InsertMode.INSERT, List.of(new Row("1.25")));
      sql.update(session);
      assertThat(sql.warnings()).isOne();
    } finally {
      server.execute("SET GLOBAL sql_notes = ON");
    }
  }

  @Test
  void aBlobNearThePacketLimitIsWrittenAndItsEveryByteIsHashed() throws SQLException {
    byte[] blob = new byte[60 * MB];
    new Random(1).nextBytes(blob);
    Row row = new Row(1L, blob);
    try (Connection session = limitedTo(64 * MB);
        Connection narrow = limitedTo(MB)) {
      Sessions.run(session, "SET sql_log_bin = OFF");
      TableSql table = Sessions.create(server, session, "id INT PRIMARY KEY, b LONGBLOB");
      insert(session, table, row);
      assertThat(Sessions.rows(session, table, KeyRange.ALL, 0).equals(List.of(row))).isTrue();
      Digest before = new HashSql(table).digest(narrow, KeyRange.ALL, List.of());

      blob[50 * MB]++;
      assertThat(table.countExact(narrow, row, List.of())).isZero();
      insert(session, table, row);
      assertThat(table.countExact(narrow, row, List.of())).isOne();
      assertThat(new HashSql(table).digest(narrow, KeyRange.ALL, List.of())).isNotEqualTo(before);
      Sessions.run(session, "DROP TABLE " + table.layout().table());
    }
  }

  @Test
  void largeTextOfEveryWireTypeKeepsItsBytes() throws SQLException {
    Row row =
        new Row(
            "é🦊'\\".repeat(60_000),
            "€\u0081é".repeat(100_000),
            "空a".repeat(100_000).getBytes(UTF_16BE),
            "[19.90, \"" + "é".repeat(300_000) + "\"]");
    try (Connection session = limitedTo(2 * MB)) {
      TableSql table =
          Sessions.create(
              server,
              session,
              "a LONGTEXT, b LONGTEXT CHARSET latin1, c LONGTEXT CHARSET utf16, j JSON");
      insert(session, table, row);
      assertThat(Sessions.rows(session, table, KeyRange.ALL, 0).equals(List.of(row))).isTrue();
      assertThat(table.countExact(session, row, List.of())).isOne();
    }
  }

  @Test
  void whatExceedsThePacketLimitIsRefusedByNameAndTheSessionLives() throws SQLException {
    try (Connection session = limitedTo(MB)) {
      TableSql table = Sessions.create(server, session, "b LONGBLOB, j JSON");
      String growsWhenStored = "[" + "1, ".repeat(300_000) + "1]";
      for (Row row : List.of(new Row(new byte[MB + 1], null), new Row(null, growsWhenStored))) {
        assertThatThrownBy(() -> insert(session, table, row))
            .isInstanceOf(Refusal.class)
            .hasMessageContaining("max_allowed_packet")
            .hasNoCause();
      }
      assertThatThrownBy(() -> Sessions.run(session, "DO '" + "x".repeat(MB) + "'"))
          .isInstanceOf(Refusal.class)
          .hasMessageContaining("max_allowed_packet");
      insert(session, table, new Row(new byte[MB - 64], null));
    }
  }

  @Test
  void aRowThatCannotBeHashedIsRefusedRatherThanLeftOut() throws SQLException {
    try (Connection session = Sessions.open(server);
        Connection narrow = limitedTo(4096)) {
      TableSql table = Sessions.create(server, session, "s VARCHAR(9000)");
      insert(session, table, new Row("x".repeat(9000)));
      assertThatThrownBy(() -> new HashSql(table).digest(narrow, KeyRange.ALL, List.of()))
          .isInstanceOf(Refusal.class)
          .hasMessageContaining("max_allowed_packet");
    }
  }

  @Test
  void aLongStatementCanBeSentAgain() throws SQLException {
    try (Connection session = Sessions.open(server)) {
      Sql sql = new Sql().append("SELECT LENGTH(").string("x".repeat(5000)).append(")");
      assertThat(sql.list(session, row -> row.getInt(1))).containsExactly(5000);
      assertThat(sql.list(session, row -> row.getInt(1))).containsExactly(5000);
    }
  }

  @Test
  void countsTheWarningsOfTheLastUpdateAlone() throws SQLException {
    try (Connection session = Sessions.open(server)) {
      TableSql table = Sessions.create(server, session, "d DECIMAL(3,1)");
      Sql sql = new Sql();
      new InsertSql(table).write(sql, InsertMode.INSERT, List.of(new Row("1.25"), new Row("1.35")));
      assertThat(sql.update(session)).isEqualTo(2);
      assertThat(sql.warnings()).isEqualTo(2);
      sql = new Sql();
      new InsertSql(table).write(sql, InsertMode.INSERT, List.of(new Row("1.2")));
      sql.update(session);
      assertThat(sql.warnings()).isZero();
    }
  }

  @Test
  void anUpsertStoresJsonThatIsEqualButPrintsDifferentlyAndFiresNoCascade() throws SQLException {
    try (Connection session = Sessions.open(server)) {
      TableSql table = Sessions.create(server, session, "id INT PRIMARY KEY, j JSON");
      String child = table.layout().table().database() + ".child";
      insert(session, table, new Row(1L, "[19.9]"));
      Sessions.run(
          session,
          "CREATE TABLE "
              + child
              + " (id INT, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE)");
      Sessions.run(session, "INSERT INTO " + child + " VALUES (1)");
      insert(session, table, new Row(1L, "[19.90]"));
      assertThat(Sessions.rows(session, table, KeyRange.ALL, 0))
          .containsExactly(new Row(1L, "[19.90]"));
      assertThat(server.column("SELECT id FROM " + child)).containsExactly("1");
    }
  }

  @Test
  void anUpsertRewritesTheKeyAndSelectFindsItByCollation() throws SQLException {
    try (Connection session = Sessions.open(server)) {
      TableSql table =
          Sessions.create(server, session, "`k``?\\` VARCHAR(20) PRIMARY KEY, `{d}` INT INVISIBLE");
      insert(session, table, new Row("{fn a}", 1L));
      insert(session, table, new Row("{FN A}", 2L));
      List<Row> found =
          table.select(
              session, List.of(1, 0), sql -> table.equalTo(sql, List.of(0), new Row("{fn a}")));
      assertThat(found).containsExactly(new Row(2L, "{FN A}"));
    }
  }
}

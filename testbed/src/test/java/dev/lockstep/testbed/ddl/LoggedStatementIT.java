package dev.lockstep.testbed.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.ddl.LoggedStatement;
import dev.lockstep.common.ddl.ParsedDdl;
import dev.lockstep.common.ddl.Statement;
import dev.lockstep.common.ddl.Statement.DataChange;
import dev.lockstep.common.ddl.Statement.Irrelevant;
import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.ddl.Statements;
import dev.lockstep.common.table.DatabaseList;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.ColumnDefinition;
import java.util.List;
import org.junit.jupiter.api.Test;

class LoggedStatementIT {
  private static final long WINTER = 1_610_000_000;

  private static List<Statement> classify(List<LoggedStatement> logged) {
    return logged.stream().map(Statements::classify).toList();
  }

  private static boolean replayable(List<LoggedStatement> logged) {
    List<Statement> ddl = classify(logged).stream().filter(TableDdl.class::isInstance).toList();
    assertThat(ddl).hasSize(1);
    return ((TableDdl) ddl.get(0)).replayable();
  }

  @Test
  void ignoresWhatIsNoTable() throws Exception {
    var logged =
        new ReplayPair()
            .log(
                """
                CREATE TABLE t (id INT PRIMARY KEY);
                SET sql_mode = 'NO_BACKSLASH_ESCAPES';
                CREATE USER DB_u IDENTIFIED BY 'x'; SET PASSWORD FOR DB_u = 'y'; CREATE ROLE DB_r;
                GRANT DB_r TO DB_u; SET DEFAULT ROLE ALL TO DB_u; GRANT SELECT ON t TO DB_u;
                REVOKE SELECT ON t FROM DB_u; RENAME USER DB_u TO DB_v; DROP USER DB_v, DB_r;
                CREATE OR REPLACE VIEW v AS SELECT * FROM t; ALTER VIEW v AS SELECT 1; DROP VIEW v;
                ANALYZE TABLE t; OPTIMIZE TABLE t; FLUSH TABLES t; ALTER DATABASE DB CHARSET latin1;
                DELIMITER //
                /*!50003 CREATE*/ /*!50003 TRIGGER g BEFORE INSERT ON t FOR EACH ROW BEGIN DO 1; END */ //
                CREATE PROCEDURE p() BEGIN DROP TABLE t; DO 1; END //
                CREATE EVENT e ON SCHEDULE EVERY 1 DAY DISABLE DO DELETE FROM t //
                DROP EVENT e // DROP PROCEDURE p // DROP TRIGGER g //
                """);
    assertThat(classify(logged).subList(1, logged.size()))
        .hasSize(22)
        .hasOnlyElementsOfType(Irrelevant.class);
  }

  @Test
  void seesStatementFormatChangesBehindViewsAndFunctions() throws Exception {
    ReplayPair pair = new ReplayPair();
    pair.log(
        """
        CREATE TABLE t (id INT PRIMARY KEY); CREATE VIEW v AS SELECT * FROM t;
        DELIMITER //
        CREATE FUNCTION f() RETURNS INT DETERMINISTIC BEGIN DELETE FROM t; RETURN 1; END //
        """);
    var logged =
        pair.log(
            """
            SET binlog_format = STATEMENT; INSERT INTO v VALUES (1); CREATE TABLE c SELECT * FROM t;
            USE mysql; DO DB.f();
            """);
    assertThat(classify(logged))
        .filteredOn(statement -> !(statement instanceof Irrelevant))
        .hasSize(3)
        .allMatch(
            s ->
                ((DataChange) s)
                    .mentions()
                    .mayTouch(table -> false, DatabaseList.of(List.of(pair.database))));
  }

  @Test
  void doesNotTrustDdlThatUsedATemporaryTable() throws Exception {
    ReplayPair pair = new ReplayPair();
    String temporary = "CREATE TEMPORARY TABLE t (s CHAR(1)) CHARSET latin1; ";
    assertThat(replayable(pair.log(temporary + "CREATE TABLE a LIKE t"))).isFalse();
    assertThat(replayable(pair.log(temporary + "CREATE TABLE b SELECT * FROM t"))).isTrue();
    assertThat(replayable(pair.log(temporary + "CREATE TABLE t2 (s INT)"))).isTrue();
    String truncate = "TRUNCATE t; DROP TEMPORARY TABLE t";
    assertThat(replayable(pair.log("SET binlog_format = STATEMENT;" + temporary + truncate)))
        .isFalse();
  }

  @Test
  void resolvesTheSystemZoneAsTheServerDoes() throws Exception {
    ReplayPair pair = new ReplayPair();
    // The last second of winter time in central Europe, and the first of summer time.
    for (long at : new long[] {1_616_893_199, 1_616_893_200}) {
      var logged =
          pair.log(
              "SET timestamp = %d; CREATE TABLE t%d (a TIMESTAMP DEFAULT '2001-01-01')"
                  .formatted(at, at));
      String offset = logged.get(0).origin().zoneOffset();
      assertThat(logged.get(0).settings().timeZone()).isEqualTo("SYSTEM");
      assertThat(
              pair.source.value(
                  "SELECT CONVERT_TZ(FROM_UNIXTIME(?), ?, '+00:00') = TIMESTAMP'1970-01-01"
                      + " 00:00:00' + INTERVAL ? SECOND",
                  at,
                  offset,
                  at))
          .isEqualTo("1");
    }
  }

  @Test
  void replaysANamedZoneWithoutZoneTablesOnlyWhereOneOffsetIsExact() throws Exception {
    ReplayPair pair = new ReplayPair();
    pair.source.execute(
        "SET sql_log_bin = 0",
        "INSERT INTO mysql.time_zone VALUES (9001, 'N')",
        "INSERT INTO mysql.time_zone_name VALUES ('Europe/Oslo', 9001)",
        "INSERT INTO mysql.time_zone_transition_type VALUES (9001, 0, 3600, 0, 'CET'),"
            + " (9001, 1, 7200, 1, 'CEST')",
        "INSERT INTO mysql.time_zone_transition VALUES (9001, 1585443600, 1), (9001, 1603587600,"
            + " 0)");
    String oslo = "SET time_zone = 'Europe/Oslo', timestamp = " + WINTER + "; ";
    pair.follow(
        """
        %1$s CREATE TABLE t (id INT AUTO_INCREMENT KEY, ts TIMESTAMP NOT NULL DEFAULT NOW())
        INSERT INTO t VALUES (1, '2020-07-01 00:00:00')
        %1$s ALTER TABLE t ADD made DATETIME DEFAULT NOW()
        """
            .formatted(oslo));
    TableDefinition before =
        new TableDefinition(
            new TableId(pair.database, "t"),
            "",
            "InnoDB",
            List.of(
                new ColumnDefinition("id", "int", null, false, false, true, false),
                new ColumnDefinition("ts", "timestamp", null, false, false, false, false)),
            List.of(),
            false,
            List.of());

    var widen = pair.log(oslo + "ALTER TABLE t MODIFY id BIGINT AUTO_INCREMENT");
    assertThat(replayable(widen)).isFalse();
    assertThat(ParsedDdl.of(widen.get(0), before).ddl().replayable()).isTrue();
    pair.replay(widen);
    pair.assertEqual("widening", true);

    var convert = pair.log(oslo + "ALTER TABLE t MODIFY ts DATETIME");
    assertThat(replayable(convert)).isFalse();
    assertThat(ParsedDdl.of(convert.get(0), before).ddl().replayable()).isFalse();
  }
}

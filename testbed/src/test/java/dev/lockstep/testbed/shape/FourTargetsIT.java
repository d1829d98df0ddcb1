package dev.lockstep.testbed.shape;

import static org.assertj.core.api.Assertions.assertThat;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.kafka.ConnectWorker;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.workload.Numbers;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Repair is off until the end. {@code -Dseeds=FIRST-LAST} and {@code -Drounds=N} make it longer.
 */
class FourTargetsIT {
  private static final String COLUMNS =
      "id INT NOT NULL, tenant INT, up INT, secret VARCHAR(30), mail VARCHAR(30), a INT";
  private static final List<String> TABLES = List.of("parent", "child", "keyless");
  private static final List<String> DDL =
      List.of(
          "ALTER TABLE {t} ADD {c} VARCHAR(30)",
          "ALTER TABLE {t} ADD {c} VARCHAR(30) FIRST, ADD {c} VARCHAR(30) AFTER id",
          "ALTER TABLE {t} ADD {c} VARCHAR(30) AFTER mail",
          "ALTER TABLE {t} DROP {c}",
          "ALTER TABLE {t} MODIFY mail VARCHAR(4{d}) AFTER id, MODIFY a BIGINT, MODIFY secret"
              + " VARCHAR(4{d})",
          "ALTER TABLE {t} MODIFY tenant BIGINT",
          "ALTER TABLE {t} RENAME COLUMN mail1 TO mail2",
          "ALTER TABLE {t} CHANGE secret1 secret2 VARCHAR(50)",
          "ALTER TABLE {t} ADD INDEX i{d} (a, {c}), ADD INDEX j{d} (mail)",
          "ALTER TABLE {t} DROP INDEX i{d}",
          "CREATE INDEX i{d} ON {t} (secret, a)",
          "DROP INDEX j{d} ON {t}",
          "CREATE TABLE _keyless_new LIKE keyless; ALTER TABLE _keyless_new MODIFY mail"
              + " VARCHAR(5{d}); INSERT INTO _keyless_new SELECT * FROM keyless; RENAME TABLE"
              + " keyless TO _keyless_old, _keyless_new TO keyless; DROP TABLE _keyless_old");
  private static final List<String> DML =
      List.of(
          "INSERT IGNORE INTO {t} (id, tenant, up, secret, mail) VALUES ({n}, {d}, {n},"
              + " 'SECRET{n}', 'MAIL{n}'), ({n}, 1, {n}, NULL, 'MAIL{n}')",
          "UPDATE {t} SET tenant = NULLIF({d}, 0) WHERE id % 7 = {d}",
          "UPDATE {t} SET secret = 'SECRET{n}', mail = 'MAIL{n}', a = {n} WHERE id > {n}",
          "UPDATE {t} SET mail1 = 'MAIL{n}', b1 = {n} WHERE id > {n}",
          "UPDATE {t} SET secret1 = 'SECRET{n}' WHERE id > {n}",
          "UPDATE IGNORE {t} SET id = {n}, tenant = {d} WHERE id >= {n} LIMIT 1",
          "DELETE FROM {t} WHERE id = {n}");

  @ParameterizedTest
  @MethodSource("dev.lockstep.testbed.ddl.RandomDdlIT#seeds")
  void eachEndsAsTheSourcesOwnSelectOfItsShape(int seed) throws Exception {
    Random random = new Random(seed);
    try (MySqlServer analyticsServer = MySqlServer.start();
        ConnectWorker worker =
            ConnectWorker.start(Shared.kafka(), Map.of("offset.flush.interval.ms", "1000"));
        Pipeline pipeline = Pipeline.on(Shared.source(), Shared.target(), Shared.kafka(), worker)) {
      String db = pipeline.database();
      pipeline.sql(
          "CREATE TABLE parent (" + COLUMNS + ", PRIMARY KEY (id), KEY (mail))",
          "CREATE TABLE child ("
              + COLUMNS
              + ", PRIMARY KEY (id), FOREIGN KEY (up) REFERENCES parent (id) ON DELETE CASCADE ON"
              + " UPDATE CASCADE)",
          "CREATE TABLE keyless (" + COLUMNS + ")");
      TABLES.forEach(
          table ->
              Numbers.fill(
                  pipeline.source(),
                  db + "." + table,
                  60,
                  "n, n % 3, 1 + n % 50, CONCAT('SECRET', n), CONCAT('MAIL', n), 0"));
      pipeline
          .sourceConfig("column.exclude.list", db + "\\..*\\.secret.*")
          .sourceConfig("checksum.interval.ms", 1500);
      List<Expected> targets =
          List.of(
              new Expected(pipeline, pipeline.sink(), "secret.*", "TRUE"),
              new Expected(
                  pipeline,
                  pipeline
                      .addSink(analyticsServer, "_analytics")
                      .set("column.exclude.list", ".*\\.mail.*, "),
                  "secret.*|mail.*",
                  "TRUE"),
              new Expected(
                  pipeline,
                  pipeline
                      .addSink(Shared.target(), "_tenant")
                      .set(
                          "row.filter",
                          TABLES.stream()
                              .map(table -> db + "." + table + ": tenant IN (1)")
                              .collect(Collectors.joining("; "))),
                  "secret.*",
                  "tenant IN (1)"),
              new Expected(
                  pipeline,
                  pipeline.addSink(Shared.target(), "_delayed").set("apply.delay.ms", 1500),
                  "secret.*",
                  "TRUE"));
      pipeline.withoutTls().startSource();
      targets.forEach(target -> target.sink().start());
      targets.forEach(Expected::awaitVerified);

      for (int round = 0; round < Integer.getInteger("rounds", 2); round++) {
        change(pipeline, random);
        if (round % 2 == 0) {
          worker.kill();
          change(pipeline, random);
          worker.restart();
        } else {
          worker.client().restartTask(targets.get(1 + random.nextInt(3)).sink().connector().name());
          change(pipeline, random);
        }
        targets.forEach(Expected::awaitVerified);
      }
      assertThat(pipeline.textOf(pipeline.topic())).contains("MAIL").doesNotContain("SECRET");

      for (Expected target : targets) {
        target.sink().connector().reconfigure("checksum.on.mismatch", "repair");
        target
            .sink()
            .target()
            .execute(
                "USE " + target.sink().database(),
                "SET foreign_key_checks = 0",
                "UPDATE parent SET a = -1 LIMIT 1",
                "INSERT INTO keyless (id, tenant) VALUES (-1, 1)");
      }
      for (Expected target : targets) {
        pipeline.await(
            "the damage is repaired",
            () ->
                Stream.of("parent", "keyless")
                    .allMatch(
                        table -> target.sink().tableStatus().get(table).number("repairs") > 0));
        target.awaitVerified();
      }
      assertThat(Expected.binlogOf(analyticsServer, ""))
          .contains("keyless")
          .doesNotContain("MAIL", "SECRET");
    }
  }

  /**
   * A statement that does not fit the tables as they are fails on the source, and so never reaches
   * the binlog.
   */
  private static void change(Pipeline pipeline, Random random) throws SQLException {
    try (Connection session = pipeline.source().connect()) {
      session.setCatalog(pipeline.database());
      for (int i = 0; i < 60; i++) {
        List<String> kind = i % 6 == 0 ? DDL : DML;
        String sql =
            Pattern.compile("\\{(.)}")
                .matcher(kind.get(random.nextInt(kind.size())))
                .replaceAll(
                    hole ->
                        switch (hole.group(1)) {
                          case "t" -> TABLES.get(random.nextInt(TABLES.size()));
                          case "c" ->
                              List.of("b1", "b2", "mail1", "secret1").get(random.nextInt(4));
                          case "d" -> String.valueOf(random.nextInt(3));
                          default -> String.valueOf(1 + random.nextInt(80));
                        });
        try {
          for (String statement : sql.split(";", -1)) {
            Queries.execute(session, statement);
          }
        } catch (SQLException e) {
          assertThat(e.getErrorCode()).as(sql).isNotEqualTo(MysqlErrorNumbers.ER_PARSE_ERROR);
        }
      }
    }
  }
}

package dev.lockstep.testbed.migrate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.mysql.Queries;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.cli.Operator;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

class ObjectsIT extends OwnServers {
  @Test
  void createsViewsAndRoutinesAsTheSourceHasThem() throws SQLException {
    try (Pipeline pipeline = Pipeline.on(old, next)) {
      String database = pipeline.database();
      String copy = pipeline.sink().database();
      MySqlServer target = pipeline.sink().target();
      String other = pipeline.addDatabase("_other");
      pipeline
          .source()
          .execute(
              "CREATE USER IF NOT EXISTS reporter",
              "GRANT ALL ON " + database + ".* TO reporter",
              "CREATE TABLE " + other + ".rates (rate INT)",
              "INSERT INTO " + other + ".rates VALUES (3)");
      pipeline.sql(
          "CREATE TABLE t (id INT PRIMARY KEY)",
          "INSERT INTO t VALUES (7)",
          "CREATE FUNCTION rated(n INT) RETURNS INT READS SQL DATA RETURN n * (SELECT %1$s.rate FROM %1$s.rates %1$s)"
              .formatted(other),
          "CREATE VIEW z_base AS SELECT rated(id) n, rate FROM t, " + other + ".rates",
          "CREATE VIEW a_top AS SELECT n + rate n FROM z_base",
          "CREATE DEFINER=reporter VIEW owned AS SELECT id FROM t",
          "CREATE TRIGGER noted AFTER INSERT ON t FOR EACH ROW SET @n = 1",
          "CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY DO DO 1",
          "CREATE PROCEDURE dynamic() PREPARE s FROM 'SELECT 1 FROM " + database + ".t'",
          "SET sql_mode = 'ANSI_QUOTES,PIPES_AS_CONCAT,NO_BACKSLASH_ESCAPES'",
          "CREATE FUNCTION \"we`ird\"() RETURNS TEXT READS SQL DATA RETURN (SELECT 'é\\' || id FROM"
              + " \""
              + database
              + "\".t)");
      try (Connection latin = pipeline.source().connect()) {
        latin.setCatalog(database);
        Queries.execute(latin, "SET NAMES latin1");
        Queries.executeBytes(
            latin,
            "CREATE FUNCTION latin() RETURNS TEXT DETERMINISTIC RETURN HEX('é\u0081')"
                .getBytes(StandardCharsets.ISO_8859_1));
      }
      pipeline
          .start()
          .awaitVerified()
          .targetSql("CREATE VIEW z_base AS SELECT 0 n, 0 rate", "CREATE VIEW own AS SELECT 1");
      Operator operator = Operator.of(pipeline);
      assertThat(operator.run("objects").exits(2).err()).contains("LOCKSTEP_SOURCE_ADMIN_USER");
      assertThat(
              operator
                  .asAdmin(Account.SOURCE.user(), Account.SOURCE.password())
                  .run("objects")
                  .exits(1)
                  .err())
          .contains("GRANT SHOW VIEW, TRIGGER, EVENT");

      assertThat(operator.asAdmin("root", "").run("objects").exits(3).out())
          .contains(
              "view " + copy + ".a_top missing",
              ".z_base differs",
              ".own extra",
              ".noted missing; lockstep cutover",
              ".nightly missing",
              "account reporter@% missing",
              "A string in procedure " + copy + ".dynamic");
      assertThat(operator.run("objects", "--apply").exits(0).out())
          .contains(".a_top created", ".owned created", "account reporter@% created");
      target.execute("GRANT EXECUTE ON PROCEDURE " + copy + ".dynamic TO reporter");
      pipeline.sql("ALTER PROCEDURE dynamic COMMENT 'altered'");
      assertThat(operator.run("objects", "--apply").exits(0).out()).contains(".dynamic created");
      assertThat(target.column("SHOW GRANTS FOR reporter"))
          .anyMatch(grant -> grant.contains("EXECUTE ON PROCEDURE"));
      assertThat(operator.run("objects").exits(0).out()).doesNotContain("differs", "created");

      assertThat(
              target.value(
                  "SELECT CONCAT_WS(' ', (SELECT n FROM %1$s.a_top), (SELECT id FROM %1$s.owned), %1$s.`we``ird`(), %1$s.latin())"
                      .formatted(copy)))
          .isEqualTo("24 7 é\\7 E981");
      assertThat(
              target.column(
                  "SELECT definer FROM information_schema.views WHERE table_schema = ? AND"
                      + " table_name = 'owned'",
                  copy))
          .containsExactly("reporter@%");
      pipeline.sql("INSERT INTO t VALUES (8)").awaitEqual();
    }
  }

  @Test
  void aRunningSinkNoticesANewTrigger() {
    try (Pipeline pipeline = Pipeline.on(old, next)) {
      pipeline.sql("CREATE TABLE t (id INT PRIMARY KEY, v INT)").start().awaitVerified();
      pipeline.targetSql("CREATE TRIGGER spoil BEFORE INSERT ON t FOR EACH ROW SET NEW.v = 0");
      assertThat(pipeline.awaitSinkFailure()).contains("spoil", "DROP TRIGGER");
      assertThat(pipeline.tableStatus().get("t").text("state")).isEqualTo("diverged");
      pipeline
          .sql("INSERT INTO t VALUES (1, 1)")
          .targetSql("DROP TRIGGER spoil")
          .startSink()
          .awaitVerified()
          .awaitEqual();
    }
  }
}

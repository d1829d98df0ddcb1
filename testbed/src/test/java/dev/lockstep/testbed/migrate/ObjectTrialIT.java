package dev.lockstep.testbed.migrate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.admin.objects.KeptObjects;
import dev.lockstep.admin.objects.StoredObject;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.table.DatabaseList;
import dev.lockstep.testbed.Connector;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.cli.Operator;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The trial of stored objects, and the copy of them that a target keeps. */
class ObjectTrialIT extends OwnServers {
  @Test
  void namesEachObjectThatWouldFailAndNoOther() {
    try (Pipeline pipeline = Pipeline.on(old, next)) {
      String behind = pipeline.database() + "_behind";
      MySqlServer target = pipeline.sink().target();
      pipeline.sql(
          "CREATE DATABASE " + behind,
          "CREATE TABLE " + behind + ".parent (id INT PRIMARY KEY)",
          "CREATE FUNCTION " + behind + ".rate() RETURNS INT NO SQL RETURN 1",
          "CREATE TABLE t (id INT PRIMARY KEY, v INT, old INT, KEY (old))",
          "CREATE TABLE child (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES %s.parent (id))"
              .formatted(behind),
          "CREATE TRIGGER bad_row BEFORE INSERT ON t FOR EACH ROW SET NEW.old = 1",
          "CREATE TRIGGER bad_column AFTER INSERT ON child FOR EACH ROW UPDATE t SET old = NEW.id",
          "CREATE TRIGGER bad_call AFTER UPDATE ON t FOR EACH ROW IF %s.rate() THEN DO 1; END IF"
              .formatted(behind),
          "CREATE EVENT bad_table ON SCHEDULE EVERY 1 DAY DISABLE DO TRUNCATE %s.parent"
              .formatted(behind),
          "CREATE VIEW bad_view AS SELECT old FROM t",
          "CREATE VIEW bad_hint AS SELECT id FROM t FORCE INDEX (old)",
          "ALTER TABLE t DROP old",
          "CREATE FUNCTION fine_twice(n INT) RETURNS INT DETERMINISTIC RETURN n * 2",
          "CREATE VIEW fine_view (a, b) AS SELECT id, fine_twice(v) FROM t",
          "CREATE PROCEDURE fine_helper(OUT n INT) SELECT COUNT(*) INTO n FROM tmp",
          """
          CREATE PROCEDURE fine(id INT, OUT v INT) BEGIN
            DECLARE c CURSOR FOR SELECT x.id FROM (SELECT id FROM t) x LIMIT id;
            DECLARE CONTINUE HANDLER FOR NOT FOUND INSERT INTO t (id, v) VALUES (id, v);
            CREATE TEMPORARY TABLE tmp (n INT, KEY k (n)) SELECT a n FROM fine_view;
            WITH w (n) AS (SELECT b FROM fine_view) SELECT MAX(n) FROM w INTO v;
            DELETE t FROM %s.t WHERE t.v = fine_twice(v);
            CALL fine_helper(v);
            PREPARE s FROM 'SELECT 1 FROM nowhere';
          END\
          """
              .formatted(pipeline.database()),
          "CREATE TRIGGER fine_trigger BEFORE UPDATE ON t FOR EACH ROW CALL fine(OLD.id, NEW.v)");
      pipeline.start().awaitVerified();
      target.execute("CREATE DATABASE " + DatabaseList.SCRATCH_PREFIX + "0_");
      Operator operator = Operator.of(pipeline).asAdmin("root", "");

      assertThat(
              operator
                  .run("cutover", "--dry-run", "--sink", pipeline.sink().connector().name())
                  .exits(1)
                  .output())
          .containsPattern("bad_row cannot be created on the target.*'old' in 'NEW'")
          .contains("bad_column would fail on the target, as it does on the source")
          .containsPattern("bad_call would fail on the target.*rate does not exist")
          .containsPattern("bad_table would fail on the target.*_behind")
          .contains("bad_hint is broken on the source, which cannot print it")
          .contains("bad_view is broken on the source")
          .containsPattern("Foreign key .* of .*child.*which the new side lacks")
          .doesNotContainPattern("The \\w+ \\S+\\.fine");
      assertThat(target.column("SHOW DATABASES"))
          .noneMatch(name -> name.startsWith(DatabaseList.SCRATCH_PREFIX));
      assertThat(target.column("SHOW TABLES FROM " + pipeline.sink().database()))
          .containsExactly("child", "t");

      operator
          .run(
              "objects",
              "--apply",
              "--exclude=bad_row,bad_column,bad_call,bad_table,bad_view,bad_hint")
          .exits(0);
      pipeline.source().execute("SET foreign_key_checks = 0", "DROP DATABASE " + behind);
    }
  }

  @Test
  void keepsTheObjectsOfAllPairsAndDropsOnlyWhatTheSourceHasDropped(@TempDir Path files)
      throws SQLException, IOException {
    try (Pipeline one = Pipeline.on(old, next);
        Pipeline two = Pipeline.on(old, next)) {
      MySqlServer target = one.sink().target();
      String copy = one.sink().database();
      two.sql("CREATE TABLE rates (id INT PRIMARY KEY)", "CREATE VIEW v AS SELECT id FROM rates");
      one.sql(
          "CREATE TABLE t (id INT PRIMARY KEY, v INT)",
          "CREATE VIEW across AS SELECT id FROM " + two.database() + ".v",
          "CREATE VIEW dropped AS SELECT 1",
          "CREATE VIEW changed AS SELECT 1",
          "CREATE TRIGGER a BEFORE INSERT ON t FOR EACH ROW SET NEW.v = NEW.v + 1",
          "CREATE TRIGGER b BEFORE INSERT ON t FOR EACH ROW PRECEDES a SET NEW.v = NEW.v * 2",
          "CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY DO DO 1");
      one.start();
      two.start().awaitVerified();
      one.awaitVerified().targetSql("CREATE VIEW own AS SELECT 1");
      Operator operator =
          Operator.withFiles(
                  files,
                  one.sourceConnector(),
                  one.sink().connector(),
                  two.sourceConnector(),
                  two.sink().connector())
              .asAdmin("root", "");

      operator.run("objects", "--apply").exits(0);
      one.sql("DROP VIEW dropped, changed").targetSql("ALTER VIEW changed AS SELECT 2");
      assertThat(operator.run("objects").exits(3).out())
          .contains(".dropped obsolete", ".changed extra", ".own extra");
      operator.run("objects", "--apply").exits(0);
      assertThat(target.column("SHOW TABLES FROM " + copy))
          .containsExactly("across", "changed", "own", "t");

      try (AdminSession admin = root(one.sink().connector(), copy)) {
        KeptObjects kept = new KeptObjects(admin);
        assertThat(kept.read().objects())
            .extracting(object -> object.id().name() + (object.enabled() ? " enabled" : ""))
            .containsExactly("nightly enabled", "b", "a");
        aSecondRetirementKeepsWhatTheFirstDropped(one);
        aCopyFromAnAccountThatCannotNameDefinersDoesNotCount(admin.connection(), kept, copy);
      }
    }
  }

  private static void aSecondRetirementKeepsWhatTheFirstDropped(Pipeline pipeline)
      throws SQLException {
    String database = pipeline.database();
    try (AdminSession server = root(pipeline.sourceConnector(), database)) {
      KeptObjects kept = new KeptObjects(server);
      List<StoredObject> before = dormant(server);
      kept.retire(database + "_state", before);
      kept.retire(database + "_state", dormant(server));

      assertThat(kept.read().objects()).hasSize(3).isEqualTo(before);
      assertThat(dormant(server)).singleElement().matches(event -> !event.enabled());
      kept.forget();
      assertThat(kept.read().lacking()).containsExactly(database);
      server.execute("DROP DATABASE " + database + "_state");
    }
  }

  private static AdminSession root(Connector connector, String database) {
    Map<String, String> config = new HashMap<>(connector.config());
    config.putAll(Map.of(Endpoint.USER, "root", Endpoint.PASSWORD, ""));
    return AdminSession.open(
        Endpoint.of(new AbstractConfig(Endpoint.define(new ConfigDef()), config, false)),
        List.of(database));
  }

  private static List<StoredObject> dormant(AdminSession server) throws SQLException {
    return server.objects().read(server.databases().get(0)).stream()
        .filter(StoredObject::writesUnasked)
        .toList();
  }

  private static void aCopyFromAnAccountThatCannotNameDefinersDoesNotCount(
      Connection admin, KeptObjects kept, String database) throws SQLException {
    for (List<String> view :
        Queries.list(
            admin,
            "SELECT CONCAT(TABLE_SCHEMA, '.', TABLE_NAME), VIEW_DEFINITION FROM"
                + " information_schema.VIEWS WHERE TABLE_NAME LIKE 'kept\\_%'",
            row -> List.of(row.getString(1), row.getString(2)))) {
      Queries.execute(
          admin,
          "ALTER DEFINER = %s VIEW %s AS %s"
              .formatted(Account.SINK.user(), view.get(0), view.get(1)));
    }
    assertThat(kept.read().lacking()).containsExactly(database);
  }
}

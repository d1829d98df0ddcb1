package dev.lockstep.testbed.schema;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.stream.ObjectChanges;
import dev.lockstep.common.wire.Json;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.server.MySqlServer;
import org.junit.jupiter.api.Test;

/** What a stream says of databases, stored objects and accounts. */
class DatabasesIT {
  @Test
  void databasesKeepTheirCollationsUnlessTheyHoldAnothersTable() {
    try (Pipeline pipeline = Pipeline.create()) {
      String empty = pipeline.addDatabase("_empty");
      String shared = pipeline.addDatabase("_shared");
      String main = pipeline.database();
      String sharedCopy = pipeline.sink().copyOf(shared);
      pipeline
          .sink()
          .target()
          .execute(
              "CREATE DATABASE " + sharedCopy + " COLLATE ascii_bin",
              "CREATE TABLE " + sharedCopy + ".owners (id INT)");
      pipeline
          .sql(
              "ALTER DATABASE " + main + " COLLATE utf8mb4_unicode_ci",
              "ALTER DATABASE " + empty + " CHARSET latin1",
              "CREATE TABLE t (id INT PRIMARY KEY)",
              "CREATE TABLE " + shared + ".t (id INT PRIMARY KEY)")
          .start()
          .awaitCopied();
      assertThat(collation(pipeline, main)).isEqualTo("utf8mb4_unicode_ci");
      assertThat(collation(pipeline, empty)).isEqualTo("latin1_swedish_ci");

      pipeline.sql(
          "ALTER DATABASE " + shared + " COLLATE latin1_bin",
          "ALTER SCHEMA DEFAULT CHARSET utf8mb3",
          "DROP DATABASE " + empty,
          "CREATE DATABASE " + empty + " COLLATE sjis_bin");
      pipeline.await(
          "the new database is followed", () -> collation(pipeline, empty).equals("sjis_bin"));
      pipeline.await(
          "the ALTER is followed", () -> collation(pipeline, main).endsWith("_general_ci"));
      assertThat(collation(pipeline, shared)).isEqualTo("ascii_bin");
    }
  }

  @Test
  void theSinkStoresWhereObjectsAndAccountsLastChangedAndKafkaHoldsNoText() {
    try (Pipeline pipeline = Pipeline.create()) {
      MySqlServer source = pipeline.source();
      String other = source.freshDatabase();
      pipeline.sql("CREATE TABLE t (id INT PRIMARY KEY)").start().awaitCopied();

      pipeline.sql(
          "CREATE VIEW " + other + ".v AS SELECT id FROM t",
          "CREATE TABLE " + other + ".t LIKE t",
          "CREATE TRIGGER " + other + ".x BEFORE INSERT ON " + other + ".t FOR EACH ROW DO 1",
          "CREATE FUNCTION " + other + ".f() RETURNS INT NO SQL RETURN 1",
          "CREATE EVENT " + other + ".e ON SCHEDULE EVERY 1 DAY DISABLE DO DO 1",
          "DROP DATABASE " + other,
          "CREATE USER " + other + " IDENTIFIED BY 'secret'");
      String hash =
          source.value(
              "SELECT RIGHT(authentication_string, 20) FROM mysql.user WHERE user = ?", other);
      source.execute("DROP USER " + other);
      pipeline.awaitCaughtUp();
      assertThat(changes(pipeline).accounts()).isNotNull();
      assertThat(changes(pipeline).objects()).isNull();

      ObjectChanges.Mark last = null;
      for (String statement :
          new String[] {
            "CREATE TRIGGER %s.x BEFORE INSERT ON %<s.t FOR EACH ROW DO 'private'",
            "DROP TRIGGER %s.x",
            "CREATE PROCEDURE %s.p() DO 'private'",
            "CREATE VIEW %s.v AS SELECT 'private'",
            "DROP VIEW %s.v",
            "CREATE EVENT %s.e ON SCHEDULE EVERY 1 DAY DISABLE DO DO 'private'"
          }) {
        source.execute("USE mysql", statement.formatted(pipeline.database()));
        pipeline.awaitCaughtUp();
        assertThat(changes(pipeline).objects()).as(statement).isNotNull().isNotEqualTo(last);
        last = changes(pipeline).objects();
      }

      ObjectChanges before = changes(pipeline);
      pipeline.sourceConnector().reconfigure("checksum.interval.ms", 123_456);
      pipeline.sql("RENAME TABLE t TO u");
      pipeline.await("the rename is noted", () -> changes(pipeline).tables() != null);
      assertThat(changes(pipeline).objects()).isEqualTo(last);
      assertThat(changes(pipeline).since()).isEqualTo(before.since());
      assertThat(pipeline.records())
          .map(JsonNode::toString)
          .noneMatch(record -> record.contains(hash) || record.contains("private"));
      assertThat(pipeline.records("ddl")).hasSize(1);
    }
  }

  private static ObjectChanges changes(Pipeline pipeline) {
    return Json.read(pipeline.checkpoint().text("detail"), Checkpoint.class).objectChanges();
  }

  private static String collation(Pipeline pipeline, String database) {
    return String.join(
        "",
        pipeline
            .sink()
            .target()
            .column(
                "SELECT DEFAULT_COLLATION_NAME FROM information_schema.SCHEMATA WHERE SCHEMA_NAME ="
                    + " ?",
                pipeline.sink().copyOf(database)));
  }
}

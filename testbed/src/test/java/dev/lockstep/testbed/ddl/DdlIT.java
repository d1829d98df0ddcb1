package dev.lockstep.testbed.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Copies;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.server.MySqlServer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** DDL that crosses the edge of the scope, or meets a connector that is behind. */
class DdlIT {
  private static Pipeline pipeline;
  private static String outside;
  private static String second;

  @BeforeAll
  static void start() {
    pipeline = Pipeline.create();
    second = pipeline.addDatabase("_second");
    outside = pipeline.source().freshDatabase();
    pipeline
        .sourceConfig("checksum.interval.ms", 1000)
        .sql("CREATE TABLE seed (id INT PRIMARY KEY)");
    pipeline.start().awaitVerified();
  }

  @AfterAll
  static void stop() {
    pipeline.close();
  }

  /** {@code out.} stands for a database that is not captured. */
  private static Pipeline sql(String... statements) {
    return pipeline.sql(
        Stream.of(statements).map(s -> s.replace("out.", outside + ".")).toArray(String[]::new));
  }

  @Test
  void copiesOnlyTheTablesThatComeFromOutside() {
    sql(
            "CREATE TABLE live (id INT PRIMARY KEY, v INT)",
            "CREATE TABLE parts (id INT PRIMARY KEY) PARTITION BY HASH (id) PARTITIONS 2",
            "CREATE TABLE leaves (id INT PRIMARY KEY)",
            "INSERT INTO live VALUES (1, 1), (2, 2)",
            "INSERT INTO parts VALUES (1), (2)")
        .awaitEqual();
    Copies copies = Copies.fromNowOn(pipeline);

    sql(
            "CREATE TABLE out.ghost LIKE live",
            "ALTER TABLE out.ghost ADD w INT DEFAULT 3",
            "INSERT INTO out.ghost (id, v) SELECT * FROM live",
            "RENAME TABLE live TO out.old, out.ghost TO live",
            "UPDATE live SET w = 4 WHERE id = 1",
            "CREATE TABLE alike LIKE out.old",
            "INSERT INTO alike VALUES (1, 1)",
            "CREATE TABLE out.part (id INT PRIMARY KEY) SELECT 4 AS id",
            "ALTER TABLE parts EXCHANGE PARTITION p0 WITH TABLE out.part",
            "ALTER TABLE out.part RENAME TO arrives",
            "ALTER TABLE leaves RENAME TO out.gone",
            "DROP TABLE out.old, out.gone")
        .awaitCaughtUp();
    assertThat(pipeline.tableStatus().get("leaves").number("replicated")).isZero();
    pipeline.targetSql("DROP TABLE leaves").awaitEqual();

    assertThat(copies.names()).containsExactlyInAnyOrder("live", "alike", "parts", "arrives");
  }

  @Test
  void followsAChildWhoseParentIsRenamedOutside() {
    sql(
            "CREATE TABLE out.country (id INT PRIMARY KEY) SELECT 1 AS id",
            "CREATE TABLE city (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES out.country (id))",
            "INSERT INTO city VALUES (1)")
        .awaitVerified();
    sql("RENAME TABLE out.country TO out.land").awaitCaughtUp().sink().awaitVerifiedAgain();
    pipeline.awaitEqual();
  }

  @Test
  void catchesUpOnDdlThatTheSourceSleptThrough() {
    sql("CREATE TABLE a (id INT PRIMARY KEY, v INT)", "CREATE TABLE c (id INT PRIMARY KEY)");
    pipeline.awaitVerified();
    Copies copies = Copies.fromNowOn(pipeline);
    pipeline.sourceConnector().stop();

    sql(
        "INSERT INTO a VALUES (1, 1)",
        "ALTER TABLE a ADD w VARCHAR(5) DEFAULT 'é' FIRST",
        "INSERT INTO a VALUES ('x', 2, 2)",
        "RENAME TABLE a TO b",
        "CREATE TABLE a (name CHAR(3) PRIMARY KEY) SELECT w AS name FROM b",
        "ALTER TABLE b DROP v, DROP PRIMARY KEY",
        "UPDATE b SET id = 7",
        // The binlog does not say which default this table got, and today's is another.
        "ALTER DATABASE CHARACTER SET latin2",
        "CREATE TABLE guessed (name VARCHAR(3) PRIMARY KEY)",
        "INSERT INTO guessed VALUES ('ř')",
        "ALTER DATABASE CHARACTER SET utf8mb4",
        // A cascade from outside that is gone again before any schema record could refuse it.
        "CREATE TABLE out.p (id INT PRIMARY KEY) SELECT 1 AS id",
        "INSERT INTO c VALUES (1)",
        "ALTER TABLE c ADD CONSTRAINT k FOREIGN KEY (id) REFERENCES out.p (id) ON DELETE CASCADE",
        "DELETE FROM out.p",
        "ALTER TABLE c DROP FOREIGN KEY k");
    pipeline.sourceConnector().start();

    pipeline.awaitEqual().awaitVerified();
    assertThat(copies.names()).isSubsetOf("guessed", "c");
  }

  @Test
  void dropsOnlyItsOwnTablesWithADatabaseAndGivesNewOnesTheSourcesCharset() {
    MySqlServer target = pipeline.sink().target();
    String copy = pipeline.sink().copyOf(second);
    sql("USE " + second, "CREATE TABLE ours (id INT PRIMARY KEY)").awaitEqual();
    target.execute("CREATE TABLE " + copy + ".theirs (id INT PRIMARY KEY)");
    Copies copies = Copies.fromNowOn(pipeline);

    sql("DROP DATABASE " + second).awaitCaughtUp();
    assertThat(target.tables(copy)).containsExactly("theirs");

    target.execute("DROP TABLE " + copy + ".theirs");
    sql(
            "CREATE DATABASE " + second + " COLLATE greek_bin",
            "CREATE TABLE " + second + ".ours (name VARCHAR(3) PRIMARY KEY)",
            "INSERT INTO " + second + ".ours VALUES ('λ')")
        .awaitEqual();
    assertThat(copies.names()).isEmpty();
  }
}

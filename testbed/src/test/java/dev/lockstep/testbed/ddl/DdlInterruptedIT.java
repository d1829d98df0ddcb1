package dev.lockstep.testbed.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.mysql.Queries;
import dev.lockstep.testbed.Copies;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.workload.Numbers;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * DDL commits apart from the checkpoint. Locks on the target stop the sink on either side of it.
 */
class DdlInterruptedIT {
  private static final int POLL_SECONDS = 3;

  private static Pipeline pipeline;
  private static MySqlServer target;
  private static Copies copies;

  @BeforeAll
  static void start() {
    pipeline = Pipeline.create().sourceConfig("checksum.interval.ms", 0);
    target = pipeline.sink().target();
    pipeline.sinkConfig("consumer.override.max.poll.interval.ms", POLL_SECONDS * 1000);
    pipeline.sql(
        "CREATE TABLE a (id INT PRIMARY KEY, v INT) SELECT 2 AS id, 1 AS v",
        "CREATE TABLE b (id INT PRIMARY KEY, v INT) SELECT 4 AS id, 2 AS v",
        "CREATE TABLE parts (id INT PRIMARY KEY, v INT) PARTITION BY HASH (id) PARTITIONS 2",
        "INSERT INTO parts VALUES (6, 3), (7, 3)",
        "CREATE TABLE wide (id INT PRIMARY KEY, x INT, y INT) SELECT 1 AS id, 2 AS x, 3 AS y",
        "CREATE TABLE emptied (id INT) SELECT 1 AS id",
        "CREATE TABLE doomed (id INT)",
        "CREATE TABLE slow (id INT PRIMARY KEY)");
    // The first RENAME makes the sink's marker table, which the locks below are not meant to stop.
    pipeline.start().awaitCopied().sql("RENAME TABLE a TO c, c TO a").awaitEqual();
    copies = Copies.fromNowOn(pipeline);
  }

  @AfterAll
  static void stop() {
    pipeline.close();
  }

  @AfterEach
  void endsEqualWithoutACopy() {
    pipeline.awaitEqual();
    assertThat(copies.names()).isEmpty();
    assertThat(pipeline.worker().log().lines().filter(line -> line.contains(pipeline.database())))
        .noneMatch(line -> line.contains("is gone from the target"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "RENAME TABLE a TO c, b TO a, c TO b",
        "ALTER TABLE parts EXCHANGE PARTITION p0 WITH TABLE a",
        "ALTER TABLE wide ADD z INT DEFAULT 4, ADD INDEX (x)",
        "ALTER TABLE wide RENAME COLUMN y TO renamed",
        "CREATE TABLE made SELECT * FROM b",
        "TRUNCATE emptied",
        "DROP TABLE doomed"
      })
  void runsOnceThoughCutOffBeforeItAndAgainAfterIt(String statement) throws SQLException {
    try (Connection ddl = target.connect();
        Connection checkpoint = target.connect()) {
      Queries.execute(ddl, "LOCK INSTANCE FOR BACKUP");
      pipeline.sql(statement);
      String first = awaitSession("state = 'Waiting for backup lock'");
      target.execute("KILL " + first);
      awaitSession("state = 'Waiting for backup lock' AND id <> " + first);

      Queries.execute(checkpoint, "BEGIN");
      Queries.string(
          checkpoint,
          "SELECT 1 FROM _lockstep.checkpoint WHERE connector = ? FOR UPDATE",
          pipeline.sink().connector().name());
      Queries.execute(ddl, "UNLOCK INSTANCE");
      target.execute("KILL " + awaitSession("info LIKE 'UPDATE%checkpoint%'"));
      pipeline.worker().client().restartTask(pipeline.sink().connector().name());
    }
  }

  @Test
  void letsAnAlterOutlastThePollInterval() throws SQLException {
    try (Connection reader = target.connect()) {
      Queries.execute(reader, "LOCK TABLES " + pipeline.sink().database() + ".slow READ");
      pipeline.sql("ALTER TABLE slow ADD v INT");
      Numbers.fill(pipeline.source(), pipeline.database() + ".slow", 30_000, "n, n");
      awaitSession("state = 'Waiting for table metadata lock' AND time > " + 2 * POLL_SECONDS);
    }
    pipeline.awaitCaughtUp();
    assertThat(pipeline.worker().log().lines().filter(line -> line.contains(pipeline.database())))
        .noneMatch(line -> line.contains("poll timeout"))
        .filteredOn(line -> line.matches(".*Running the ALTER.*`slow`.*"))
        .hasSize(1);
  }

  private static String awaitSession(String condition) {
    List<String> ids = new ArrayList<>();
    pipeline.await(
        "a session has " + condition,
        () ->
            ids.addAll(
                target.column("SELECT id FROM information_schema.processlist WHERE " + condition)));
    return ids.get(0);
  }
}

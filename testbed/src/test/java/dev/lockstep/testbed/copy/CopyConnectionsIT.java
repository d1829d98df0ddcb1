package dev.lockstep.testbed.copy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.kafka.RequestSender;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.stream.Request;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.workload.Numbers;
import dev.lockstep.testbed.workload.Workload;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** The copy connections write chunks beside the sink's main connection, ahead of its checkpoint. */
class CopyConnectionsIT {
  private static final int ROWS = 3000;
  private static final int PARENTS = 10;

  @Test
  void aBlockedRangeHoldsBackTheCheckpointButNotAnotherTable() throws SQLException {
    try (Pipeline pipeline = Pipeline.create();
        Connection blocker = blockFirstTable(pipeline)) {
      assertThat(pipeline.tableStatus().values())
          .hasSize(2)
          .allSatisfy(table -> assertThat(table.text("state")).isEqualTo("copying"));

      blocker.rollback();
      pipeline.awaitEqual();
    }
  }

  /** Both tables are locked, since the source reads them side by side and either may come first. */
  @Test
  void aBusyTargetIsCopiedToOnOneConnection() throws SQLException {
    try (Pipeline pipeline = Pipeline.create()) {
      // The query that counts the running threads is one of them, and so is the event scheduler.
      pipeline.sinkConfig("busy.threads.running", 1);
      try (Connection blocker = startWithLocked(pipeline, "a", "b")) {
        pipeline.await("a range waits", () -> !writers(pipeline, "a|b", 2).isEmpty());

        assertThat(writers(pipeline, "a|b", 0)).hasSize(1);
        blocker.rollback();
      }
      pipeline.awaitEqual();
    }
  }

  @Test
  void aTaskThatHasBecomeStaleCommitsNoRange() throws SQLException {
    try (Pipeline pipeline = Pipeline.create();
        Connection blocker = blockFirstTable(pipeline)) {
      pipeline.targetSql(
          "UPDATE _lockstep.checkpoint SET epoch = epoch + 1 WHERE connector = '%s'"
              .formatted(pipeline.sink().connector().name()));
      blocker.rollback();

      pipeline.await(
          "the task is fenced",
          () ->
              pipeline.sink().connector().log().stream()
                  .anyMatch(l -> l.contains("takes it back")));
      assertThat(rowsOnTarget(pipeline, "a")).isZero();
    }
  }

  @Test
  void aNewTaskEndsTheSessionThatWritesAnEarlierTasksRange() throws SQLException {
    try (Pipeline pipeline = Pipeline.create();
        Connection blocker = blockFirstTable(pipeline)) {
      List<String> earlier = blockedSessions(pipeline);

      pipeline.startSink();
      pipeline.await(
          "only the new task waits",
          () -> {
            List<String> now = blockedSessions(pipeline);
            return !now.isEmpty() && now.stream().noneMatch(earlier::contains);
          });

      blocker.rollback();
      pipeline.awaitEqual();
    }
  }

  @Test
  void aTableIsShownAsCopyingBeforeACopyConnectionWritesToItAgain() throws Exception {
    try (Pipeline pipeline = Pipeline.create();
        Connection blocker = pipeline.sink().target().connect();
        RequestSender operator =
            new RequestSender(
                Map.of("bootstrap.servers", pipeline.kafka().bootstrap()), pipeline.topic())) {
      pipeline.sql("CREATE TABLE a (id INT PRIMARY KEY)", "INSERT INTO a VALUES (1)");
      pipeline.start().awaitVerified().sink().connector().stop();
      List<Request.Need> all = List.of(Request.Need.whole(Request.Kind.RECOPY, null));
      operator.send(new Request(null, Request.OPERATOR, false, all));
      awaitLastRanges(pipeline, 2);
      lock(pipeline, blocker, "a");

      pipeline.startSink();
      pipeline.await("the range waits", () -> !blockedSessions(pipeline).isEmpty());

      assertThat(pipeline.tableStatus().get("a").text("state")).isEqualTo("copying");
    }
  }

  /** The sink starts late, so that many chunks and the changes between them fall in one batch. */
  @Test
  void rangesThatOvertakeChangesEndEqual() {
    try (Pipeline pipeline = Pipeline.create()) {
      pipeline.sql(
          "CREATE TABLE a_parent (id INT PRIMARY KEY)",
          "CREATE TABLE child (id INT PRIMARY KEY, parent INT,"
              + " FOREIGN KEY (parent) REFERENCES a_parent (id) ON UPDATE CASCADE)",
          "CREATE TABLE coded (id VARCHAR(9) PRIMARY KEY, code INT UNIQUE)",
          "CREATE TABLE keyless (n INT)");
      String database = pipeline.database();
      Numbers.fill(pipeline.source(), database + ".a_parent", PARENTS, "n");
      Numbers.fill(pipeline.source(), database + ".child", ROWS, "n, 1 + n % " + PARENTS);
      Numbers.fill(pipeline.source(), database + ".coded", ROWS, "CONCAT('k', n), n");
      pipeline.sourceConfig("copy.rows.per.second", 1500).sourceConfig("checksum.interval.ms", 0);

      try (Workload changes =
          Workload.of(pipeline.source(), 1, Duration.ofMillis(5), r -> change(database, r))) {
        pipeline.startSource();
        changes.awaitMore(100);
        awaitLastRanges(pipeline, 4);
      }
      pipeline.startSink().awaitEqual();
    }
  }

  private static String change(String database, Random random) {
    int row = 1 + random.nextInt(ROWS);
    int other = 1 + random.nextInt(ROWS);
    String statement =
        switch (random.nextInt(6)) {
          case 0 ->
              "UPDATE IGNORE %%s.a_parent SET id = %d WHERE id = %d"
                  .formatted(row % (2 * PARENTS), other % (2 * PARENTS));
          case 1 -> "INSERT INTO %%s.keyless VALUES (%d)".formatted(row);
          case 2 -> "REPLACE INTO %%s.coded VALUES ('k%d', %d)".formatted(row, other);
          case 3 -> "UPDATE IGNORE %%s.coded SET code = %d WHERE id = 'k%d'".formatted(other, row);
          case 4 -> "UPDATE %%s.coded SET id = UPPER(id) WHERE id = 'k%d'".formatted(row);
          default -> "DELETE FROM %%s.coded WHERE id = 'k%d'".formatted(row);
        };
    return statement.formatted(database);
  }

  /** Returns the session whose lock keeps table {@code a} from being written, once {@code b} is. */
  private static Connection blockFirstTable(Pipeline pipeline) throws SQLException {
    Connection blocker = startWithLocked(pipeline, "a");
    pipeline.await(
        "one table is written and the other waits",
        () -> rowsOnTarget(pipeline, "b") == 100 && !blockedSessions(pipeline).isEmpty());
    return blocker;
  }

  private static Connection startWithLocked(Pipeline pipeline, String... tables)
      throws SQLException {
    // The sink would alter another collation, and so wait for the blocker before it copies.
    String collation = pipeline.source().value("SELECT @@collation_server");
    pipeline
        .sink()
        .target()
        .execute("CREATE DATABASE %s COLLATE %s".formatted(pipeline.sink().database(), collation));
    for (String table : List.of("a", "b")) {
      String create = "CREATE TABLE " + table + " (id INT PRIMARY KEY) COLLATE utf8mb4_bin";
      pipeline.sql(create).targetSql(create);
      Numbers.fill(pipeline.source(), pipeline.database() + "." + table, 100, "n");
    }
    Connection blocker = pipeline.sink().target().connect();
    lock(pipeline, blocker, tables);

    pipeline.sourceConfig("checksum.interval.ms", 0).startSource();
    awaitLastRanges(pipeline, 2);
    pipeline.startSink();
    return blocker;
  }

  private static void lock(Pipeline pipeline, Connection blocker, String... tables)
      throws SQLException {
    blocker.setAutoCommit(false);
    for (String table : tables) {
      Queries.execute(
          blocker, "SELECT * FROM %s.%s FOR UPDATE".formatted(pipeline.sink().database(), table));
    }
  }

  private static void awaitLastRanges(Pipeline pipeline, int tables) {
    pipeline.await(
        "the copy is in the topic",
        () ->
            pipeline.records("range").stream()
                        .filter(range -> !range.path("body").asText().contains("\"upTo\":["))
                        .count()
                    >= tables
                && pipeline.records("range").size() == pipeline.records("range_end").size());
  }

  private static List<String> blockedSessions(Pipeline pipeline) {
    return writers(pipeline, "a", 1);
  }

  /** The sessions that have been in a write to a table of this pattern for so many seconds. */
  private static List<String> writers(Pipeline pipeline, String tables, int seconds) {
    return pipeline
        .sink()
        .target()
        .column(
            "SELECT id FROM information_schema.processlist WHERE info RLIKE ? AND time >= ?",
            "^(REPLACE|DELETE) .*`%s`.`(%s)`".formatted(pipeline.sink().database(), tables),
            seconds);
  }

  private static int rowsOnTarget(Pipeline pipeline, String table) {
    String count = "SELECT COUNT(*) FROM " + pipeline.sink().database() + "." + table;
    return Integer.parseInt(pipeline.sink().target().value(count));
  }
}

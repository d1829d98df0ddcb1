package dev.lockstep.testbed.copy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.SourceWithoutGtids;
import dev.lockstep.testbed.proxy.TcpProxy;
import dev.lockstep.testbed.workload.Numbers;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables that the application never leaves alone are copied and verified all the same. */
class RestlessTablesIT {
  private static final Duration EACH_WAY = Duration.ofMillis(20);

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void changesThatNoKeyNamesKeepNoDistantTableFromBeingVerified(boolean gtids) throws Exception {
    try (Pipeline pipeline = Pipeline.on(SourceWithoutGtids.unless(gtids), Shared.target());
        TcpProxy link = distantSource(pipeline)) {
      pipeline.sql(
          "CREATE TABLE heap (n INT)",
          "CREATE TABLE parent (id INT PRIMARY KEY)",
          "CREATE TABLE child (id INT PRIMARY KEY, up INT, FOREIGN KEY (up) REFERENCES parent (id)"
              + " ON DELETE CASCADE)");
      fill(pipeline, "heap", 1_000, "n % 7");
      fill(pipeline, "parent", 10_000, "n");
      fill(pipeline, "child", 20_000, "n, n % 10000 + 1");
      try (Repeated writes =
          new Repeated(
              pipeline,
              25,
              n ->
                  List.of(
                      "INSERT INTO heap VALUES (" + n % 7 + ")",
                      "DELETE FROM parent WHERE id = " + n * 7 % 10_000))) {
        pipeline.start().awaitVerified();
      }
      pipeline.awaitEqual();
    }
  }

  @Test
  void ddlWithoutPauseKeepsNoOtherDistantTableFromBeingVerified() throws Exception {
    try (Pipeline pipeline = Pipeline.create();
        TcpProxy link = distantSource(pipeline)) {
      pipeline.sql(
          "CREATE TABLE quiet (id INT PRIMARY KEY) SELECT 1 AS id",
          "CREATE TABLE altered (id INT PRIMARY KEY) SELECT 1 AS id",
          "CREATE TABLE emptied (id INT AUTO_INCREMENT PRIMARY KEY)");
      try (Repeated truncates =
          new Repeated(
              pipeline,
              150,
              n -> List.of("TRUNCATE emptied", "INSERT INTO emptied VALUES (), (), ()"))) {
        try (Repeated alters =
            new Repeated(pipeline, 150, n -> List.of("ALTER TABLE altered COMMENT '" + n + "'"))) {
          pipeline.start().sink().expectOnly("quiet", "emptied").awaitVerified();
        }
        pipeline.sink().expect(table -> true).awaitVerified();
      }
      pipeline.awaitEqual();
    }
  }

  @Test
  void aTableThatCascadesToItselfIsAdoptedUnderDeletes() throws Exception {
    int rows = 200_000;
    String tree =
        "CREATE TABLE tree (id INT PRIMARY KEY, up INT, FOREIGN KEY (up) REFERENCES tree (id) ON"
            + " DELETE CASCADE)";
    String values = "n, IF(n % 4 = 1, NULL, n - 1)";
    try (Pipeline pipeline = Pipeline.create()) {
      Sink sink = pipeline.sink().set("existing.tables", "adopt");
      fill(pipeline.sql(tree), "tree", rows, values);
      sink.target().execute("CREATE DATABASE " + sink.database());
      pipeline.targetSql(tree.replace("CASCADE)", "CASCADE) CHARSET utf8mb4"));
      Numbers.fill(sink.target(), sink.database() + ".tree", rows, values);
      pipeline.sql("ALTER TABLE tree CHARSET utf8mb4", "ANALYZE TABLE tree");
      pipeline.targetSql("INSERT INTO tree VALUES (-1, NULL)");
      try (Repeated deletes =
          new Repeated(pipeline, 100, n -> List.of("DELETE FROM tree WHERE id = " + (4 * n + 1)))) {
        pipeline.sourceConfig("first.copy", "on_request").start().awaitVerified();
      }
      pipeline.awaitEqual();
      assertThat(
              sink.target()
                  .column(
                      "SELECT row_data->>'$.id' FROM _lockstep.displaced_rows"
                          + " WHERE table_schema = ?",
                      sink.database()))
          .contains("-1");
      assertThat(
              Long.parseLong(
                  pipeline
                      .source()
                      .value(
                          "SELECT count_fetch FROM"
                              + " performance_schema.table_io_waits_summary_by_table"
                              + " WHERE object_schema = ?",
                          pipeline.database())))
          .as("rows read on the source, by this test's own comparison too")
          .isLessThan(8L * rows);
    }
  }

  private static TcpProxy distantSource(Pipeline pipeline) {
    TcpProxy link = TcpProxy.to(pipeline.source().port());
    link.delay(EACH_WAY);
    pipeline.sourceConfig("database.port", link.port());
    return link;
  }

  private static void fill(Pipeline pipeline, String table, int rows, String values) {
    Numbers.fill(pipeline.source(), pipeline.database() + "." + table, rows, values);
  }

  /** Runs statements on the source again and again. Closing it fails if one of them has. */
  private static final class Repeated implements AutoCloseable {
    private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
    private final Connection connection;
    private final Future<?> rounds;

    Repeated(Pipeline pipeline, long pauseMillis, IntFunction<List<String>> statements)
        throws SQLException {
      connection = pipeline.source().connect();
      run(List.of("USE " + pipeline.database(), "SET lock_wait_timeout = 10"));
      AtomicInteger round = new AtomicInteger();
      rounds =
          thread.scheduleWithFixedDelay(
              () -> run(statements.apply(round.incrementAndGet())),
              0,
              pauseMillis,
              TimeUnit.MILLISECONDS);
    }

    private void run(List<String> statements) {
      try (Statement statement = connection.createStatement()) {
        for (String sql : statements) {
          statement.execute(sql);
        }
      } catch (SQLException e) {
        throw new IllegalStateException(e);
      }
    }

    @Override
    public void close() throws Exception {
      try (connection) {
        if (rounds.isDone()) {
          rounds.get();
        }
        thread.shutdown();
        assertThat(thread.awaitTermination(1, TimeUnit.MINUTES)).isTrue();
      }
    }
  }
}

package dev.lockstep.testbed.checksum;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.state.StateRow;
import dev.lockstep.testbed.workload.Numbers;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;

/** Only lower bounds on time are asserted, which no slow machine can break. */
class RateLimitIT {
  private static final int ROWS = 2000;
  private static final int RATE = 800;
  private static final int BUSY = 20;

  @Test
  void copiesAndChecksumsKeepToTheirRatesAndShowTheirProgress() {
    try (Pipeline pipeline = withTable()) {
      pipeline.sourceConfig("copy.rows.per.second", RATE);
      pipeline.sourceConfig("checksum.rows.per.second", RATE).start().awaitVerified().awaitEqual();

      List<ConsumerRecord<byte[], byte[]>> records = pipeline.kafka().read(pipeline.topic());
      for (String kind : List.of("range", "checksum")) {
        List<Long> times =
            records.stream()
                .filter(record -> hasOp(record, kind))
                .map(ConsumerRecord::timestamp)
                .toList();
        assertThat(times).as(kind).hasSizeGreaterThanOrEqualTo(2 * ROWS / RATE);
        assertThat(times.get(times.size() - 1) - records.get(0).timestamp())
            .as(kind)
            .isGreaterThan((kind.equals("range") ? 1 : 2) * 1000L * (ROWS - RATE) / RATE);
      }
    }
  }

  @Test
  void aBusySourceIsLeftAloneWhileItsChangesFlow() throws Exception {
    ExecutorService threads = Executors.newCachedThreadPool();
    try (Pipeline pipeline = withTable();
        Connection holder = pipeline.source().connect();
        Statement lock = holder.createStatement()) {
      lock.execute("DO GET_LOCK('busy', 0)");
      for (int i = 0; i <= BUSY; i++) {
        threads.execute(() -> pipeline.source().execute("DO GET_LOCK('busy', 600)"));
      }
      String running = "SHOW GLOBAL STATUS LIKE 'Threads_running'";
      pipeline.await(
          "the source is busy",
          () -> Integer.parseInt(pipeline.source().query(running).get(0).get("Value")) > BUSY + 2);
      Instant started = Instant.now();
      pipeline.sourceConfig("busy.threads.running", BUSY).start();
      pipeline.sink().awaitState("t", "copying");
      pipeline.sql("INSERT INTO t VALUES (0)").awaitCaughtUp();
      pipeline.await(
          "the source says that it waits",
          () -> pipeline.worker().log().contains("busy.threads.running=" + BUSY));

      StateRow status = pipeline.tableStatus().get("t");
      long rangesAllowed = Duration.between(started, Instant.now()).toSeconds() / 10;
      assertThat(status.number("rows_copied")).isLessThanOrEqualTo(rangesAllowed * ROWS);

      lock.execute("DO RELEASE_LOCK('busy')");
      pipeline.awaitVerified().awaitEqual();
    } finally {
      threads.shutdown();
    }
  }

  private static boolean hasOp(ConsumerRecord<byte[], byte[]> record, String kind) {
    String json = new String(record.value(), StandardCharsets.UTF_8);
    return json.contains("\"op\":\"" + kind + "\"");
  }

  private static Pipeline withTable() {
    Pipeline pipeline = Pipeline.create().sql("CREATE TABLE t (id INT PRIMARY KEY)");
    Numbers.fill(pipeline.source(), pipeline.database() + ".t", ROWS, "n");
    return pipeline;
  }
}

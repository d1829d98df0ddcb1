package dev.lockstep.testbed.copy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.workload.Numbers;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** Too long for every build. Run it with {@code -Dit.test=BulkSoak}. */
class BulkSoak {
  @Test
  void twoMillionRowsAndATransactionOfOneMillionPassThroughA512MbWorker() {
    try (Pipeline pipeline = Pipeline.create().patience(Duration.ofMinutes(30))) {
      pipeline.sql("CREATE TABLE t (id INT PRIMARY KEY, k INT NOT NULL, v VARCHAR(100))");
      Numbers.fill(pipeline.source(), pipeline.database() + ".t", 2_000_000, "n, 0, SHA2(n, 256)");
      pipeline.start().awaitCopied();

      pipeline.sql("UPDATE t SET k = 1 WHERE id <= 1000000").awaitCaughtUp().awaitVerified();

      pipeline.awaitEqual();
      assertThat(pipeline.worker().log()).doesNotContain("OutOfMemoryError");
    }
  }

  @Test
  void aBacklogThatCompressesAHundredfoldPassesToo() {
    try (Pipeline pipeline = Pipeline.create().patience(Duration.ofMinutes(30))) {
      pipeline.sql("CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(200))").start().awaitCopied();
      pipeline.sink().connector().stop();
      Numbers.fill(pipeline.source(), pipeline.database() + ".t", 2_000_000, "n, REPEAT('x', 200)");
      String bean = "lockstep:type=source,connector=" + pipeline.sourceConnector().name();
      pipeline.await(
          "all is in the topic",
          () -> pipeline.worker().jmx().number(bean, "rows-changed-total") == 2_000_000);
      pipeline.startSink().awaitEqual();
    }
  }
}

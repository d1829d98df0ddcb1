package dev.lockstep.testbed.copy;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.SourceWithoutGtids;
import dev.lockstep.testbed.workload.Bank;
import dev.lockstep.testbed.workload.Churn;
import dev.lockstep.testbed.workload.Numbers;
import dev.lockstep.testbed.workload.Workload;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LiveCopyIT {
  private static final String COPY_RATE = "copy.rows.per.second";

  @ParameterizedTest(name = "gtids={0}")
  @ValueSource(booleans = {true, false})
  void aCopyUnderChurnEndsEqualAndNoReaderSeesHalfATransfer(boolean gtids) {
    try (Pipeline pipeline = Pipeline.on(SourceWithoutGtids.unless(gtids), Shared.target())) {
      Churn churn = Churn.create(pipeline.source(), pipeline.database(), 8000);
      Bank bank = Bank.create(pipeline.source(), pipeline.database(), 200);
      try (Workload changes = churn.start(1);
          Workload transfers = bank.transfer(2);
          Workload audit = bank.audit(pipeline.sink().state(), pipeline.sink().database())) {
        pipeline.sourceConfig(COPY_RATE, 5000).start().awaitVerified();
        audit.awaitMore(30);
        assertThat(changes.transactions()).isPositive();
        assertThat(transfers.transactions()).isPositive();
      }
      pipeline.awaitEqual();
    }
  }

  /** The delay falls between a commit's binlog write and its becoming visible to readers. */
  @ParameterizedTest(name = "gtids={0}")
  @ValueSource(booleans = {true, false})
  void aCopyEndsEqualWhileLoggedCommitsAreHeldInvisible(boolean gtids) {
    try (Pipeline pipeline = Pipeline.on(SourceWithoutGtids.unless(gtids), Shared.target())) {
      Churn churn = Churn.create(pipeline.source(), pipeline.database(), 4000);
      pipeline.sourceConfig(COPY_RATE, 2000).sourceConfig("checksum.interval.ms", 0);
      pipeline.sql("SET GLOBAL binlog_group_commit_sync_delay = 200000");
      try (Workload changes = churn.start(3, 24, Duration.ZERO)) {
        changes.awaitMore(1);
        pipeline.start().awaitCopied();
        pipeline.sql("SET GLOBAL binlog_group_commit_sync_delay = 0");
      } finally {
        pipeline.sql("SET GLOBAL binlog_group_commit_sync_delay = 0");
      }
      pipeline.awaitEqual();
    }
  }

  @Test
  void aRestartInTheMiddleOfACopyGoesOnFromWhereItWas() {
    int rows = 20_000;
    try (Pipeline pipeline = Pipeline.create()) {
      pipeline.sql("CREATE TABLE t (id INT PRIMARY KEY)");
      Numbers.fill(pipeline.source(), pipeline.database() + ".t", rows, "n");
      pipeline.sourceConfig("rows.per.record", 1).sourceConfig(COPY_RATE, 100).start();
      pipeline.await(
          "some rows are copied",
          () ->
              pipeline.tableStatus().values().stream().anyMatch(t -> t.number("rows_copied") > 0));
      pipeline.sourceConnector().stop();
      pipeline.sink().connector().stop();
      assertThat(pipeline.records("r").size()).isBetween(1, rows - 1);

      pipeline.sourceConfig(COPY_RATE, 0).start().awaitEqual();

      List<JsonNode> copied = pipeline.records("r");
      JsonNode first = copied.get(0).required("after");
      assertThat(copied).filteredOn(record -> record.path("after").equals(first)).hasSize(1);
    }
  }
}

package dev.lockstep.testbed.checksum;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.workload.Bank;
import dev.lockstep.testbed.workload.Churn;
import dev.lockstep.testbed.workload.Numbers;
import dev.lockstep.testbed.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** {@code -Dsoak.minutes=10} runs the long form. */
class NoFalseAlarmIT {
  private static final Duration SOAK = Duration.ofMinutes(Long.getLong("soak.minutes", 0));
  private static final int MIN_PASSES = 5;
  private static final int MIN_TRANSACTIONS = 1000;

  @Test
  void backToBackPassesStayCleanUnderHeavyWrites() {
    try (Pipeline pipeline = Pipeline.create()) {
      String names = pipeline.database() + ".names";
      Churn churn = Churn.create(pipeline.source(), pipeline.database(), 10_000);
      Bank bank = Bank.create(pipeline.source(), pipeline.database(), 100);
      pipeline.sql(
          "CREATE TABLE names (name VARCHAR(20) COLLATE utf8mb4_0900_ai_ci PRIMARY KEY, n INT)");
      Numbers.fill(pipeline.source(), names, 2500, "CONCAT('e', n), n");
      pipeline.sourceConfig("checksum.interval.ms", 1);

      Duration pause = Duration.ofMillis(2);
      try (Workload items = churn.start(1, 3, pause);
          Workload transfers = bank.transfer(2, 1, pause);
          Workload respellings = Workload.of(pipeline.source(), 3, pause, r -> respell(names, r))) {
        pipeline.start().awaitVerified();
        Instant end = Instant.now().plus(SOAK);
        long enough = items.transactions() + MIN_TRANSACTIONS;
        for (int passes = 0;
            passes < MIN_PASSES || items.transactions() < enough || Instant.now().isBefore(end);
            passes++) {
          pipeline.sink().awaitVerifiedAgain();
        }
        System.out.printf(
            "%d transactions, %d row changes, %d passes, %d discarded chunks%n",
            items.transactions() + transfers.transactions() + respellings.transactions(),
            Operator.metric(pipeline, pipeline.sourceConnector(), "rows-changed-total"),
            Operator.metric(pipeline, pipeline.sourceConnector(), "checksum-passes-total"),
            Operator.metric(pipeline, pipeline.sourceConnector(), "void-views-total"));
      }

      pipeline.awaitEqual();
      assertThat(pipeline.tableStatus().values())
          .hasSize(5)
          .allSatisfy(row -> assertThat(row.number("mismatches")).isZero());
    }
  }

  /** Gives a row a key that has other bytes, and that its collation takes for the same. */
  private static String respell(String table, Random random) {
    int n = 1 + random.nextInt(2500);
    return "UPDATE %s SET name = '%c%d' WHERE name = 'e%d'"
        .formatted(table, "eEéÈ".charAt(random.nextInt(4)), n, n);
  }
}

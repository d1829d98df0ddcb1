package dev.lockstep.testbed.schema;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.server.Account;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Tables are created side by side, and statements share one session. */
class CheapTablesIT {
  private static final int FAMILIES = 12;

  @Test
  void createsFamiliesOfTablesAndAltersThemInOneSession() {
    try (Pipeline pipeline = Pipeline.create()) {
      for (int i = 0; i < FAMILIES; i++) {
        pipeline.sql(
            "CREATE TABLE p%d (id INT AUTO_INCREMENT PRIMARY KEY) AUTO_INCREMENT = 70".formatted(i),
            "CREATE TABLE c%1$d (id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES p%1$d (id) ON DELETE CASCADE)"
                .formatted(i),
            "INSERT INTO p%d VALUES (1), (2)".formatted(i),
            "INSERT INTO c%d VALUES (1, 1), (2, 2)".formatted(i));
      }
      pipeline.sourceConfig("checksum.interval.ms", 0).start().awaitCopied();
      pipeline.sink().awaitSameDefinitions();
      long before = logins(pipeline);

      pipeline.sql(
          IntStream.range(0, 2 * FAMILIES)
              .mapToObj(i -> "ALTER TABLE c%d ADD v%d INT".formatted(i / 2, i))
              .toArray(String[]::new));
      pipeline.sql("DELETE FROM p3 WHERE id = 1").awaitEqual();

      assertThat(logins(pipeline) - before).isLessThan(FAMILIES);
    }
  }

  private static long logins(Pipeline pipeline) {
    return Long.parseLong(
        pipeline
            .sink()
            .target()
            .value(
                "SELECT TOTAL_CONNECTIONS FROM performance_schema.users WHERE USER = ?",
                Account.SINK.user()));
  }
}

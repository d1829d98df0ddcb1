package dev.lockstep.testbed.schema;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Sink;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Runs only with {@code -Dtables=COUNT}, on the shared worker's 512 MB heap. */
@EnabledIfSystemProperty(named = "tables", matches = "\\d+")
class ManyTablesIT {
  @Test
  void copiesAndVerifiesWithASmallOffset() {
    int count = Integer.getInteger("tables");
    try (Pipeline pipeline = Pipeline.create().patience(Duration.ofMinutes(15))) {
      pipeline.sql(
          IntStream.range(0, count)
              .mapToObj(
                  "CREATE TABLE t%d (id INT PRIMARY KEY, v VARCHAR(20)) SELECT 1 AS id, 'a' AS v"
                      ::formatted)
              .toArray(String[]::new));
      AtomicInteger longest = new AtomicInteger();
      Instant started = Instant.now();
      pipeline.start();
      pipeline.await(
          "all are verified",
          () -> {
            JsonNode offsets =
                pipeline.worker().client().offsets(pipeline.sourceConnector().name());
            longest.accumulateAndGet(offsets.toString().length(), Math::max);
            String verified =
                "SELECT COUNT(*) FROM _lockstep.table_status WHERE state = 'verified' AND"
                    + " table_schema = ?";
            Sink sink = pipeline.sink();
            return sink.state().checkpoint().isPresent()
                && sink.target().value(verified, sink.database()).equals(Integer.toString(count));
          });
      System.out.printf(
          "%d tables verified in %d s; the longest offset had %d characters%n",
          count, Duration.between(started, Instant.now()).toSeconds(), longest.get());

      assertThat(longest.get()).isBetween(100, 2_000);
      pipeline.sql("ALTER TABLE t0 ADD w INT", "UPDATE t0 SET w = 1").awaitEqual();
    }
  }
}

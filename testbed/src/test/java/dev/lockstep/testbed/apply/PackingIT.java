package dev.lockstep.testbed.apply;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.workload.Numbers;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The table has no key, so a change that is applied twice shows. */
class PackingIT {
  private static final int RUSH = 20_000;
  private static final int TRANSACTIONS = 200;

  @Test
  void aSinkStopsInsideAPackAndGoesOnFromThere() {
    try (Pipeline pipeline = Pipeline.create()) {
      String middle = writeBacklog(pipeline);
      pipeline.sinkConfig("stop.before.gtid", middle).start();
      pipeline.await("it arrives", () -> pipeline.checkpoint().text("note").startsWith("Arrived"));

      Sink sink = pipeline.sink();
      assertThat(sink.target().value("SELECT COUNT(*) FROM " + sink.database() + ".t"))
          .isEqualTo(String.valueOf(RUSH + TRANSACTIONS));
      JsonNode next = pipeline.records().get((int) pipeline.checkpoint().number("kafka_offset"));
      assertThat(next.required("changes").asText()).contains(middle);

      pipeline.sinkConfig("stop.before.gtid", null);
      pipeline.sinkConfig("stop.before.offset", pipeline.checkpoint().number("kafka_offset"));
      assertThat(pipeline.startSink().awaitSinkFailure()).contains("already past its stop");

      pipeline.sinkConfig("stop.before.offset", null).startSink().awaitEqual();
      assertThat(pipeline.records("c").size()).isBetween(2_000, RUSH / 2);
    }
  }

  @Test
  void withOneRowPerRecordEveryChangeHasARecordOfItsOwn() {
    try (Pipeline pipeline = Pipeline.create().sourceConfig("rows.per.record", 1)) {
      writeBacklog(pipeline);
      pipeline.start().awaitEqual();
      assertThat(pipeline.records("c")).hasSize(RUSH + 2 * TRANSACTIONS + 1);
    }
  }

  /** Returns the GTID of the transaction in the middle of the small ones. */
  private static String writeBacklog(Pipeline pipeline) {
    pipeline.sql("CREATE TABLE t (n INT)").start().awaitVerified();
    pipeline.sourceConnector().stop();
    Numbers.fill(pipeline.source(), pipeline.database() + ".t", RUSH, "n");
    String[] inserts =
        IntStream.range(0, TRANSACTIONS)
            .mapToObj("INSERT INTO t VALUES (%d)"::formatted)
            .toArray(String[]::new);
    pipeline.sql(inserts).sql("INSERT INTO t VALUES (-1)");
    String middle = pipeline.source().value("SELECT @@gtid_executed").replaceFirst(":1-", ":");
    pipeline.sql(inserts);
    pipeline.sink().connector().stop();
    return middle;
  }
}

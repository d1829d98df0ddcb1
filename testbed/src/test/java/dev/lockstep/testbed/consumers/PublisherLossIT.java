package dev.lockstep.testbed.consumers;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Publisher;
import dev.lockstep.testbed.Publisher.Event;
import dev.lockstep.testbed.workload.Numbers;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.Test;

/** Faults of a real stream that could make a publisher's consumers miss events. */
class PublisherLossIT {
  @Test
  void losesNoDeleteToASwapDuringASnapshotAndStopsWhenATableHasMissedSome() {
    try (Pipeline pipeline = Pipeline.create()) {
      pipeline.sql(
          "CREATE TABLE t (id INT PRIMARY KEY)",
          "CREATE TABLE staged LIKE t",
          "CREATE TABLE z LIKE t");
      Numbers.fill(pipeline.source(), pipeline.database() + ".t", 100_000, "n");
      pipeline.sql("INSERT INTO staged SELECT id FROM t ORDER BY id LIMIT 60");
      pipeline
          .sourceConfig("copy.rows.per.second", 100)
          .sourceConfig("table.exclude.list", ".*\\.(staged|old)");
      Publisher publisher = Publisher.of(pipeline.startSource(), "pub").start();
      publisher.await("t", 50);

      pipeline.sourceConnector().stop();
      pipeline.sql(
          "RENAME TABLE t TO old, staged TO t",
          "DELETE FROM t ORDER BY id LIMIT 50",
          "INSERT INTO z VALUES (1)");
      pipeline.sourceConfig("copy.rows.per.second", null).startSource();
      publisher.await("z", 1);
      pipeline.await("the snapshot ends", () -> publisher.metric("tables-to-copy") == 0);
      pipeline.sql("INSERT INTO t VALUES (-1)");

      List<Event> events = publisher.await("t", "c {id:-1}");
      assertThat(events).filteredOn(event -> event.op().equals("d")).hasSize(50);

      pipeline.sourceConnector().reconfigure("table.exclude.list", ".*\\.(t|old)");
      pipeline.sql("DELETE FROM t WHERE id >= 0", "INSERT INTO z VALUES (2)");
      publisher.await("z", "{id:2}");
      publisher.connector().expectFailure();
      pipeline.sourceConnector().reconfigure("table.exclude.list", ".*\\.old");

      assertThat(publisher.connector().awaitFailure())
          .contains("`t`", "source's lists", "event.processing.failure.handling.mode=warn");
      publisher.set("event.processing.failure.handling.mode", "warn").start();
      assertThat(publisher.await("t", events.size() + 1)).last().hasToString("r {id:-1}");
    }
  }

  @Test
  void refusesAHistoryTopicThatWouldLoseRecords() throws Exception {
    try (Pipeline pipeline = Pipeline.create();
        KafkaAccess kafka =
            new KafkaAccess(Map.of("bootstrap.servers", pipeline.kafka().bootstrap()))) {
      pipeline.sql("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)");
      Publisher publisher = Publisher.of(pipeline, "pub").start();
      publisher.connector().expectFailure();
      String history = pipeline.topic() + ".publishers";
      kafka.createIfMissing(
          new NewTopic(history, 1, (short) 1)
              .configs(
                  Map.of(
                      "cleanup.policy", "compact",
                      "retention.ms", "604800000",
                      "retention.bytes", "1000000")));
      pipeline.startSource();

      String fix = "--add-config cleanup.policy=delete,retention.bytes=-1,retention.ms=-1";
      assertThat(publisher.connector().awaitFailure()).contains(history, fix);
      assertThat(publisher.connector().validate().get("topic")).contains(history, fix);

      kafka.alter(
          history,
          Map.of("cleanup.policy", "delete", "retention.bytes", "-1", "retention.ms", "-1"));
      pipeline.await("the config is valid", () -> publisher.connector().validate().isEmpty());
      assertThat(publisher.start().await("t", 1)).map(Event::op).containsExactly("r");
    }
  }
}

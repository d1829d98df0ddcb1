package dev.lockstep.testbed.checksum;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.crash.Topics;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The two ways to keep rows from a mistake: a replay of the topic, and a delayed target. */
class RescueIT {
  private final Pipeline pipeline = Pipeline.create();
  private final Sink sink = pipeline.sink();

  @BeforeEach
  void replicate() {
    pipeline.sql("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1), (2)");
    pipeline.start().awaitVerified();
  }

  @AfterEach
  void close() {
    pipeline.close();
  }

  @Test
  void aRecopyMakesARescuePossibleAgainOnATrimmedTopic() throws Exception {
    awaitWholeCopy(true);
    sink.connector().stop();
    new Topics(pipeline.kafka()).trim(pipeline.topic(), sink.checkpoint().number("kafka_offset"));
    sink.start();
    awaitWholeCopy(false);

    var lockstep = dev.lockstep.testbed.cli.Operator.of(pipeline);
    lockstep.run("recopy", "--all").exits(0);
    lockstep.run("wait").exits(0);
    awaitWholeCopy(true);
    pipeline.sql("INSERT INTO t VALUES (3)");
    String mistake = deleteAll();

    Sink rescue = pipeline.addSink(Shared.target(), "_rescue");
    awaitArrival(rescue.set("stop.before.gtid", mistake).start());
    assertThat(ids(rescue)).containsExactly("1", "2", "3");
  }

  @Test
  void aDelayedTargetStandsStillUntilItsStopPointIsCorrected() {
    sink.connector().reconfigure("apply.delay.ms", 3_600_000);
    pipeline.sql("INSERT INTO t VALUES (3)");
    String mistake = deleteAll();
    String other = UUID.randomUUID().toString();

    sink.set("stop.before.gtid", other + mistake.substring(other.length()));
    assertThat(sink.set("apply.delay.ms", 0).start().awaitFailure())
        .contains("stop.before.gtid", other, mistake.substring(0, other.length()));
    assertThat(ids(sink)).containsExactly("1", "2");

    awaitArrival(sink.set("stop.before.gtid", mistake).start());
    assertThat(ids(sink)).containsExactly("1", "2", "3");
  }

  @Test
  void aNewStreamWaitsForTheDelay() {
    pipeline.sourceConnector().stop();
    pipeline.await(
        "the sink has read the old stream",
        () -> sink.checkpoint().number("kafka_offset") == Operator.topicEnd(pipeline));
    String stream = sink.checkpoint().text("stream_id");
    int before = pipeline.records().size();
    sink.connector().stop();
    pipeline.sql("DELETE FROM t");
    pipeline.worker().client().resetOffsets(pipeline.sourceConnector().name());
    pipeline.startSource();
    pipeline.await(
        "the new copy is in the topic",
        () -> pipeline.records().stream().skip(before).anyMatch(this::endsARange));

    sink.set("apply.delay.ms", 3_600_000).start();
    pipeline.await(
        "the sink holds the new stream back",
        () ->
            sink.connector().log().stream().anyMatch(line -> line.contains("new stream waits"))
                || ids(sink).isEmpty());
    assertThat(ids(sink)).containsExactly("1", "2");
    assertThat(sink.checkpoint().text("stream_id")).isEqualTo(stream);

    sink.set("apply.delay.ms", 1).start();
    pipeline.await("its time has come", () -> ids(sink).isEmpty());
  }

  private boolean endsARange(JsonNode record) {
    return record.toString().contains("range_end");
  }

  /** Returns the GTID, once the transaction is in the topic. */
  private String deleteAll() {
    pipeline.sql("DELETE FROM t");
    pipeline.await("the mistake is in the topic", () -> !pipeline.records("d").isEmpty());
    return pipeline.records("d").get(0).required("txn").asText();
  }

  private void awaitWholeCopy(boolean held) {
    String bean = "lockstep:connector=" + sink.connector().name() + ",*";
    pipeline.await(
        held ? "the topic holds a whole copy" : "the topic holds no whole copy",
        () ->
            pipeline.worker().jmx().beans(bean).values().stream()
                .anyMatch(
                    metrics ->
                        metrics.get("whole-copy-age-seconds") instanceof Double age
                            && (held ? Double.isFinite(age) : age.isInfinite())));
  }

  private void awaitArrival(Sink stopping) {
    pipeline.await(
        "the sink has arrived",
        () ->
            stopping.state().checkpoint().stream()
                .anyMatch(row -> row.text("note").startsWith("Arrived")));
  }

  private static List<String> ids(Sink of) {
    return of.target().column("SELECT id FROM " + of.database() + ".t ORDER BY id");
  }
}

package dev.lockstep.testbed.crash;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Advice;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.cli.Operator;
import dev.lockstep.testbed.workload.Numbers;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A sink never guesses where to go on. */
class LostTopicIT {
  private final Pipeline pipeline = Pipeline.create();
  private final Topics topics = new Topics(pipeline.kafka());
  private final List<Sink> sinks = new ArrayList<>();

  @BeforeEach
  void createTable() {
    pipeline.sql("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1), (2)");
  }

  @AfterEach
  void close() {
    pipeline.close();
  }

  private void startASinkForEachResetPolicy(String... policies) {
    pipeline.startSource();
    for (String policy : policies) {
      Sink sink = pipeline.addSink(Shared.target(), "_" + policy);
      sinks.add(sink);
      if (policy.equals("none")) {
        // Connect itself fails a new consumer group that has no policy.
        sink.start().awaitCopied();
      }
      sink.set("consumer.override.auto.offset.reset", policy).start();
    }
    sinks.forEach(Sink::awaitVerified);
  }

  /** The first sink takes the way that keeps its table, and the others take force. */
  private void goOn(BiConsumer<Sink, String> followAdvice) {
    Sink keeping = sinks.get(0);
    followAdvice.accept(keeping, keeping.awaitFailure());
    sinks.stream().skip(1).forEach(sink -> sink.connector().reconfigure("force", true));
    pipeline.sql("INSERT INTO t VALUES (4)");
    sinks.forEach(Sink::awaitEqual);
    assertThat(Advice.savedIds(keeping)).containsExactly("1");
  }

  private void moveOffset(Sink sink, String refusal) {
    Advice.moveOffset(pipeline, sink, refusal);
  }

  private void forgetAndAdopt(Sink sink, String refusal) {
    Matcher command = Pattern.compile("lockstep (release [^,]+),").matcher(refusal);
    assertThat(command.find()).as(refusal).isTrue();
    Operator.of(pipeline).run(command.group(1).replace("'", "").split(" ")).exits(0);
    sink.set("existing.tables", "adopt").start();
  }

  @Test
  void namesTheOffsetsThatWereTrimmed() throws Exception {
    startASinkForEachResetPolicy("earliest", "latest", "none");
    sinks.forEach(sink -> sink.connector().stop());
    pipeline.sql("DELETE FROM t WHERE id = 1");
    pipeline.await("the change is in the topic", () -> !pipeline.records("d").isEmpty());
    long start = topics.trim(pipeline.topic());

    for (Sink sink : sinks) {
      long offset = sink.checkpoint().number("kafka_offset");
      assertThat(sink.start().awaitFailure())
          .contains("offsets %d to %d are missing".formatted(offset, start - 1), "force=true");
      assertThat(sink.checkpoint().number("kafka_offset")).isEqualTo(offset);
    }
    goOn(this::moveOffset);
  }

  @Test
  void stopsWhenTheTopicIsMadeAgainUnderRunningTasks() throws Exception {
    startASinkForEachResetPolicy("earliest", "latest");
    Numbers.fill(pipeline.source(), pipeline.database() + ".t", 500, "n + 10");
    sinks.forEach(Sink::awaitCaughtUp);
    // The source then remembers serving a request at an offset far past the new topic's end.
    Sink late = pipeline.addSink(Shared.target(), "_late").start();
    late.awaitVerified();
    late.connector().delete();
    sinks.forEach(sink -> sink.connector().expectFailure());

    topics.delete(pipeline.topic());
    topics.create(pipeline.topic());
    pipeline.sql("DELETE FROM t WHERE id = 1");

    for (Sink sink : sinks) {
      String failure = sink.awaitFailure();
      long offset = sink.checkpoint().number("kafka_offset");
      assertThat(failure).contains("was deleted, so its offsets from " + offset, "force=true");
    }
    goOn(this::moveOffset);
  }

  @Test
  void aDamagedCheckpointIsNeverAFreshStart() {
    pipeline.startSource();
    List<String> damages =
        List.of(
            "UPDATE _lockstep.checkpoint SET detail = LEFT(detail, 40)",
            "UPDATE _lockstep.checkpoint SET kafka_offset = 0",
            "DELETE FROM _lockstep.checkpoint");
    damages.forEach(d -> sinks.add(pipeline.addSink(Shared.target(), "_" + sinks.size()).start()));
    for (int i = 0; i < damages.size(); i++) {
      Sink sink = sinks.get(i);
      sink.awaitVerified();
      sink.connector().stop();
      sink.target()
          .execute(damages.get(i) + " WHERE connector = '" + sink.connector().name() + "'");

      assertThat(sink.start().awaitFailure()).contains("is damaged", "force=true");
      sink.compare(pipeline.database()).requireEqual();
    }
    pipeline.sql("DELETE FROM t WHERE id = 1");
    goOn(this::forgetAndAdopt);
  }
}

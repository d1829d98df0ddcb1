package dev.lockstep.testbed.crash;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.common.position.Position;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.state.BinlogMark;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The target gets a constraint that the source lacks, while the sink runs. */
class RejectionIT {
  private final Pipeline pipeline = Pipeline.create();
  private final Topics topics = new Topics(pipeline.kafka());
  private final String queue = pipeline.topic() + "-dead";

  @AfterEach
  void close() {
    pipeline.close();
  }

  private void start() {
    pipeline
        .sourceConfig("checksum.interval.ms", 0)
        .sql("CREATE TABLE t (id INT PRIMARY KEY, v TEXT)")
        .start()
        .awaitCopied()
        .targetSql("ALTER TABLE t ADD CONSTRAINT no_secrets CHECK (v NOT LIKE 'secret%')");
  }

  private void startWithQueue() throws Exception {
    topics.create(queue);
    pipeline.sinkConfig("errors.tolerance", "all");
    pipeline.sinkConfig("errors.deadletterqueue.topic.name", queue);
    start();
  }

  @Test
  void stopsAndNamesTableKeyAndCause() {
    start();
    pipeline.sql("INSERT INTO t VALUES (1, 'plain'), (72, 'secret word'), (3, 'plain')");

    assertThat(pipeline.awaitSinkFailure())
        .contains("`" + pipeline.sink().database() + "`.`t`", "72", "no_secrets")
        .doesNotContain("secret word");
    assertThat(keysOnTarget()).isEmpty();
    pipeline.targetSql("ALTER TABLE t DROP CHECK no_secrets").startSink().awaitEqual();
  }

  @Test
  void sendsOnlyTheRejectedRowsToTheQueueAndMarksTheTable() throws Exception {
    startWithQueue();
    pipeline.sql("INSERT INTO t VALUES (1, 'a'), (2, 'secret'), (3, 'b'), (4, 'secret'), (5, 'c')");

    pipeline.awaitCaughtUp();

    assertThat(keysInQueue()).containsExactly(2, 4);
    assertThat(keysOnTarget()).containsExactly("1", "3", "5");
    assertThat(pipeline.tableStatus().get("t").text("state")).isEqualTo("diverged");
    assertThat(pipeline.tableStatus().get("t").text("reason")).contains("dead letter queue");
  }

  @Test
  void sendsARowOfAPackAloneAndReadable() throws Exception {
    startWithQueue();
    pipeline.sql("INSERT INTO t VALUES (1, RPAD('secret', 50000, 'x'))").awaitCaughtUp();

    assertThat(pipeline.records("changes")).hasSize(1);
    assertThat(keysInQueue()).containsExactly(1);
  }

  @Test
  void leavesNoRoundedRowInATableWithoutAKey() throws Exception {
    pipeline.sql("CREATE TABLE bag (id INT, v DECIMAL(6,2))");
    startWithQueue();
    pipeline.targetSql("ALTER TABLE bag MODIFY v DECIMAL(6,1)");

    pipeline.sql("INSERT INTO bag VALUES (1, 1.20), (2, 1.25), (3, 1.30)").awaitCaughtUp();

    assertThat(keysInQueue()).containsExactly(2);
    assertThat(Shared.target().column("SELECT id FROM " + pipeline.sink().database() + ".bag"))
        .containsExactlyInAnyOrder("1", "3");
  }

  @Test
  void acknowledgesNothingFromTheLetterThatTheQueueRefused() throws Exception {
    startWithQueue();
    topics.limitSize(queue, 20_000);
    String insert = "INSERT INTO t VALUES (%d, RPAD('secret', %d, 'x'))";
    pipeline.sql(insert.formatted(1, 9), insert.formatted(2, 9), insert.formatted(3, 9));
    Position third = Position.parse(BinlogMark.of(pipeline.source()).gtids());
    pipeline.sql(insert.formatted(4, 30_000), insert.formatted(5, 9));

    assertThat(pipeline.awaitSinkFailure()).contains("RecordTooLargeException");

    assertThat(keysInQueue()).startsWith(1, 2, 3).doesNotContain(4);
    assertThat(third.contains(Position.parse(pipeline.checkpoint().text("position")))).isTrue();
    assertThat(Stored.sinkOffset(pipeline, pipeline.sink()))
        .isLessThanOrEqualTo(pipeline.checkpoint().number("kafka_offset"));
    pipeline.targetSql("ALTER TABLE t DROP CHECK no_secrets").startSink().awaitCaughtUp();
    assertThat(keysOnTarget()).contains("4", "5");
  }

  private List<String> keysOnTarget() {
    return Shared.target().column("SELECT id FROM " + pipeline.sink().database() + ".t ORDER BY 1");
  }

  private List<Integer> keysInQueue() throws IOException {
    List<Integer> keys = new ArrayList<>();
    for (ConsumerRecord<byte[], byte[]> letter : pipeline.kafka().read(queue)) {
      keys.add(new ObjectMapper().readTree(letter.value()).at("/after/id").asInt());
    }
    return keys;
  }
}

package dev.lockstep.testbed.crash;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.lockstep.common.position.GtidSet;
import dev.lockstep.common.position.Position;
import dev.lockstep.testbed.Connector;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.state.BinlogMark;
import dev.lockstep.testbed.state.StateRow;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * One pipeline meets one fault after another. Its worker stores offsets only when a task stops in
 * good order, so that each kill falls where the test says.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class CrashIT {
  private static Rig rig;
  private static Pipeline pipeline;

  @BeforeAll
  static void startServers() {
    rig = new Rig(1, Map.of("offset.flush.interval.ms", "3600000"));
    pipeline = rig.pipeline;
  }

  @AfterAll
  static void endsEqual() {
    try (Rig ending = rig) {
      ending.finish();
    }
  }

  @AfterEach
  void heals() {
    rig.sourceLink.flow();
    rig.awaitRecovery();
  }

  @Test
  @Order(1)
  void copiesAgainAfterAKillInMidCopyBeforeAnyOffsetWasStored() {
    rig.sourceLink.stallAfter(Rig.BULK_BYTES * 3 / 4);
    pipeline.start();
    pipeline.await(
        "part of a table is copied",
        () ->
            rig.sourceLink.isStalled()
                && Stream.ofNullable(pipeline.tableStatus().get("bulk"))
                    .anyMatch(row -> row.number("rows_copied") > 0));
    assertThat(Stored.sourcePosition(pipeline)).isEmpty();

    pipeline.worker().kill();

    assertThat(pipeline.tableStatus().get("bulk").text("state")).isEqualTo("copying");
    String stream = pipeline.checkpoint().text("stream_id");
    rig.sourceLink.flow();
    pipeline.worker().restart();
    pipeline.await(
        "a new stream begins", () -> !pipeline.checkpoint().text("stream_id").equals(stream));
  }

  @Test
  @Order(2)
  void skipsRepeatsAfterAKillBetweenTwoFlushesAndBetweenTheTargetsCommitAndKafkas() {
    pipeline.start();
    rig.awaitTransfers(50);
    rig.awaitRecovery();
    Position flushed = Stored.sourcePosition(pipeline).orElseThrow();

    pipeline.worker().kill();

    StateRow checkpoint = pipeline.checkpoint();
    assertThat(flushed.contains(Position.parse(checkpoint.text("position")))).isFalse();
    assertThat(Stored.sinkOffset(pipeline, pipeline.sink()))
        .isBetween(1L, checkpoint.number("kafka_offset") - 1);
    pipeline.worker().restart();
    rig.awaitRecovery();
    assertThat(pipeline.checkpoint().text("stream_id")).isEqualTo(checkpoint.text("stream_id"));
  }

  @ParameterizedTest
  @Order(3)
  @EnumSource(
      mode = EnumSource.Mode.EXCLUDE,
      names = {"KILL_WORKER", "FREEZE_WORKER", "FAILOVER", "SILENCE_SOURCE", "SILENCE_TARGET"})
  void healsAfter(Fault fault) {
    // A task that stops stores its offset, so that no fault has to read all the binlog again.
    if (fault == Fault.KILL_BROKER) {
      pipeline.sourceConnector().start();
    }
    fault.strike(rig);
  }

  @Test
  @Order(4)
  void stopsWhenTheBinlogWasPurgedDuringTheCrashAndForceRecovers() {
    Position flushed = Stored.sourcePosition(pipeline).orElseThrow();
    pipeline.worker().kill();
    rig.source.execute("FLUSH BINARY LOGS");
    String latest = BinlogMark.of(rig.source).file();
    await("the binlog is purged")
        .atMost(Duration.ofMinutes(1))
        .until(
            () -> {
              rig.source.execute("PURGE BINARY LOGS TO '" + latest + "'");
              return rig.source.query("SHOW BINARY LOGS").size() == 1;
            });
    GtidSet purged = GtidSet.parse(rig.source.value("SELECT @@gtid_purged"));
    pipeline.worker().restart();

    assertThat(pipeline.awaitSourceFailure())
        .contains(purged.minus((GtidSet) flushed).toString(), "force=true");
    assertThat(Stored.sourcePosition(pipeline)).contains(flushed);

    String stream = pipeline.checkpoint().text("stream_id");
    pipeline.sourceConnector().reconfigure("force", true);
    pipeline.await(
        "a new stream begins", () -> !pipeline.checkpoint().text("stream_id").equals(stream));
  }

  @Test
  @Order(5)
  void staleTasksDoNoHarmWhenTheirWorkerWakes() {
    pipeline.sourceConnector().start();
    rig.addWorker();
    rig.awaitRecovery();
    Connector source = pipeline.sourceConnector();
    Connector sink = pipeline.sink().connector();
    boolean together = rig.workerOf(source).equals(rig.workerOf(sink));
    long epoch = pipeline.checkpoint().number("epoch");

    rig.freezeWorkerOf(source);
    if (!together) {
      rig.awaitRecovery();
      rig.freezeWorkerOf(sink);
    }

    assertThat(pipeline.checkpoint().number("epoch")).isGreaterThan(epoch);
  }
}

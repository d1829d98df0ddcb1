package dev.lockstep.testbed.preflight;

import static dev.lockstep.testbed.preflight.Evidence.finalOffset;
import static dev.lockstep.testbed.preflight.Evidence.insert;
import static dev.lockstep.testbed.preflight.Evidence.resetSource;
import static dev.lockstep.testbed.preflight.Evidence.setOffset;
import static dev.lockstep.testbed.preflight.Evidence.targetIds;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.testbed.Advice;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.process.Directories;
import dev.lockstep.testbed.server.MySqlServer;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A power cut takes the last transactions of a source with {@code sync_binlog=0}. */
class LostBinlogIT {
  @Test
  void noTargetStaysVerifiedAndTheRowsThatTheSourceLostAreSaved() throws Exception {
    try (MySqlServer server = MySqlServer.start();
        Pipeline byGtid = Pipeline.on(server, Shared.target());
        Pipeline byFile = Pipeline.on(server, Shared.target());
        Pipeline alive = Pipeline.on(server, Shared.target())) {
      List<Pipeline> all = List.of(byGtid, byFile, alive);
      List<Pipeline> dying = List.of(byGtid, byFile);
      all.forEach(pipeline -> insert(pipeline.sql(Evidence.TABLE), 1));
      Map<String, String> file =
          server.query("SHOW BINARY LOGS").stream().reduce((a, b) -> b).get();
      byFile.sourceConfig("start.position", file.get("Log_name") + ":" + file.get("File_size"));
      all.forEach(Pipeline::start);
      all.forEach(Pipeline::awaitVerified);
      assertThat(byFile.checkpoint().text("position")).startsWith("binlog.");
      assertThat(alive.sourceConnector().log()).anyMatch(line -> line.contains("sync_binlog=0"));

      // A crash that loses nothing stops nothing, although the sources repeat transactions. It
      // might have lost some, so the tables are checked again.
      Map<Pipeline, JsonNode> stored = storeOffsets(dying);
      all.forEach(pipeline -> insert(pipeline, 2).awaitEqual());
      String proven = alive.tableStatus().get("t").text("last_verified_at");
      crash(server, stored);
      server.restart();
      dying.forEach(Pipeline::startSource);
      all.forEach(pipeline -> insert(pipeline, 3).awaitEqual().awaitVerified());
      assertThat(alive.tableStatus().get("t").text("last_verified_at")).isNotEqualTo(proven);

      stored = storeOffsets(dying);
      Path disk = copyOfDisk(server);
      all.forEach(pipeline -> insert(insert(pipeline, 4), 5).awaitEqual());
      alive.sourceConnector().expectFailure();
      crash(server, stored);
      Directories.delete(server.dataDirectory());
      Directories.copy(disk, server.dataDirectory());
      Directories.delete(disk);
      server.restart();
      all.forEach(pipeline -> IntStream.of(6, 7, 8).forEach(id -> insert(pipeline, id)));

      for (Pipeline pipeline : dying) {
        pipeline.sink().connector().expectFailure();
        String refusal = pipeline.startSource().awaitSinkFailure();
        assertThat(refusal).contains("has diverged", "sync_binlog");
        assertThat(pipeline.tableStatus().get("t").text("state")).isEqualTo("diverged");
        assertThat(targetIds(pipeline)).containsExactly("1", "2", "3", "4", "5");
        Advice.moveOffset(pipeline, pipeline.sink(), refusal);
      }

      // A source that has outlived the crash sees the loss itself, and tells its sinks.
      assertThat(alive.awaitSourceFailure()).contains("displaced_rows");
      alive.sink().awaitState("t", "diverged");
      resetSource(alive);

      for (Pipeline pipeline : all) {
        pipeline.awaitVerified().awaitEqual();
        assertThat(targetIds(pipeline)).containsExactly("1", "2", "3", "6", "7", "8");
        assertThat(Advice.savedIds(pipeline.sink())).containsExactly("4", "5");
      }
    }
  }

  private static Map<Pipeline, JsonNode> storeOffsets(List<Pipeline> pipelines) {
    Map<Pipeline, JsonNode> offsets = new HashMap<>();
    for (Pipeline pipeline : pipelines) {
      offsets.put(pipeline, finalOffset(pipeline));
      pipeline.startSource();
    }
    return offsets;
  }

  /** The sources are left as by a worker that has stored no offset since these. */
  private static void crash(MySqlServer server, Map<Pipeline, JsonNode> stored) {
    stored.forEach(
        (pipeline, offset) -> {
          pipeline.sourceConnector().stop();
          setOffset(pipeline, offset);
        });
    server.kill();
  }

  /** What the disk would hold after a power cut, if nothing later were synced. */
  private static Path copyOfDisk(MySqlServer server) throws Exception {
    Path disk = Directories.fresh("disk").resolve("data");
    signal(server, "STOP");
    try {
      Directories.copy(server.dataDirectory(), disk);
    } finally {
      signal(server, "CONT");
    }
    return disk;
  }

  private static void signal(MySqlServer server, String name) throws Exception {
    Process kill = new ProcessBuilder("sh", "-c", "kill -" + name + " " + server.pid()).start();
    assertThat(kill.waitFor()).isZero();
  }
}

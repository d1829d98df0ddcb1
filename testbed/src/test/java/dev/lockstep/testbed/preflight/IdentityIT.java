package dev.lockstep.testbed.preflight;

import static dev.lockstep.testbed.preflight.Evidence.awaitEqualInAStreamAfter;
import static dev.lockstep.testbed.preflight.Evidence.finalOffset;
import static dev.lockstep.testbed.preflight.Evidence.finalPosition;
import static dev.lockstep.testbed.preflight.Evidence.insert;
import static dev.lockstep.testbed.preflight.Evidence.replicating;
import static dev.lockstep.testbed.preflight.Evidence.resetSource;
import static dev.lockstep.testbed.preflight.Evidence.setOffset;
import static dev.lockstep.testbed.preflight.Evidence.sourceFailsAgain;
import static dev.lockstep.testbed.preflight.Evidence.stream;
import static dev.lockstep.testbed.preflight.Evidence.targetIds;
import static dev.lockstep.testbed.preflight.Evidence.uuid;
import static dev.lockstep.testbed.server.Replication.resetBinlog;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.lockstep.testbed.Advice;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.SourceWithoutGtids;
import dev.lockstep.testbed.proxy.TcpProxy;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.server.Replication;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;

class IdentityIT {
  @Test
  void aFilePositionIsRefusedOnAnotherServerWhateverTheAddress() {
    MySqlServer first = SourceWithoutGtids.get();
    try (TcpProxy address = TcpProxy.to(first.port());
        Pipeline pipeline = Pipeline.on(first, Shared.target())) {
      replicating(pipeline.sourceConfig("database.port", address.port()));
      String stream = stream(pipeline);
      String applied = pipeline.checkpoint().text("position");

      address.pointTo(Shared.source().port());
      String[] named = {uuid(first), uuid(Shared.source()), "force=true", "gtid_mode=ON"};
      assertThat(pipeline.awaitSourceFailure()).contains(named);
      insert(pipeline, 2);
      JsonNode offset = finalOffset(pipeline);
      assertThat(sourceFailsAgain(pipeline)).contains(named);
      assertThat((JsonNode) finalOffset(pipeline)).isEqualTo(offset);
      assertThat(pipeline.checkpoint().text("position")).isEqualTo(applied);
      assertThat(targetIds(pipeline)).containsExactly("1");

      pipeline.sourceConfig("database.port", first.port()).startSource().awaitEqual();
      assertThat(stream(pipeline)).isEqualTo(stream);
    }
  }

  @Test
  void aPurgeOrAResetIsRefusedAndForceOvercomesOneRefusalEachTimeItIsArmed() {
    try (MySqlServer server = MySqlServer.start("--gtid-mode=OFF");
        Pipeline pipeline = Pipeline.on(server, Shared.target())) {
      String first = stream(replicating(pipeline));

      pipeline.sourceConnector().stop();
      insert(pipeline, 2);
      for (String mode : List.of("OFF_PERMISSIVE", "ON_PERMISSIVE", "ON")) {
        server.execute("SET GLOBAL gtid_mode = " + mode);
      }
      // While gtid_mode is ON, MySQL sends no transaction that lacks a GTID.
      assertThat(pipeline.startSource().awaitSourceFailure()).contains("ON_PERMISSIVE");
      pipeline.sql("SET GLOBAL gtid_mode = ON_PERMISSIVE").startSource().awaitEqual();
      pipeline.sourceConnector().stop();
      insert(pipeline.sql("SET GLOBAL gtid_mode = ON"), 3).startSource().awaitEqual();
      assertThat(stream(pipeline)).isEqualTo(first);

      String position = finalPosition(pipeline);
      insert(pipeline, 4).sql("DELETE FROM t WHERE id = 1", "FLUSH BINARY LOGS");
      pipeline.await("the old files are purged", () -> purge(server));
      assertThat(pipeline.startSource().awaitSourceFailure()).contains("purged", "force=true");
      assertThat(finalPosition(pipeline)).isEqualTo(position);
      assertThat(targetIds(pipeline)).containsExactly("1", "2", "3");

      awaitEqualInAStreamAfter(pipeline.sourceConfig("force", true).startSource(), first);
      String second = stream(pipeline);

      position = finalPosition(pipeline);
      insert(pipeline, 5);
      resetBinlog(server);
      assertThat(pipeline.startSource().awaitSourceFailure()).contains("reset", "counts only once");
      pipeline.sourceConfig("force", false).startSource();
      assertThat(pipeline.awaitSourceFailure()).contains("reset");
      assertThat(finalPosition(pipeline)).isEqualTo(position);
      assertThat(targetIds(pipeline)).containsExactly("2", "3", "4");

      // The sink cannot tell a reset of the binlog from a restore that has lost rows.
      pipeline.sink().connector().expectFailure();
      String ahead = pipeline.sourceConfig("force", true).startSource().awaitSinkFailure();
      assertThat(ahead).contains("has diverged", "a restore from a backup");
      Advice.moveOffset(pipeline, pipeline.sink(), ahead);
      awaitEqualInAStreamAfter(pipeline, second);
      insert(pipeline, 6).awaitEqual();
    }
  }

  /** The server keeps a file for as long as a reader's session lingers on it. */
  private static boolean purge(MySqlServer server) {
    server.execute("FLUSH BINARY LOGS", "PURGE BINARY LOGS BEFORE NOW() + INTERVAL 1 DAY");
    return server.column("SHOW BINARY LOGS").size() == 1;
  }

  @Test
  void aPromotedReplicaIsFollowedUnlessItLacksTransactions() {
    try (MySqlServer primary = MySqlServer.start();
        MySqlServer replica = MySqlServer.start();
        TcpProxy address = TcpProxy.to(primary.port());
        Pipeline pipeline = Pipeline.on(replicated(primary, replica), Shared.target())) {
      replicating(pipeline.sourceConfig("database.port", address.port()));
      String stream = stream(pipeline);
      JsonNode beforeFailover = finalOffset(pipeline);
      insert(pipeline.startSource(), 2).awaitEqual();

      String proven = pipeline.awaitVerified().tableStatus().get("t").text("last_verified_at");
      address.stall();
      insert(pipeline, 3);
      String all = primary.value("SELECT @@gtid_executed");
      assertThat(replica.value("SELECT WAIT_FOR_EXECUTED_GTID_SET(?, 60)", all)).isEqualTo("0");
      replica.execute("STOP REPLICA", "RESET REPLICA ALL");
      primary.kill();
      address.pointTo(replica.port());
      address.flow();
      pipeline.useSource(replica);
      insert(pipeline, 4).awaitEqual();
      assertThat(stream(pipeline)).isEqualTo(stream);
      assertThat(pipeline.checkpoint().text("server_uuid")).isEqualTo(uuid(replica));
      assertThat(pipeline.awaitVerified().tableStatus().get("t").text("last_verified_at"))
          .as("the proof against the new server")
          .isNotEqualTo(proven);

      // The old primary now stands for a replica that was behind when it was promoted.
      String applied = pipeline.checkpoint().text("position");
      String missing = uuid(replica) + ":1";
      primary.restart();
      pipeline.useSource(primary);
      insert(pipeline, 5);
      address.pointTo(primary.port());
      assertThat(pipeline.awaitSourceFailure()).contains("has not executed the GTIDs " + missing);

      // With an offset that was stored late the source cannot tell, so the sink must.
      pipeline.sourceConnector().stop();
      setOffset(pipeline, beforeFailover);
      pipeline.sink().connector().expectFailure();
      String refusal = pipeline.startSource().awaitSinkFailure();
      assertThat(refusal).contains("diverged", missing);
      assertThat(pipeline.tableStatus().get("t").text("state")).isEqualTo("diverged");
      assertThat(pipeline.checkpoint().text("position")).isEqualTo(applied);
      assertThat(targetIds(pipeline)).containsExactly("1", "2", "3", "4");

      Advice.moveOffset(pipeline, pipeline.sink(), refusal);
      pipeline.awaitVerified().awaitEqual();
      assertThat(targetIds(pipeline)).containsExactly("1", "2", "3", "5");
      assertThat(Advice.savedIds(pipeline.sink())).containsExactly("4");
    }
  }

  @Test
  void aFailoverWaitsForAReplicaThatHasATransactionStillToApply() {
    try (MySqlServer primary = MySqlServer.start();
        MySqlServer replica = MySqlServer.start();
        TcpProxy address = TcpProxy.to(primary.port());
        Pipeline pipeline = Pipeline.on(replicated(primary, replica), Shared.target())) {
      String stream = stream(replicating(pipeline.sourceConfig("database.port", address.port())));
      replica.execute("STOP REPLICA SQL_THREAD");
      insert(pipeline, 2)
          .awaitEqual()
          .await("the replica has received it", () -> Replication.hasReceived(primary, replica));
      primary.kill();
      address.pointTo(replica.port());
      pipeline.useSource(replica);
      pipeline.await(
          "the source waits",
          () ->
              pipeline.sourceConnector().log().stream()
                  .anyMatch(line -> line.contains("has not executed")));
      Replication.promote(replica);
      insert(pipeline, 3).awaitEqual();
      assertThat(stream(pipeline)).isEqualTo(stream);
    }
  }

  private static MySqlServer replicated(MySqlServer primary, MySqlServer replica) {
    Replication.begin(primary, replica);
    return primary;
  }

  @Test
  void aSourceOffsetThatSkipsTransactionsStopsTheSinkUntilItsOwnOffsetIsMoved() {
    try (Pipeline pipeline = Pipeline.create()) {
      ObjectNode offset = finalOffset(replicating(pipeline));
      insert(pipeline, 2).sql("DELETE FROM t WHERE id = 1");
      String end = pipeline.source().value("SELECT @@gtid_executed").replace("\n", "");
      setOffset(pipeline, offset.put("position", end));

      pipeline.sink().connector().expectFailure();
      String refusal = pipeline.startSource().awaitSinkFailure();
      assertThat(refusal).contains("The stream has a gap");

      Advice.moveOffset(pipeline, pipeline.sink(), refusal);
      pipeline.awaitEqual();
      assertThat(Advice.savedIds(pipeline.sink())).containsExactly("1");
    }
  }

  @Test
  void anOffsetThatCannotBeVerifiedIsRefusedOverRestAndAtTheStart() throws Exception {
    try (Pipeline pipeline = Pipeline.create()) {
      String stream = stream(replicating(pipeline));
      ObjectNode good = finalOffset(pipeline);
      insert(pipeline, 2);

      JsonNode bare = good.deepCopy().retain("v", "position");
      for (JsonNode bad : List.of(bare, good.deepCopy().put("gtids", ""))) {
        assertThatThrownBy(() -> setOffset(pipeline, bad)).hasMessageContaining("unverifiable");
      }
      assertThatThrownBy(() -> setOffset(pipeline, good.deepCopy().put("v", 99)))
          .hasMessageContaining("upgrade");
      assertThat((JsonNode) finalOffset(pipeline)).isEqualTo(good);

      store(pipeline, bare);
      assertThat(pipeline.startSource().awaitSourceFailure())
          .contains("unverifiable", "server_uuid");
      assertThat((JsonNode) finalOffset(pipeline)).isEqualTo(bare);
      assertThat(targetIds(pipeline)).containsExactly("1");

      awaitEqualInAStreamAfter(resetSource(pipeline), stream);
    }
  }

  /** Writes to the workers' offset topics, as another connector of the same name would have. */
  private static void store(Pipeline pipeline, JsonNode offset) throws Exception {
    String key =
        "[\"%s\",{\"topic\":\"%s\"}]"
            .formatted(pipeline.sourceConnector().name(), pipeline.topic());
    Map<String, Object> config = Map.of("bootstrap.servers", pipeline.kafka().bootstrap());
    try (var producer =
        new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
      for (String topic : pipeline.kafka().admin().listTopics().names().get()) {
        if (topic.matches("connect-\\d+-offsets")) {
          producer.send(new ProducerRecord<>(topic, key, offset.toString())).get();
        }
      }
    }
  }
}

package dev.lockstep.testbed.sync;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.cli.Operator;
import dev.lockstep.testbed.compare.Comparison;
import dev.lockstep.testbed.kafka.ConnectClient;
import dev.lockstep.testbed.kafka.SyncProcess;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.state.BinlogMark;
import dev.lockstep.testbed.state.StoredState;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** {@code lockstep sync --connect}, as its options change from one command to the next. */
class ClusterSyncIT {
  private final MySqlServer source = Shared.source();
  private final MySqlServer target = Shared.target();
  private final ConnectClient connect = Shared.worker().client();
  private final Operator operator = Operator.ofWorker(Shared.worker()).with(SyncProcess.PASSWORDS);
  private final String shop = source.freshDatabase();
  private final String state = shop + "_state";
  private final String first = "--to=" + SyncProcess.url(target, Account.SINK, "");
  private final String second = "--to=" + SyncProcess.url(source, Account.SINK, shop + "_copy");
  private String topic = shop + "-stream";

  /** A later sync would not give its sinks the names that it finds on a server. */
  @AfterEach
  void deleteConnectorsAndTheirState() {
    deleteConnectors();
    List.of(source, target).forEach(server -> server.execute("DROP DATABASE IF EXISTS " + state));
  }

  private void deleteConnectors() {
    connect
        .request("GET", "/connectors", null)
        .forEach(
            name -> {
              if (name.asText().matches("source|target-\\d")) {
                connect.delete(name.asText());
              }
            });
  }

  private Operator.Run sync(String... options) {
    List<String> arguments =
        new ArrayList<>(
            List.of(
                "sync",
                "--once",
                "--from=" + SyncProcess.url(source, Account.SOURCE, shop),
                "--set=kafka.bootstrap.servers=" + Shared.kafka().bootstrap(),
                "--set=database.ssl.mode=DISABLED",
                "--set=topic=" + topic,
                "--set=state.database=" + state));
    arguments.addAll(List.of(options));
    return operator.run(arguments.toArray(String[]::new));
  }

  @Test
  void targetsComeAndGoAndMoveToAnotherKafkaWithNoNewCopy()
      throws ExecutionException, InterruptedException {
    source.script(
        shop,
        """
        CREATE TABLE still (id INT PRIMARY KEY); INSERT INTO still VALUES (1), (2);
        CREATE TABLE busy (id INT PRIMARY KEY); INSERT INTO busy VALUES (1);
        """);
    sync(first).exits(0);

    // The second target is added, and the first is left out until the topic has lost its place.
    sync(second, first).exits(0);
    assertThat(sync(second).exits(0).output()).containsPattern("target-1 .* is left out");
    assertThat(connect.status("target-1").state()).isEqualTo("STOPPED");
    Writes whileAway = Writes.fromNowOn(target);
    source.execute("INSERT INTO " + shop + ".busy VALUES (2)");
    BinlogMark mark = BinlogMark.of(source);
    await().until(() -> new StoredState(source, state, "target-2").hasReached(mark));
    assertThat(whileAway.tablesIn(shop)).isEmpty();
    trimToTheSecondTarget();
    assertThat(sync(first, second).exits(0).output()).contains("no longer has its next");
    assertThat(whileAway.tablesIn(shop)).containsExactly("busy");
    requireEqual();

    // The stored state says "verified", and only a new pass finds this.
    target.execute("DELETE FROM " + shop + ".busy WHERE id = 1");
    sync(first, second).exits(0);
    requireEqual();

    deleteConnectors();
    topic = shop + "-moved";
    Writes moving = Writes.fromNowOn(target);
    awaitNoSink(target, "target-1");
    awaitNoSink(source, "target-2");
    sync(second, first).exits(0);
    assertThat(moving.tablesIn(shop)).isEmpty();
    assertThat(connect.request("GET", "/connectors/target-1/config", null).toString())
        .contains('"' + Integer.toString(target.port()) + '"');
  }

  private void awaitNoSink(MySqlServer server, String name) {
    String lock = new SinkIdentity(state, name).privateName(SinkIdentity.MAIN_SESSION);
    await().until(() -> server.value("SELECT IS_FREE_LOCK(?)", lock).equals("1"));
  }

  private void trimToTheSecondTarget() throws ExecutionException, InterruptedException {
    long offset =
        new StoredState(source, state, "target-2")
            .checkpoint()
            .orElseThrow()
            .number("kafka_offset");
    Shared.kafka()
        .admin()
        .deleteRecords(Map.of(new TopicPartition(topic, 0), RecordsToDelete.beforeOffset(offset)))
        .all()
        .get();
  }

  private void requireEqual() {
    Comparison.of(source, shop, target, shop).requireEqual();
    Comparison.of(source, shop, source, shop + "_copy").requireEqual();
  }
}

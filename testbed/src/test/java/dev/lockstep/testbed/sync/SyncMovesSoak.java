package dev.lockstep.testbed.sync;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.cli.Operator;
import dev.lockstep.testbed.compare.Comparison;
import dev.lockstep.testbed.kafka.ConnectClient;
import dev.lockstep.testbed.kafka.SyncProcess;
import dev.lockstep.testbed.process.Directories;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.state.BinlogMark;
import dev.lockstep.testbed.state.StoredState;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What a built-in Kafka's set-up outlives. Each step starts a broker, which is too slow for CI. */
class SyncMovesSoak {
  private final MySqlServer source = MySqlServer.start();
  private final MySqlServer target = MySqlServer.start();
  private final String shop = source.freshDatabase();
  private final String topic = "sync-" + UUID.randomUUID();
  private final List<SyncProcess> runs = new ArrayList<>();
  private Path directory = freshDirectory();

  private static Path freshDirectory() {
    return Directories.fresh("sync").resolve("data");
  }

  @BeforeEach
  void fillSource() {
    source.script(
        shop,
        """
        CREATE TABLE still (id INT PRIMARY KEY, secret INT); INSERT INTO still VALUES (1, 1), (2, 2);
        CREATE TABLE busy (id INT PRIMARY KEY); INSERT INTO busy VALUES (1);
        """);
  }

  @AfterEach
  void stopAll() {
    runs.forEach(SyncProcess::close);
    source.close();
    target.close();
  }

  private String[] command(String... options) {
    List<String> arguments = new ArrayList<>(List.of(options));
    arguments.add("--from=" + SyncProcess.url(source, Account.SOURCE, shop));
    arguments.add("--to=" + SyncProcess.url(target, Account.SINK, ""));
    return arguments.toArray(String[]::new);
  }

  private SyncProcess start(String... options) {
    SyncProcess run = SyncProcess.start(directory, command(options));
    runs.add(run);
    return run;
  }

  private String run(int exitCode, String... options) {
    SyncProcess run = start(options);
    assertThat(run.exitCode()).as(run.output()).isEqualTo(exitCode);
    return run.output();
  }

  @Test
  void goesOnWithoutItsDirectoryAndThenOnACluster() {
    String withheld = "--set=column.exclude.list=" + shop + "\\.still\\.secret";
    run(0, "--once", withheld);

    directory = freshDirectory();
    Writes writes = Writes.fromNowOn(target);
    source.execute("INSERT INTO " + shop + ".busy VALUES (2)");
    assertThat(run(2, "--once")).contains("source has run with column.exclude.list");
    SyncProcess builtIn = start(withheld);
    builtIn.await(() -> target.value("SELECT COUNT(*) FROM " + shop + ".busy").equals("2"));

    assertThat(onCluster(Map.of(), withheld).exits(2).output()).contains("of another sync");
    builtIn.stop();
    try {
      onCluster(Map.of(), withheld).exits(0);
      assertThat(writes.tablesIn(shop)).containsExactly("busy");
      assertThat(run(2, "--once", withheld)).contains("of another sync");
      assertThat(Shared.worker().client().status("target-1").taskState()).isEqualTo("RUNNING");
    } finally {
      List.of("target-1", "source").forEach(Shared.worker().client()::delete);
    }
  }

  @Test
  void theSameCommandRunsOnlyTheWayBackAfterACutover() {
    source.execute("GRANT CONNECTION_ADMIN ON *.* TO " + Account.SINK.user());
    SyncProcess forward = start("--adopt");
    forward.awaitOutput("2 tables verified");
    Operator.ofDirectory(directory)
        .asAdmin("root", "")
        .run("cutover", "--sink=target-1", "--reverse", "--yes")
        .exits(0);
    forward.awaitOutput("target-1-reverse");
    forward.kill();

    target.execute("INSERT INTO " + shop + ".busy VALUES (7)");
    BinlogMark written = BinlogMark.of(target);
    SyncProcess back = start("--adopt");
    back.await(() -> new StoredState(source, "_lockstep", "target-1-reverse").hasReached(written));
    back.awaitOutput("has become the primary");
    back.awaitOutput("target-1-reverse");
    assertThat(target.column("SELECT id FROM " + shop + ".busy")).contains("7");
    Comparison.of(target, shop, source, shop).requireEqual();
    back.stop();

    assertThat(run(4, "--adopt", "--once")).contains("is the primary now");
  }

  @Test
  void onceFailsUnlessEveryTableIsProvenAndFollowsAChangedAccount() {
    ConnectClient connect = Shared.worker().client();
    try {
      onCluster(Map.of()).exits(0);

      target.execute("ALTER USER " + Account.SINK.user() + " IDENTIFIED BY 'rotated'");
      Map<String, String> rotated = Map.of("LOCKSTEP_SINK_DATABASE_PASSWORD", "rotated");
      source.execute("ALTER TABLE " + shop + ".busy ENGINE = MyISAM");
      assertThat(onCluster(rotated).exits(3).output())
          .contains("target-1 changes in database.password", "Set aside.")
          .doesNotContain("source changes", "rotated");

      source.execute("ALTER TABLE " + shop + ".busy ENGINE = InnoDB");
      onCluster(rotated, "--reset=target-1").exits(0);

      connect.pause("target-1");
      assertThat(onCluster(rotated).exits(4).output()).contains("target-1 was paused");
      connect.resume("target-1");

      assertThat(onCluster(rotated, "--set=sink/table.exclude.list=.*").exits(2).output())
          .contains("replicates no table");
    } finally {
      List.of("target-1", "source").forEach(connect::delete);
    }
  }

  private Operator.Run onCluster(Map<String, String> passwords, String... options) {
    List<String> arguments = new ArrayList<>(List.of("sync", "--once", "--set=topic=" + topic));
    arguments.add("--set=kafka.bootstrap.servers=" + Shared.kafka().bootstrap());
    arguments.addAll(List.of(command(options)));
    return Operator.ofWorker(Shared.worker())
        .with(SyncProcess.PASSWORDS)
        .with(passwords)
        .run(arguments.toArray(String[]::new));
  }

  @Test
  void aResetGoesOnAfterTheSourceHasLostItsBinlog() {
    run(0, "--once");
    source.execute("INSERT INTO " + shop + ".busy VALUES (2)", "FLUSH BINARY LOGS");
    source.execute("PURGE BINARY LOGS TO '" + BinlogMark.of(source).file() + "'");
    Writes writes = Writes.fromNowOn(target);

    assertThat(run(4, "--once")).contains("purged");
    run(0, "--once", "--reset=source");

    assertThat(writes.tablesIn(shop)).containsExactly("busy");
    Comparison.of(source, shop, target, shop).requireEqual();
  }
}

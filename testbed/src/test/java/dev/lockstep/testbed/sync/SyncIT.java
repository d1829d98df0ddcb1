package dev.lockstep.testbed.sync;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.compare.Comparison;
import dev.lockstep.testbed.kafka.SyncProcess;
import dev.lockstep.testbed.process.Directories;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.state.BinlogMark;
import dev.lockstep.testbed.state.StoredState;
import dev.lockstep.testbed.workload.Bank;
import dev.lockstep.testbed.workload.Workload;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** {@code lockstep sync}, by its launcher, as an operator runs it. */
class SyncIT {
  private static MySqlServer own;

  private final MySqlServer source = Shared.source();
  private final Path directory = Directories.fresh("sync").resolve("data");
  private final List<SyncProcess> runs = new ArrayList<>();

  /** It is a second target, and a source that is not ready. */
  @BeforeAll
  static void startServer() {
    own = MySqlServer.start("--binlog-row-metadata=MINIMAL");
  }

  @AfterAll
  static void stopServer() {
    own.close();
  }

  @AfterEach
  void printedNoPassword() {
    runs.forEach(SyncProcess::close);
    for (SyncProcess run : runs) {
      assertThat(run.output()).doesNotContain(Account.SOURCE.password(), Account.SINK.password());
    }
  }

  @Test
  void goesOnAfterAKillAndAfterCtrlCAndEndsVerified() throws IOException {
    String bank = source.freshDatabase();
    String stateDatabase = bank + "_state";
    String renamed = bank + "_copy";
    List<String> command =
        List.of(
            "--from=" + SyncProcess.url(source, Account.SOURCE, bank),
            "--to=" + SyncProcess.url(Shared.target(), Account.SINK, ""),
            "--to=jdbc:"
                + SyncProcess.url(own, Account.SINK, renamed)
                + "?password="
                + Account.SINK.password(),
            "--set=sink/state.database=" + stateDatabase,
            "--set=sink/checksum.on.mismatch=fail");
    StoredState first = new StoredState(Shared.target(), stateDatabase, "target-1");
    StoredState second = new StoredState(own, stateDatabase, "target-2");
    Bank accounts = Bank.create(source, bank, 2_000);

    try (Workload transfers = accounts.transfer(22);
        Workload audit = accounts.audit(second, renamed)) {
      SyncProcess killed = start(command);
      killed.await(() -> killed.output().split("3 tables verified", -1).length > 2);
      assertThat(killed.output())
          .contains("the URL of --to number 2 holds a password")
          .contains("renames the database " + bank + " to " + renamed);

      SyncProcess intruder = start(command);
      assertThat(intruder.exitCode()).isEqualTo(1);
      assertThat(intruder.output()).contains("Another lockstep sync runs in");
      killed.kill();

      transfers.awaitMore(10);
      BinlogMark afterTheKill = BinlogMark.of(source);
      SyncProcess interrupted = start(command);
      interrupted.await(() -> first.hasReached(afterTheKill) && second.hasReached(afterTheKill));
      assertThat(interrupted.ctrlC()).isEqualTo(130);
      assertThat(interrupted.output()).contains("Stopping.").doesNotContain("copying");

      transfers.awaitMore(10);
      assertThat(audit.transactions()).isPositive();
    }

    SyncProcess last = start(command, "--once");
    assertThat(last.exitCode()).as(last.output()).isZero();
    Comparison.of(source, bank, Shared.target(), bank).requireEqual();
    Comparison.of(source, bank, own, renamed).requireEqual();
    assertThat(List.of(first, second)).allMatch(StoredState::isVerified);
    assertNoPasswordIsStored();
  }

  @Test
  void printsAllThatBothServersLackAndStartsNothing() {
    String shop = own.freshDatabase();
    own.execute("CREATE TABLE " + shop + ".t (id INT PRIMARY KEY)", "CREATE USER sync_reader");
    own.execute("GRANT SELECT ON *.* TO sync_reader");
    Shared.target().execute("CREATE USER sync_writer");
    List<String> command =
        List.of(
            "--from=sync_reader@127.0.0.1:" + own.port() + "/" + shop,
            "--to=sync_writer@127.0.0.1:" + Shared.target().port(),
            "--to=" + SyncProcess.url(source, Account.SINK, ""));

    SyncProcess run = SyncProcess.start(directory, Map.of(), command);
    runs.add(run);

    assertThat(run.exitCode()).isEqualTo(1);
    assertThat(run.output())
        .containsPattern("(?m)^ +SET PERSIST binlog_row_metadata = '?FULL'?;$")
        .containsPattern("(?m)^ +GRANT .*REPLICATION SLAVE.*sync_reader.*;$")
        .containsPattern("(?m)^ +GRANT .*INSERT.*sync_writer.*;$")
        .contains("LOCKSTEP_SINK_DATABASE_PASSWORD", "Nothing was started.");
    assertThat(directory.resolve("kafka")).doesNotExist();
  }

  private SyncProcess start(List<String> command, String... more) {
    List<String> arguments = Stream.concat(command.stream(), Stream.of(more)).toList();
    SyncProcess run = SyncProcess.start(directory, SyncProcess.PASSWORDS, arguments);
    runs.add(run);
    return run;
  }

  private void assertNoPasswordIsStored() throws IOException {
    try (Stream<Path> paths = Files.walk(directory)) {
      for (Path file : paths.filter(Files::isRegularFile).toList()) {
        String content = Files.readString(file, ISO_8859_1);
        assertThat(Stream.of(Account.values()).filter(it -> content.contains(it.password())))
            .as("the accounts whose passwords are in %s", file)
            .isEmpty();
      }
    }
  }
}

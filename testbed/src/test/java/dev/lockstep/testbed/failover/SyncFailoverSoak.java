package dev.lockstep.testbed.failover;

import dev.lockstep.testbed.cli.Operator;
import dev.lockstep.testbed.kafka.ConnectClient;
import dev.lockstep.testbed.kafka.SyncProcess;
import dev.lockstep.testbed.process.Directories;
import dev.lockstep.testbed.server.Account;
import java.nio.file.Path;
import java.util.Set;

/** One pair and a further target under {@code sync}, which is killed and rerun after each step. */
class SyncFailoverSoak extends ServerMoves {
  private final Path directory = Directories.fresh("sync").resolve("data");
  private SyncProcess sync;

  @Override
  void startConnectors() {
    sync =
        SyncProcess.start(
            directory,
            "--from=" + SyncProcess.url(first, Account.SOURCE, "store,crm,billing"),
            "--to=" + SyncProcess.url(second, Account.SINK, ""),
            "--to=" + SyncProcess.url(further, Account.SINK, ""),
            "--set=checksum.on.mismatch=fail");
    sync.awaitOutput("tables verified");
  }

  @Override
  String sink() {
    return "target-1";
  }

  @Override
  Operator operator() {
    return Operator.ofSync(directory).asAdmin("root", "");
  }

  @Override
  ConnectClient connect() {
    return ConnectClient.ofSync(directory).orElseThrow();
  }

  @Override
  void afterStep(Set<Long> orders) {
    stopConnectors();
    startConnectors();
  }

  @Override
  void stopConnectors() {
    sync.kill();
  }
}

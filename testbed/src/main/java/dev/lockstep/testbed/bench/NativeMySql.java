package dev.lockstep.testbed.bench;

import static java.util.Objects.requireNonNull;

import dev.lockstep.testbed.process.Child;
import dev.lockstep.testbed.process.Directories;
import dev.lockstep.testbed.process.Ports;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** {@code mysqldump | mysql} for the copy, and then a replica with parallel workers. */
final class NativeMySql implements Contender {
  private final MySqlServer source;
  private final MySqlServer target;
  private final int workers;
  private String gtids = "";
  private @Nullable Child copy;

  NativeMySql(MySqlServer source, List<String> targetOptions, int workers) {
    this.target = Servers.target(targetOptions);
    this.workers = workers;
    this.source = source;
  }

  @Override
  public MySqlServer target() {
    return target;
  }

  @Override
  public void start() {
    String dump = source.dumpCommand() + " --single-transaction --databases " + Shape.DATABASE;
    // A dump with GTIDs would turn the target's binlog off, which every other contender writes.
    String pipe = dump + " --set-gtid-purged=OFF | " + target.clientCommand();
    gtids = source.value("SELECT @@gtid_executed");
    copy =
        Child.start(
            "mysqldump", List.of("sh", "-c", pipe), Directories.fresh("dump").resolve("dump.log"));
  }

  @Override
  public boolean copied() {
    requireNonNull(copy).awaitSuccess();
    return true;
  }

  @Override
  public void settle() {
    target.execute(
        "SET GLOBAL gtid_purged = '+" + gtids + "'",
        "SET GLOBAL replica_parallel_workers = " + workers,
        "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '%s', SOURCE_PORT = %d, SOURCE_USER = '%s', SOURCE_PASSWORD = '%s', SOURCE_AUTO_POSITION = 1, GET_SOURCE_PUBLIC_KEY = 1"
            .formatted(
                Ports.HOST, source.port(), Account.SOURCE.user(), Account.SOURCE.password()));
  }

  @Override
  public void stop() {
    target.execute("STOP REPLICA");
  }

  @Override
  public void resume() {
    target.execute("START REPLICA");
  }

  @Override
  public void requireHealthy() {
    for (var status : target.query("SHOW REPLICA STATUS")) {
      String error = status.get("Last_Error") + "" + status.get("Last_IO_Error");
      if (!error.isEmpty()) {
        throw new IllegalStateException("The replica has failed: " + error);
      }
    }
  }

  @Override
  public Map<String, Long> processes() {
    return Map.of();
  }

  @Override
  public long kafkaBytes() {
    return 0;
  }

  @Override
  public void close() {
    target.close();
  }
}

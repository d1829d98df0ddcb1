package dev.lockstep.testbed.bench;

import static java.util.Objects.requireNonNull;

import dev.lockstep.testbed.process.Child;
import dev.lockstep.testbed.process.Directories;
import dev.lockstep.testbed.process.Ports;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A dump for the copy, and then a replica that has parallel workers and skips its syncs. */
final class NativeMySql implements Contender {
  /** How the copy is made. Both keep the target's binlog on, as every other contender does. */
  enum Tool {
    MYSQLDUMP,
    MYDUMPER
  }

  private final MySqlServer source;
  private final MySqlServer target;
  private final Tool tool;
  private final int workers;
  private final Path directory = Directories.fresh("dump");
  private String gtids = "";
  private @Nullable Child copy;

  NativeMySql(MySqlServer source, Tool tool, List<String> targetOptions, int workers) {
    this.source = source;
    this.target = Servers.target(targetOptions);
    this.tool = tool;
    this.workers = workers;
  }

  @Override
  public MySqlServer target() {
    return target;
  }

  @Override
  public void start() {
    gtids = source.value("SELECT @@gtid_executed");
    ProcessBuilder shell = new ProcessBuilder("sh", "-c", command()).directory(directory.toFile());
    copy = Child.start(tool.name(), shell, directory.resolve("dump.log"));
  }

  private String command() {
    return switch (tool) {
      case MYSQLDUMP ->
          "%s --single-transaction --set-gtid-purged=OFF --databases %s | %s"
              .formatted(source.dumpCommand(), Source.DATABASE, target.clientCommand());
      case MYDUMPER ->
          "mydumper -h %1$s -P %2$d -u root -B %4$s -t 4 --trx-consistency-only -o files && myloader -h %1$s -P %3$d -u root -t 4 -e -d files"
              .formatted(Ports.HOST, source.port(), target.port(), Source.DATABASE);
    };
  }

  @Override
  public void awaitCopy() {
    requireNonNull(copy).awaitSuccess();
  }

  @Override
  public void settle() {
    Directories.delete(directory.resolve("files"));
    target.execute(
        "SET GLOBAL gtid_purged = '+" + gtids + "'",
        "SET GLOBAL sync_binlog = 0, innodb_flush_log_at_trx_commit = 2",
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

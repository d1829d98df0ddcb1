package dev.lockstep.testbed.bench;

import dev.lockstep.testbed.kafka.ConnectClient;
import dev.lockstep.testbed.kafka.SyncProcess;
import dev.lockstep.testbed.process.Directories;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.state.StoredState;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * {@code lockstep sync}, with the launcher's own JVM flags. Like the contenders on Connect, it is
 * timed from the moment that its worker is up, and its connectors are stopped between the phases.
 */
final class Sync implements Contender {

  private final Path directory = Directories.fresh("sync").resolve("data");
  private final SinkProgress progress;
  private final MySqlServer target;
  private final SyncProcess process;
  private final ConnectClient worker;
  private final Instant launched;
  private Duration firstRow = Duration.ZERO;

  Sync(
      Source source,
      List<String> targetOptions,
      Map<String, String> sourceOverrides,
      Map<String, String> sinkOverrides) {
    progress = new SinkProgress(source, this);
    target = Servers.target(targetOptions);
    List<String> arguments = new ArrayList<>();
    arguments.add("--from=" + SyncProcess.url(source.server, Account.SOURCE, Source.DATABASE));
    arguments.add("--to=" + SyncProcess.url(target, Account.SINK, ""));
    arguments.add("--set=sink/checksum.on.mismatch=fail");
    sourceOverrides.forEach((key, value) -> arguments.add("--set=source/" + key + "=" + value));
    sinkOverrides.forEach((key, value) -> arguments.add("--set=sink/" + key + "=" + value));
    launched = Instant.now();
    process = SyncProcess.start(directory, SyncProcess.PASSWORDS, arguments);
    process.await(() -> ConnectClient.ofSync(directory).isPresent());
    worker = ConnectClient.ofSync(directory).orElseThrow();
  }

  @Override
  public MySqlServer target() {
    return target;
  }

  /** The command creates its connectors itself, so this only notes when the first row arrives. */
  @Override
  public void start() {
    try {
      Await.row(
          this,
          "SELECT 1 FROM %s.table_status WHERE rows_copied > 0"
              .formatted(StoredState.DEFAULT_DATABASE));
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
    firstRow = Duration.between(launched, Instant.now());
  }

  /** The time from starting the command to the first row on the target. */
  Duration firstRow() {
    return firstRow;
  }

  @Override
  public void awaitCopy() throws SQLException {
    progress.awaitCopied();
  }

  @Override
  public void settle() throws SQLException {
    progress.awaitVerified();
  }

  @Override
  public void stop() {
    worker.connectors().forEach(worker::stop);
  }

  @Override
  public void resume() {
    worker.connectors().stream().sorted().forEach(worker::resume);
  }

  @Override
  public void requireHealthy() {
    if (ConnectClient.ofSync(directory).isEmpty()
        || worker.connectors().stream().anyMatch(c -> worker.status(c).failure().isPresent())) {
      throw new IllegalStateException("lockstep sync has failed:\n" + process.output());
    }
  }

  @Override
  public Map<String, Long> processes() {
    return Map.of("sync", process.pid());
  }

  /** The topic is trimmed as it is read, so its size says nothing about the records. */
  @Override
  public long kafkaBytes() {
    return 0;
  }

  @Override
  public void close() {
    process.kill();
    Directories.delete(directory.resolve("kafka"));
    target.close();
  }
}

package dev.lockstep.testbed.sync;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.lockstep.testbed.compare.Comparison;
import dev.lockstep.testbed.kafka.SyncProcess;
import dev.lockstep.testbed.process.Directories;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.state.StoredState;
import dev.lockstep.testbed.workload.Bank;
import dev.lockstep.testbed.workload.Churn;
import dev.lockstep.testbed.workload.Numbers;
import dev.lockstep.testbed.workload.Workload;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Too long for every build. Run it with {@code -Dit.test=SyncSoak}. */
@Timeout(value = 2, unit = TimeUnit.HOURS)
class SyncSoak {
  private static final Duration PAUSE = Duration.ofMillis(20);
  private static final Pattern PEAK_RESIDENT = Pattern.compile("VmHWM:\\s*(\\d+) kB");

  private final Path directory = Directories.fresh("sync").resolve("data");
  private final MySqlServer source = MySqlServer.start();
  private final String database = source.freshDatabase();
  private final List<StoredState> sinks = new ArrayList<>();

  /** What a run has reached when the countdown to its kill begins. */
  private enum Stage {
    FORMATTING(100),
    FORMATTED(4_000),
    LAUNCHED(8_000),
    APPLYING(2_000);

    private final int longestCountdownMillis;

    Stage(int longestCountdownMillis) {
      this.longestCountdownMillis = longestCountdownMillis;
    }
  }

  @AfterEach
  void stopServers() {
    source.close();
    sinks.forEach(sink -> sink.target().close());
  }

  @Test
  void killsLoseAndTearNothing() throws InterruptedException {
    int kills = Integer.getInteger("soak.kills", 50);
    long seed = Long.getLong("soak.seed", 1);
    Random random = new Random(seed);
    Bank bank = Bank.create(source, database, 1_000);
    Churn churn = Churn.create(source, database, 100_000);
    Set<StoredState> copied = new HashSet<>();
    try (Workload transfers = bank.transfer(seed, 1, PAUSE);
        Workload changes = churn.start(seed, 1, PAUSE);
        Workload firstAudit = bank.audit(addTarget(), database, PAUSE);
        Workload secondAudit = bank.audit(addTarget(), database, PAUSE)) {
      for (int kill = 1; kill <= kills; kill++) {
        Stage stage =
            switch (kill) {
              case 1 -> Stage.FORMATTING;
              case 2 -> Stage.FORMATTED;
              default -> random.nextBoolean() ? Stage.LAUNCHED : Stage.APPLYING;
            };
        int countdown = random.nextInt(stage.longestCountdownMillis);
        killAt(stage, countdown);
        System.out.printf(
            "%s kill %d of %d: %d ms after %s%n", Instant.now(), kill, kills, countdown, stage);
        // A new copy would hide a loss, from the auditor too.
        assertThat(copied).as("targets that were copied").allMatch(StoredState::isCopied);
        sinks.stream().filter(StoredState::isCopied).forEach(copied::add);
      }
      transfers.stop();
      changes.stop();
      try (SyncProcess last = start("--once")) {
        assertThat(last.exitCode()).as(last::output).isZero();
      }
      firstAudit.awaitMore(1);
      secondAudit.awaitMore(1);
      for (StoredState sink : sinks) {
        assertThat(sink.isVerified()).as("%s", sink.tables()).isTrue();
        Comparison.of(source, database, sink.target(), database).requireEqual();
      }
      System.out.printf(
          "Equal and verified with seed %d after %d kills, %,d transactions and %,d audits%n",
          seed,
          kills,
          transfers.transactions() + changes.transactions(),
          firstAudit.transactions() + secondAudit.transactions());
    }
  }

  private void killAt(Stage stage, int countdownMillis) throws InterruptedException {
    List<Optional<String>> before = sinks.stream().map(SyncSoak::position).toList();
    try (SyncProcess sync = start("--set=source/checksum.interval.ms=10000")) {
      sync.await(
          () ->
              switch (stage) {
                case FORMATTING -> Files.exists(directory.resolve("kafka.new")) || isFormatted();
                case FORMATTED -> isFormatted();
                case LAUNCHED -> true;
                case APPLYING ->
                    sinks.stream().allMatch(s -> !position(s).equals(before.get(sinks.indexOf(s))));
              });
      Thread.sleep(countdownMillis);
      sync.kill();
      assertThat(sync.exitCode()).as(sync::output).isEqualTo(128 + 9);
    }
  }

  private boolean isFormatted() {
    return Files.exists(directory.resolve("kafka"));
  }

  private static Optional<String> position(StoredState sink) {
    return sink.checkpoint().map(row -> row.text("position")).filter(text -> !text.isEmpty());
  }

  @Test
  void aLargeCopyFitsInOneGigabyte() throws IOException {
    int rows = Integer.getInteger("soak.rows", 10_000_000);
    String table = database + ".t";
    source.execute("CREATE TABLE " + table + " (id INT PRIMARY KEY, k INT NOT NULL, v CHAR(8))");
    Numbers.fill(source, table, rows, "n, n % 1000, HEX(CRC32(n))");
    StoredState sink = addTarget();
    Instant began = Instant.now();
    try (SyncProcess sync = start()) {
      Path status = Path.of("/proc", Long.toString(sync.pid()), "status");
      await()
          .forever()
          .pollInterval(Duration.ofSeconds(1))
          .failFast(() -> assertThat(status).as(sync::output).exists())
          .until(sink::isVerified);

      long peakBytes =
          PEAK_RESIDENT
              .matcher(Files.readString(status))
              .results()
              .mapToLong(found -> Long.parseLong(found.group(1)) * 1024)
              .findFirst()
              .orElseThrow();
      System.out.printf(
          "Copied and verified %,d rows in %d s, with at most %d MB resident%n",
          rows, Duration.between(began, Instant.now()).toSeconds(), peakBytes / 1_000_000);
      assertThat(peakBytes).isLessThanOrEqualTo(1_000_000_000);
    }
    String digest = "SELECT COUNT(*), SUM(CRC32(CONCAT_WS(',', id, k, v))) FROM " + table;
    assertThat(sink.target().query(digest)).isEqualTo(source.query(digest));
  }

  private StoredState addTarget() {
    String name = "target-" + (sinks.size() + 1);
    StoredState sink = new StoredState(MySqlServer.start(), StoredState.DEFAULT_DATABASE, name);
    sinks.add(sink);
    return sink;
  }

  /** Repair is off, because it would hide a wrong write. */
  private SyncProcess start(String... options) {
    List<String> arguments = new ArrayList<>(List.of(options));
    arguments.add("--set=sink/checksum.on.mismatch=fail");
    arguments.add("--from=" + SyncProcess.url(source, Account.SOURCE, database));
    sinks.forEach(s -> arguments.add("--to=" + SyncProcess.url(s.target(), Account.SINK, "")));
    return SyncProcess.start(directory, SyncProcess.PASSWORDS, arguments);
  }
}

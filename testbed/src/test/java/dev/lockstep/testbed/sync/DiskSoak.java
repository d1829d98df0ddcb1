package dev.lockstep.testbed.sync;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.compare.Comparison;
import dev.lockstep.testbed.kafka.SyncProcess;
import dev.lockstep.testbed.process.Directories;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.workload.Numbers;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** {@code lockstep sync} with the smallest disk budget, and rows that do not compress. */
class DiskSoak {
  private static final long MB = 1 << 20;
  private static final long BUDGET = 16 * MB;
  private static final long NEAR_BUDGET = BUDGET * 3 / 2;

  private final MySqlServer source = Shared.source();
  private final MySqlServer first = Shared.target();
  private final MySqlServer second = MySqlServer.start();
  private final String database = source.freshDatabase();
  private final Path directory = Directories.fresh("disk").resolve("data");
  private final ScheduledExecutorService meter = Executors.newSingleThreadScheduledExecutor();
  private final AtomicLong peak = new AtomicLong();
  private SyncProcess sync;
  private int marks;

  @BeforeEach
  void createTables() {
    source.script(
        database,
        """
        CREATE TABLE blobs (id BIGINT AUTO_INCREMENT PRIMARY KEY, body VARBINARY(1024));
        CREATE TABLE marks (id INT PRIMARY KEY);
        """);
    var unused =
        meter.scheduleWithFixedDelay(
            () -> peak.accumulateAndGet(streamBytes(), Math::max), 0, 20, TimeUnit.MILLISECONDS);
  }

  @AfterEach
  void stop() {
    meter.shutdownNow();
    if (sync != null) {
      sync.close();
    }
    second.close();
  }

  @Test
  void copiesTenTimesTheBudgetToTwoTargets() {
    write("blobs", 10 * BUDGET);

    start(List.of(first, second), "--once");

    assertThat(sync.exitCode()).as(sync.output()).isZero();
    assertThat(takePeak("the copy")).isLessThan(NEAR_BUDGET);
    requireEqual(first, second);
  }

  @Test
  void passesAKeylessTableAndATransactionThatAreLargerThanTheBudget() {
    source.script(database, "CREATE TABLE keyless (id BIGINT, body VARBINARY(1024));");
    write("keyless", 3 * BUDGET);
    start(List.of(first, second));
    awaitEqual(first, second);
    assertThat(takePeak("the keyless table")).isGreaterThan(2 * BUDGET);
    sync.await(() -> streamBytes() < BUDGET);
    peak.set(0);

    source.script(database, "INSERT INTO blobs (body) SELECT body FROM keyless;");

    awaitEqual(first, second);
    assertThat(takePeak("the transaction")).isGreaterThan(2 * BUDGET);
    sync.await(() -> streamBytes() < BUDGET);
  }

  @Test
  void waitsForADeadTargetAlsoAfterARestartAndGoesOnWhenItIsBack() {
    start(List.of(first, second));
    awaitEqual(first, second);
    second.kill();

    write("blobs", 3 * BUDGET);

    awaitWaitFor(second);
    Instant asked = Instant.now();
    sync.ctrlC();
    assertThat(Duration.between(asked, Instant.now())).isLessThan(Duration.ofSeconds(15));
    start(List.of(first, second));
    awaitWaitFor(second);

    second.restart();

    awaitEqual(first, second);
    assertThat(takePeak("the outage")).isLessThan(NEAR_BUDGET);
  }

  @Test
  void letsADeadTargetGoWhichRejoinsInTheSameRun() {
    start(List.of(first, second));
    awaitEqual(first, second);
    second.kill();
    write("blobs", 3 * BUDGET);
    awaitEqual(first);
    sync.awaitOutput("has no more room for its backlog");

    second.restart();
    awaitEqual(second);
    assertThat(sync.output()).contains("has lost its backlog");
    assertThat(takePeak("the outage")).isLessThan(NEAR_BUDGET);
  }

  @Test
  void letsADelayedTargetGoWhichStaysInThePastUntilItIsReset() {
    start(List.of(first, second));
    awaitEqual(first, second);
    sync.stop();
    String delay = "--set=target-2/apply.delay.ms=3600000";
    start(List.of(first, second), delay);
    sync.awaitOutput("target-2 (");
    write("blobs", 2 * BUDGET);
    awaitEqual(first);
    sync.awaitOutput("target-2 is delayed");
    sync.stop();

    start(List.of(first, second), delay);
    sync.awaitOutput("is kept in the past");
    awaitEqual(first);
    assertThat(count(second, "blobs")).isEqualTo("0");
    sync.stop();

    start(List.of(first, second), "--set=target-2/apply.delay.ms=", "--reset=target-2");
    awaitEqual(second);
  }

  @Test
  void goesOnWhenTheAwaitedTargetIsResetToTheTopicsEnd() {
    start(List.of(second));
    awaitEqual(second);
    second.kill();
    write("blobs", 2 * BUDGET);
    awaitWaitFor(second);
    sync.stop();
    second.restart();

    start(List.of(second), "--reset", "target-1");

    awaitEqual(second);
  }

  @Test
  void dropsTheBacklogOfATargetThatIsLeftOutWhichThenRejoins() {
    start(List.of(first, second));
    awaitEqual(first, second);
    sync.stop();
    start(List.of(first));

    write("blobs", 2 * BUDGET);

    sync.awaitOutput("has no more room for its backlog");
    awaitEqual(first);
    sync.stop();
    start(List.of(first, second));
    awaitEqual(first, second);
    assertThat(takePeak("the absence")).isLessThan(NEAR_BUDGET);
  }

  @Test
  void keepsTheRetentionAsFarAsItFits() {
    start(List.of(first), "--retention", "1h");
    awaitEqual(first);

    write("blobs", 2 * BUDGET);

    sync.awaitOutput("does not fit in --disk 16 MB");
    awaitEqual(first);
    assertThat(streamBytes()).isGreaterThan(BUDGET / 2);
    assertThat(takePeak("the retention")).isLessThan(NEAR_BUDGET);
  }

  private void start(List<MySqlServer> targets, String... more) {
    List<String> arguments = new ArrayList<>(List.of(more));
    arguments.addAll(List.of("--disk", "16MB"));
    arguments.addAll(List.of("--from", SyncProcess.url(source, Account.SOURCE, database)));
    for (MySqlServer target : targets) {
      arguments.addAll(List.of("--to", SyncProcess.url(target, Account.SINK, "")));
    }
    // The first target is shared, and keeps the state of the other tests' sinks.
    arguments.addAll(List.of("--set", "state.database=" + database + "_state"));
    sync = SyncProcess.start(directory, SyncProcess.PASSWORDS, arguments);
  }

  /** Writes in transactions of 1 MB. */
  private void write(String table, long bytes) {
    for (long written = 0; written < bytes; written += MB) {
      Numbers.fill(source, database + "." + table, 1024, "NULL, RANDOM_BYTES(1024)");
    }
  }

  private void awaitWaitFor(MySqlServer target) {
    Pattern line = Pattern.compile("(target-\\d) \\([^)]*:" + target.port() + "\\)");
    sync.await(
        () -> {
          Matcher named = line.matcher(sync.output());
          return named.find()
              && sync.output().contains("waiting for " + named.group(1) + " to catch up");
        });
  }

  private void awaitEqual(MySqlServer... targets) {
    source.execute("INSERT INTO %s.marks VALUES (%d)".formatted(database, ++marks));
    List<String> tables = source.tables(database);
    for (MySqlServer target : targets) {
      sync.await(
          () ->
              target.tables(database).containsAll(tables)
                  && tables.stream()
                      .allMatch(table -> count(target, table).equals(count(source, table))));
    }
    requireEqual(targets);
  }

  private String count(MySqlServer server, String table) {
    return server.value("SELECT COUNT(*) FROM %s.%s".formatted(database, table));
  }

  private void requireEqual(MySqlServer... targets) {
    for (MySqlServer target : targets) {
      Comparison.of(source, database, target, database).requireEqual();
    }
  }

  private long takePeak(String during) {
    long bytes = peak.getAndSet(0);
    System.out.printf("During %s the stream took at most %.1f MB%n", during, bytes / (double) MB);
    return bytes;
  }

  /** Counts the segments that wait for their deletion too. */
  private long streamBytes() {
    File[] files = directory.resolve("kafka/lockstep.sync-0").toFile().listFiles();
    return files == null
        ? 0
        : List.of(files).stream()
            .filter(file -> file.getName().contains(".log"))
            .mapToLong(File::length)
            .sum();
  }
}

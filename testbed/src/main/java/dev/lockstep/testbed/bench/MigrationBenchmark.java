package dev.lockstep.testbed.bench;

import dev.lockstep.cli.io.Terminal;
import dev.lockstep.testbed.compare.Comparison;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.workload.Application;
import dev.lockstep.testbed.workload.Workload;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/**
 * Copies, and then adopts the same target with few and with all rows wrong. The first round only
 * warms the broker and the worker up.
 */
@Command(name = "migrate", description = "Times adoption beside a copy, and a cut-over's pause")
final class MigrationBenchmark implements Callable<Void> {

  private static final int WRONG_ROWS = 200;
  private static final Map<String, String> ON_REQUEST = Map.of("first.copy", "on_request");
  private static final Map<String, String> ADOPT = Map.of("existing.tables", "adopt");

  @Mixin private Options options = new Options();

  @Override
  public Void call() throws Exception {
    Sysbench tiny = Sysbench.scaled(options.scale / 100);
    try (Source source = new Source(Sysbench.scaled(options.scale));
        Lockstep pair = options.lockstep(source, options.setup())) {
      copyAndAdopt("warm-up", source, pair);
      renew(pair, Map.of(), Map.of());
      pair.target.execute("DROP DATABASE " + Source.DATABASE);
      List<Measurement> warm = copyAndAdopt("lockstep", source, pair);
      Measurement copy = warm.get(0);
      Measurement few = warm.get(1);
      Measurement all = adopt("adopt, all differ", "lockstep", source, pair, "c = 'wrong'");
      cutOver(source, pair);
      System.out.printf(
          Locale.ROOT,
          "%nBeside the copy: 200 rows differ, %.2f times as fast with %.1f%% of its Kafka bytes;"
              + " all differ, %.2f times its time%n%n",
          copy.seconds() / few.seconds(),
          100.0 * few.kafkaBytes() / copy.kafkaBytes(),
          all.seconds() / copy.seconds());
    }
    try (Source source = new Source(tiny)) {
      takeOverFromDebezium(source, tiny);
      try (Lockstep small = options.lockstep(source, options.setup())) {
        Measurement.copy(source, small);
        cutOver(source, small);
      }
    }
    return null;
  }

  private static List<Measurement> copyAndAdopt(String round, Source source, Lockstep pair)
      throws Exception {
    Measurement copy = Measurement.copy(source, pair);
    Report.line("copy", round, copy);
    return List.of(
        copy,
        adopt(
            "adopt, 200 differ",
            round,
            source,
            pair,
            "k = -k - 1 WHERE id % " + source.rows() / WRONG_ROWS + " = 7"));
  }

  private static Measurement adopt(
      String name, String round, Source source, Lockstep pair, String damage) throws Exception {
    renew(pair, ON_REQUEST, ADOPT);
    source.tables().stream()
        .filter(table -> !table.equals("pulse"))
        .forEach(
            table ->
                pair.target.execute(
                    "UPDATE %s.%s SET %s".formatted(Source.DATABASE, table, damage)));
    long before = rowsWritten(pair.target);
    Measurement measurement =
        Measurement.of(
            source,
            pair,
            source.rows(),
            () -> {
              pair.start();
              pair.awaitCopy();
            });
    pair.settle();
    Report.line(
        name,
        round,
        measurement
            + String.format(Locale.ROOT, "; %,d rows written", rowsWritten(pair.target) - before));
    Comparison.of(source.server, Source.DATABASE, pair.target, Source.DATABASE).requireEqual();
    return measurement;
  }

  private void takeOverFromDebezium(Source source, Sysbench dataset) throws Exception {
    Debezium debezium = new Debezium(source, dataset, options.setup());
    Measurement.copy(source, debezium);
    try (MySqlServer target = debezium.target();
        Workload writes =
            Workload.of(
                source.server,
                1,
                Duration.ofMillis(20),
                random ->
                    "UPDATE %s.t1 SET k = k + 1 WHERE id = %d"
                        .formatted(Source.DATABASE, 1 + random.nextInt(dataset.rowsPerTable())))) {
      writes.awaitMore(50);
      debezium.stop();
      debezium.closeAllButTarget();
      Lockstep adopter = new Lockstep(source, target, options.setup(), ON_REQUEST, ADOPT);
      adopter.start();
      adopter.awaitCopy();
      adopter.settle();
      writes.stop();
      lockstep(adopter, "wait");
      Comparison.of(source.server, Source.DATABASE, target, Source.DATABASE).requireEqual();
      Report.line("take over", "debezium", "equal");
      adopter.closeAllButTarget();
    }
  }

  /** The pause is the longest that an application waits between two commits. */
  private static void cutOver(Source source, Lockstep pair) {
    Application.createAccount(source.server);

    source.server.execute(
        "CREATE TABLE " + Source.DATABASE + ".orders (id INT AUTO_INCREMENT PRIMARY KEY)");
    lockstep(pair, "wait", "--verified");
    try (Application application =
        new Application(source.server, Source.DATABASE, "INSERT INTO orders VALUES ()")) {
      application.awaitMore(200);
      lockstep(
          pair,
          "cutover",
          "--sink",
          OnConnect.SINK,
          "--yes",
          "--switch-command",
          application.switchCommand(Source.DATABASE));
      application.awaitMore(10);
      application.requireAllIn(pair.target, "SELECT id FROM " + Source.DATABASE + ".orders");
      Report.line(
          "cut-over",
          source.rows() + " rows",
          "writes paused for " + application.longestPause().toMillis() + " ms");
    }
  }

  private static void renew(
      Lockstep pair, Map<String, String> forSource, Map<String, String> forSink) {
    lockstep(pair, "release", "--sink", OnConnect.SINK, "--forget", "--abandon-backlog");
    pair.renew(forSource, forSink);
  }

  private static void lockstep(Lockstep pair, String... arguments) {
    StringWriter printed = new StringWriter();
    PrintWriter out = new PrintWriter(printed, true);
    Terminal terminal =
        new Terminal(out, out, pair.commandEnvironment(), false, question -> Optional.empty());
    if (dev.lockstep.cli.Lockstep.run(terminal, arguments) != 0) {
      throw new IllegalStateException(printed.toString());
    }
  }

  /** MySQL counts an upsert as an insert and an update; this counts it once. */
  private static long rowsWritten(MySqlServer target) {
    return Long.parseLong(
        target.value(
            "SELECT SUM(count_insert + count_delete) FROM"
                + " performance_schema.table_io_waits_summary_by_table WHERE object_schema = ?",
            Source.DATABASE));
  }
}

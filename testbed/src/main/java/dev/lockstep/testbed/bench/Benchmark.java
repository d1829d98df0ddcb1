package dev.lockstep.testbed.bench;

import static java.util.Objects.requireNonNull;

import dev.lockstep.testbed.compare.Comparison;
import dev.lockstep.testbed.kafka.Jvm;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * Runs the contenders one after the other, each with a fresh target, broker and worker. The others
 * stand stopped meanwhile, so that all can be given the same rows and the same backlog.
 */
@Command(name = "testbed/bench", mixinStandardHelpOptions = true, showDefaultValues = true)
public final class Benchmark implements Callable<Integer> {

  enum Entry {
    DEBEZIUM,
    DEBEZIUM_AVRO,
    NATIVE,
    LOCKSTEP,
    LOCKSTEP_MINIMAL,
    LOCKSTEP_AVRO,
    SYNC;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  @Option(names = "--only", split = ",", description = "Some of: ${COMPLETION-CANDIDATES}")
  private List<Entry> entries =
      List.of(Entry.DEBEZIUM, Entry.NATIVE, Entry.LOCKSTEP, Entry.LOCKSTEP_MINIMAL, Entry.SYNC);

  @Option(names = "--shape", description = "One of: ${COMPLETION-CANDIDATES}")
  private Shape shape = Shape.SYSBENCH;

  @Option(names = "--scale", description = "Multiplies the rows and the backlog")
  private double scale = 1;

  @Option(names = "--tables", description = "How many tables share the rows")
  private int tables = Shape.TABLES;

  @Option(
      names = "--disk",
      description =
          "Targets have a small buffer pool, and wait 1 ms for each page while they catch up")
  private boolean disk;

  @Option(names = "--target", description = "An option for each target's mysqld")
  private List<String> targetOptions = new ArrayList<>();

  @Option(
      names = "--mass",
      description = "Instead, measure mass changes without a key and through cascades")
  private boolean mass;

  @Option(
      names = "--many-tables",
      description =
          "Instead, measure the lag with so many tables, at a restart and in a checksum pass")
  private int manyTables;

  @Option(names = "--rounds", description = "Backlogs to catch up with; later ones meet warm JVMs")
  private int rounds = 1;

  @Option(names = "--delay", description = "Milliseconds added each way before the target")
  private int delayMillis;

  @Option(
      names = "--latency",
      negatable = true,
      defaultValue = "true",
      fallbackValue = "true",
      description = "Measure commit to visible")
  private boolean latency;

  @Option(
      names = "--growth",
      description = "Instead, compare Lockstep with itself at ten times the size")
  private boolean growth;

  @Option(
      names = "--migrate",
      description = "Instead, measure adoption beside a copy, and a cut-over's pause")
  private boolean migrate;

  @Option(
      names = "--publish",
      description = "Instead, compare source and publisher with Debezium's source")
  private boolean publish;

  @Option(names = "--schemas", description = "With --publish: the events carry their JSON schemas")
  private boolean schemas;

  @Option(names = "--profile", description = "Write a flight recording of each worker here")
  private @Nullable Path profile;

  @Option(names = "--source", description = "A setting for Lockstep's source, as key=value")
  private Map<String, String> sourceOverrides = new HashMap<>();

  @Option(names = "--sink", description = "A setting for Lockstep's sink, as key=value")
  private Map<String, String> sinkOverrides = new HashMap<>();

  private final Report report = new Report();
  private boolean unequal;

  public static void main(String[] arguments) {
    System.exit(
        new CommandLine(new Benchmark())
            .setCaseInsensitiveEnumValuesAllowed(true)
            .execute(arguments));
  }

  @Override
  public Integer call() throws Exception {
    if (growth) {
      grow();
    } else if (publish) {
      new PublishBenchmark(shape, scale, rounds, schemas, jvm("publish", "2g")).run();
    } else if (mass) {
      new MassBenchmark(scale).run();
    } else if (manyTables > 0) {
      new ManyTablesBenchmark(manyTables).run();
    } else if (migrate) {
      new MigrationBenchmark(
              shape, (int) (shape.rowsPerTable * scale), entries.contains(Entry.DEBEZIUM))
          .run();
    } else {
      compare();
    }
    return unequal ? 1 : 0;
  }

  private void compare() throws Exception {
    Map<Entry, Contender> contenders = new LinkedHashMap<>();
    SlowDisk slowDisk = disk ? new SlowDisk() : null;
    if (slowDisk != null) {
      targetOptions.addAll(slowDisk.options());
    }
    try (Source source =
        new Source(shape, tables, (int) (shape.rowsPerTable * scale * Shape.TABLES / tables))) {
      for (Entry entry : entries) {
        Contender contender = contender(entry, source, "2g");
        contenders.put(entry, contender);
        report.add("copy", entry, copy(source, contender));
        if (contender instanceof Sync sync) {
          Report.line("first row", entry, sync.firstRow().toMillis() + " ms after its start");
        }
        if (entry == Entry.LOCKSTEP && contender instanceof Lockstep lockstep) {
          report.add(
              "checksum",
              entry,
              Measurement.of(
                  source, contender, source.rows(), () -> Await.until(lockstep.beginPass())));
        }
        contender.stop();
      }
      int transactions = (int) (shape.transactions * scale / (disk ? 4 : 1));
      if (slowDisk != null) {
        slowDisk.begin();
      }
      long changes = (long) transactions * Shape.CHANGES_PER_TRANSACTION;
      for (int round = 1; round <= rounds; round++) {
        String caughtUp = source.backlog(transactions);
        for (Entry entry : entries) {
          Contender contender = requireNonNull(contenders.get(entry));
          String phase = round == 1 ? "catch-up" : "catch-up " + round;
          report.add(phase, entry, catchUp(source, contender, changes, caughtUp));
          contender.stop();
        }
      }
      if (slowDisk != null) {
        slowDisk.end();
      }
      contenders.forEach((entry, contender) -> check(source, entry, contender));
      for (Entry entry :
          List.of(Entry.DEBEZIUM, Entry.LOCKSTEP_MINIMAL, Entry.SYNC, Entry.LOCKSTEP)) {
        Contender contender = contenders.get(entry);
        if (latency && contender != null) {
          measureLatency(source, entry, contender);
        }
      }
      report.printRatios();
    } finally {
      contenders.values().forEach(Contender::close);
    }
  }

  private void measureLatency(Source source, Entry entry, Contender contender) throws Exception {
    contender.resume();
    report.add("latency", entry, Latency.of(source, contender));
    if (entry == Entry.LOCKSTEP && contender instanceof Lockstep lockstep) {
      lockstep.checksumWithoutPause();
      report.add("latency in pass", entry, Latency.of(source, contender));
    }
    contender.stop();
  }

  private void grow() throws Exception {
    List<Measurement> copies = new ArrayList<>();
    List<Measurement> transactions = new ArrayList<>();
    for (int times : List.of(1, 10)) {
      try (Source source = new Source(shape, (int) (shape.rowsPerTable * scale / 5 * times));
          Contender contender = contender(Entry.LOCKSTEP, source, "512m")) {
        copies.add(copy(source, contender));
        contender.stop();
        transactions.add(catchUp(source, contender, source.rows(), source.oneTransaction()));
        Report.line("copy", source.rows() + " rows", copies.get(copies.size() - 1));
        Report.line(
            "one transaction", source.rows() + " rows", transactions.get(copies.size() - 1));
        check(source, Entry.LOCKSTEP, contender);
      }
    }
    System.out.printf(
        Locale.ROOT,
        "%nTime per row at ten times the size: copy %.2f, transaction %.2f%n",
        copies.get(0).rate() / copies.get(1).rate(),
        transactions.get(0).rate() / transactions.get(1).rate());
  }

  static Measurement copy(Source source, Contender contender) throws Exception {
    Measurement measurement =
        Measurement.of(
            source,
            contender,
            source.rows(),
            () -> {
              contender.start();
              Await.row(contender, source.lastRows());
              Await.until(contender::copied);
            });
    contender.settle();
    return measurement;
  }

  static Measurement catchUp(Source source, Contender contender, long changes, String done)
      throws Exception {
    return Measurement.of(
        source,
        contender,
        changes,
        () -> {
          contender.resume();
          Await.row(contender, done);
        });
  }

  private void check(Source source, Entry entry, Contender contender) {
    Comparison comparison =
        Comparison.of(source.server, Shape.DATABASE, contender.target(), Shape.DATABASE);
    unequal |= !comparison.isEqual();
    Report.line("equal", entry, comparison.isEqual() ? "yes" : "NO: " + comparison.differences());
  }

  private Jvm jvm(String name, String heap) {
    Jvm jvm = Jvm.stock(heap);
    return profile == null
        ? jvm
        : jvm.with(
            "-XX:StartFlightRecording=settings=profile,filename="
                + profile.toAbsolutePath().resolve(name + ".jfr"));
  }

  private Contender contender(Entry entry, Source source, String heap) {
    Jvm jvm = jvm(entry.toString(), heap);
    boolean avro = entry == Entry.DEBEZIUM_AVRO || entry == Entry.LOCKSTEP_AVRO;
    OnConnect.Setup setup =
        new OnConnect.Setup(jvm, avro, Duration.ofMillis(delayMillis), targetOptions);
    return switch (entry) {
      case DEBEZIUM, DEBEZIUM_AVRO -> new Debezium(source, setup);
      case SYNC -> new Sync(source, targetOptions, sourceOverrides, sinkOverrides);
      case NATIVE -> new NativeMySql(source.server, targetOptions, disk ? 16 : 4);
      case LOCKSTEP, LOCKSTEP_MINIMAL, LOCKSTEP_AVRO ->
          new Lockstep(
              source.server,
              setup,
              entry == Entry.LOCKSTEP_MINIMAL,
              sourceOverrides,
              sinkOverrides);
    };
  }
}

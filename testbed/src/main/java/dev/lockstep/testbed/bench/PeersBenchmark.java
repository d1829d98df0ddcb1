package dev.lockstep.testbed.bench;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/**
 * Runs the contenders one after the other, each with a fresh target, broker and worker. The others
 * stand stopped meanwhile, so that all can be given the same rows and the same backlog.
 */
@Command(name = "peers", description = "Times a copy and a catch-up beside other tools")
final class PeersBenchmark implements Callable<Void> {
  @Mixin private Options options = new Options();

  @Option(names = "--dataset", split = ",", description = "Some of: ${COMPLETION-CANDIDATES}")
  private List<DatasetName> datasets = List.of(DatasetName.SYSBENCH);

  @Option(names = "--only", split = ",", description = "Some of: ${COMPLETION-CANDIDATES}")
  private List<Entry> entries =
      List.of(Entry.DEBEZIUM, Entry.MYDUMPER, Entry.NATIVE, Entry.LOCKSTEP);

  @Option(
      names = "--disk",
      description =
          "Targets have a small buffer pool, and wait 1 ms for each page while they catch up")
  private boolean disk;

  @Option(names = "--latency", description = "Also measure the time from commit to visible")
  private boolean latency;

  @Override
  public Void call() throws Exception {
    for (DatasetName name : datasets) {
      System.out.println("\n" + name);
      Map<Entry, Contender> contenders = new LinkedHashMap<>();
      Dataset dataset = name.scaled(options.scale);
      try (Source source = new Source(dataset)) {
        Report report = new Report();
        SlowDisk slowDisk = disk ? new SlowDisk() : null;
        for (Entry entry : entries) {
          // Debezium's sink takes no DDL and no table without a key, so it runs only on Sysbench.
          if (!entry.isDebezium() || name == DatasetName.SYSBENCH) {
            contenders.put(entry, contender(entry, source, slowDisk));
            copy(source, entry, contenders, report);
          }
        }
        catchUp(source, dataset.backlog(), contenders, slowDisk, report);
        for (Map.Entry<Entry, Contender> each : contenders.entrySet()) {
          finish(source, each.getKey(), each.getValue(), report);
        }
        report.printRatios();
      } finally {
        contenders.values().forEach(Contender::close);
      }
    }
    return null;
  }

  private static void copy(
      Source source, Entry entry, Map<Entry, Contender> contenders, Report report)
      throws Exception {
    Contender contender = requireNonNull(contenders.get(entry));
    report.add("copy", entry, Measurement.copy(source, contender));
    if (contender instanceof Sync sync) {
      Report.line("first row", entry, sync.firstRow().toMillis() + " ms after its start");
    } else if (contender instanceof Lockstep lockstep) {
      report.add(
          "checksum", entry, Measurement.of(source, contender, source.rows(), lockstep::verify));
    }
    contender.stop();
    if (entry == Entry.MYDUMPER) {
      // Its replica would be the same as the native one.
      contenders.remove(entry);
      contender.close();
    } else {
      contender.awaitIdle();
    }
  }

  private void catchUp(
      Source source,
      int backlog,
      Map<Entry, Contender> contenders,
      @Nullable SlowDisk slowDisk,
      Report report)
      throws Exception {
    int transactions = slowDisk == null ? backlog : backlog / 4;
    if (slowDisk != null) {
      slowDisk.begin();
    }
    for (int round = 1; round <= options.rounds; round++) {
      source.backlog(transactions);
      String mark = source.mark();
      source.awaitIdle();
      for (Map.Entry<Entry, Contender> each : contenders.entrySet()) {
        Contender contender = each.getValue();
        report.add(
            "catch-up " + round,
            each.getKey(),
            Measurement.catchUp(source, contender, transactions, mark));
        contender.stop();
        contender.awaitIdle();
      }
    }
    if (slowDisk != null) {
      slowDisk.end();
    }
  }

  private void finish(Source source, Entry entry, Contender contender, Report report)
      throws Exception {
    if (latency) {
      contender.resume();
      report.add("latency", entry, Latency.of(source, contender));
      if (contender instanceof Lockstep lockstep) {
        lockstep.checksumWithoutPause();
        report.add("latency in pass", entry, Latency.of(source, contender));
      }
    }
    source.requireEqual(contender);
  }

  private Contender contender(Entry entry, Source source, @Nullable SlowDisk slowDisk) {
    List<String> target = new ArrayList<>(options.target);
    if (slowDisk != null) {
      target.addAll(slowDisk.options());
    }
    boolean avro = entry == Entry.DEBEZIUM_AVRO || entry == Entry.LOCKSTEP_AVRO;
    OnConnect.Setup setup =
        new OnConnect.Setup(options.jvm(entry.toString(), "2g"), avro, Duration.ZERO, target);
    int workers = disk ? 16 : 4;
    return switch (entry) {
      case DEBEZIUM, DEBEZIUM_AVRO -> new Debezium(source, Sysbench.scaled(options.scale), setup);
      case MYDUMPER -> new NativeMySql(source.server, NativeMySql.Tool.MYDUMPER, target, workers);
      case NATIVE -> new NativeMySql(source.server, NativeMySql.Tool.MYSQLDUMP, target, workers);
      case LOCKSTEP, LOCKSTEP_AVRO -> options.lockstep(source, setup);
      case SYNC -> new Sync(source, target, options.source, options.sink);
    };
  }
}

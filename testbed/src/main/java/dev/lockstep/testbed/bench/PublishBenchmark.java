package dev.lockstep.testbed.bench;

import dev.lockstep.testbed.kafka.ConnectWorker;
import dev.lockstep.testbed.kafka.Jvm;
import dev.lockstep.testbed.kafka.KafkaBroker;
import dev.lockstep.testbed.kafka.ShippedConfig;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Source and publisher beside Debezium's source alone, each until its topics have every event. */
@Command(name = "publish", description = "Compares source and publisher with Debezium's source")
final class PublishBenchmark implements Callable<Void> {

  private static final String STREAM = "stream";

  /** A transaction gives one event for each change, and a tombstone for its delete. */
  private static final int EVENTS_PER_TRANSACTION = Sysbench.CHANGES_PER_TRANSACTION + 1;

  @Mixin private Options options = new Options();

  @Option(names = "--schemas", description = "The events carry their JSON schemas")
  private boolean schemas;

  @Override
  public Void call() throws Exception {
    Sysbench dataset = Sysbench.scaled(options.scale);
    Report report = new Report();
    try (Source source = new Source(dataset);
        Side debezium = new Side(source, Entry.DEBEZIUM);
        Side lockstep = new Side(source, Entry.LOCKSTEP)) {
      long events = source.rows();
      for (Side side : List.of(debezium, lockstep)) {
        report.add("copy", side.entry, side.publish(source.rows(), events));
      }
      int transactions = dataset.backlog();
      for (int round = 1; round <= options.rounds; round++) {
        source.backlog(transactions);
        events += (long) transactions * EVENTS_PER_TRANSACTION;
        for (Side side : List.of(debezium, lockstep)) {
          long changes = (long) transactions * Sysbench.CHANGES_PER_TRANSACTION;
          report.add("catch-up " + round, side.entry, side.publish(changes, events));
        }
      }
      report.printRatios();
    }
    return null;
  }

  /** One contender, with a broker and a worker to itself. */
  private final class Side implements AutoCloseable {
    final Entry entry;
    private final KafkaBroker kafka = KafkaBroker.start(Jvm.stock("1g"), Map.of());
    private final ConnectWorker worker;
    private final List<String> topics;
    private final Map<String, Map<String, String>> connectors = new LinkedHashMap<>();
    private final Map<String, Long> processes;
    private boolean created;

    Side(Source source, Entry entry) {
      this.entry = entry;
      Map<String, String> settings = new HashMap<>();
      settings.put("key.converter.schemas.enable", String.valueOf(schemas));
      settings.put("value.converter.schemas.enable", String.valueOf(schemas));
      if (entry == Entry.DEBEZIUM) {
        settings.put("plugin.path", Debezium.plugins().toString());
        connectors.put("source", Debezium.tunedSource(source.server, kafka));
      } else {
        Map<String, String> stream = ShippedConfig.source(source.server, kafka);
        // No sink is there to use checksums.
        stream.putAll(
            Map.of(
                "database.include.list",
                Source.DATABASE,
                "topic",
                STREAM,
                "checksum.interval.ms",
                "0"));
        Map<String, String> publisher = ShippedConfig.publisher(kafka);
        publisher.putAll(Map.of("topic", STREAM, "topic.prefix", OnConnect.TOPIC));
        connectors.put("source", stream);
        connectors.put("publisher", publisher);
      }
      worker =
          ConnectWorker.start(
              kafka,
              entry == Entry.LOCKSTEP ? options.jvm("publish", "2g") : Jvm.stock("2g"),
              settings);
      topics =
          source.tables().stream()
              .map(table -> String.join(".", OnConnect.TOPIC, Source.DATABASE, table))
              .toList();
      Await.result(
          kafka
              .admin()
              .createTopics(topics.stream().map(name -> new NewTopic(name, 1, (short) 1)).toList())
              .all());
      processes =
          Map.of("worker", worker.pid(), "broker", kafka.pid(), "source", source.server.pid());
    }

    /** Runs the connectors until the topics hold so many events in all, and then stops them. */
    Measurement publish(long rows, long events) throws Exception {
      Measurement measurement =
          Measurement.of(
              processes,
              () -> OnConnect.bytesOf(kafka, topics),
              rows,
              () -> {
                connectors.forEach(this::start);
                Await.until(() -> events() >= events);
              });
      created = true;
      // After the stop, surplus events show, and no connector takes a core from the next contender.
      Await.until(() -> Measurement.isIdle(worker.pid()));
      connectors.keySet().forEach(worker.client()::stop);
      if (events() != events) {
        throw new IllegalStateException(
            "%s has %d events, not %d".formatted(entry, events(), events));
      }
      return measurement;
    }

    private void start(String name, Map<String, String> config) {
      if (created) {
        worker.client().resume(name);
      } else {
        worker.client().create(name, config);
      }
    }

    private long events() {
      Map<TopicPartition, OffsetSpec> ends = new HashMap<>();
      topics.forEach(topic -> ends.put(new TopicPartition(topic, 0), OffsetSpec.latest()));
      return Await.result(kafka.admin().listOffsets(ends).all()).values().stream()
          .mapToLong(end -> end.offset())
          .sum();
    }

    @Override
    public void close() {
      worker.stop();
      kafka.close();
    }
  }
}

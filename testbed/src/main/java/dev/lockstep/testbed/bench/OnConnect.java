package dev.lockstep.testbed.bench;

import dev.lockstep.testbed.kafka.ConnectWorker;
import dev.lockstep.testbed.kafka.Jvm;
import dev.lockstep.testbed.kafka.KafkaBroker;
import dev.lockstep.testbed.kafka.SchemaRegistry;
import dev.lockstep.testbed.proxy.TcpProxy;
import dev.lockstep.testbed.server.MySqlServer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.NewTopic;
import org.jspecify.annotations.Nullable;

/** A source and a sink connector with a broker and a worker to themselves. */
abstract class OnConnect implements Contender {
  static final String TOPIC = "bench";
  static final String SOURCE = "source";
  static final String SINK = "sink";

  final MySqlServer source;
  final MySqlServer target;
  final KafkaBroker kafka = KafkaBroker.start(Jvm.stock("1g"), Map.of());
  final ConnectWorker worker;
  private final @Nullable SchemaRegistry registry;
  private final @Nullable TcpProxy network;

  /**
   * How it is set up.
   *
   * @param delay added each way between the worker and the target
   */
  record Setup(Jvm jvm, boolean avro, Duration delay, List<String> targetOptions) {}

  OnConnect(
      MySqlServer source, MySqlServer target, Setup setup, Map<String, String> workerSettings) {
    this.target = target;
    this.source = source;
    worker = ConnectWorker.start(kafka, setup.jvm(), workerSettings);
    registry = setup.avro() ? SchemaRegistry.start() : null;
    network = setup.delay().isZero() ? null : TcpProxy.to(target.port());
    if (network != null) {
      network.delay(setup.delay());
    }
  }

  abstract Map<String, String> sourceConfig();

  abstract Map<String, String> sinkConfig();

  /** The topics that hold rows. */
  abstract List<String> topics();

  int targetPort() {
    return network == null ? target.port() : network.port();
  }

  /** Makes the topics, so that neither side waits to learn of them. */
  void prepare() {
    Await.result(
        kafka
            .admin()
            .createTopics(topics().stream().map(name -> new NewTopic(name, 1, (short) 1)).toList())
            .all());
  }

  @Override
  public MySqlServer target() {
    return target;
  }

  @Override
  public void start() {
    worker.client().create(SOURCE, converting(sourceConfig()));
    worker.client().create(SINK, converting(sinkConfig()));
  }

  Map<String, String> converting(Map<String, String> config) {
    Map<String, String> all = new HashMap<>(config);
    if (registry != null) {
      for (String part : List.of("key", "value")) {
        all.put(part + ".converter", "dev.lockstep.avro.AvroConverter");
        all.put(part + ".converter.schema.registry.url", registry.url());
      }
    }
    return all;
  }

  @Override
  public void stop() {
    for (String connector : List.of(SOURCE, SINK)) {
      worker.client().stop(connector);
      Await.until(() -> worker.client().status(connector).json().path("tasks").isEmpty());
    }
  }

  @Override
  public void resume() {
    worker.client().resume(SOURCE);
    worker.client().resume(SINK);
  }

  @Override
  public void requireHealthy() {
    for (String connector : List.of(SOURCE, SINK)) {
      Optional<String> failure = worker.client().status(connector).failure();
      if (failure.isPresent()) {
        throw new IllegalStateException("The " + connector + " has failed: " + failure.get());
      }
    }
  }

  @Override
  public Map<String, Long> processes() {
    return Map.of("worker", worker.pid(), "broker", kafka.pid());
  }

  @Override
  public long kafkaBytes() {
    return bytesOf(kafka, topics());
  }

  static long bytesOf(KafkaBroker kafka, List<String> topics) {
    return Await.result(kafka.admin().describeLogDirs(List.of(1)).allDescriptions())
        .values()
        .stream()
        .flatMap(directories -> directories.values().stream())
        .flatMap(directory -> directory.replicaInfos().entrySet().stream())
        .filter(replica -> topics.contains(replica.getKey().topic()))
        .mapToLong(replica -> replica.getValue().size())
        .sum();
  }

  @Override
  public void close() {
    closeAllButTarget();
    target.close();
  }

  void closeAllButTarget() {
    // An orderly stop lets a flight recording be written.
    worker.stop();
    kafka.close();
    if (registry != null) {
      registry.close();
    }
    if (network != null) {
      network.close();
    }
  }
}

package dev.lockstep.testbed.kafka;

import com.github.dockerjava.api.model.Bind;
import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.testbed.process.Container;
import dev.lockstep.testbed.process.Directories;
import dev.lockstep.testbed.process.Ports;
import dev.lockstep.testbed.process.Running;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.testcontainers.containers.GenericContainer;

/** One real broker, which is its own controller, on loopback. */
public final class KafkaBroker implements AutoCloseable {
  private final int port = Ports.free();
  private final Path directory = Directories.fresh("kafka");
  private final String clusterId = Uuid.randomUuid().toString();
  private final Supplier<Running> launcher;
  private final Admin admin;
  private volatile Running running;

  private KafkaBroker(Jvm jvm, Changes changes) {
    Map<String, String> settings = defaults();
    changes.applyTo(settings);
    launcher = Container.isAskedFor() ? inContainer(settings) : asProcess(jvm, settings);
    running = launch();
    admin = Admin.create(Map.of("bootstrap.servers", bootstrap()));
  }

  public static KafkaBroker start() {
    return start(Map.of());
  }

  public static KafkaBroker start(Map<String, String> overrides) {
    return start(Jvm.quick("512m"), overrides);
  }

  public static KafkaBroker start(Jvm jvm, Map<String, String> overrides) {
    return new KafkaBroker(jvm, settings -> settings.putAll(overrides));
  }

  /** Changes to a broker's settings that depend on its defaults, such as a further listener. */
  public interface Changes {
    void applyTo(Map<String, String> settings);
  }

  public static KafkaBroker startWith(Changes changes) {
    return new KafkaBroker(Jvm.quick("512m"), changes);
  }

  private Map<String, String> defaults() {
    String controller = Ports.HOST + ":" + Ports.free();
    Map<String, String> settings = new HashMap<>();
    settings.put("process.roles", "broker,controller");
    settings.put("node.id", "1");
    settings.put("controller.quorum.voters", "1@" + controller);
    settings.put("controller.listener.names", "CONTROLLER");
    settings.put("listeners", "PLAINTEXT://" + bootstrap() + ",CONTROLLER://" + controller);
    settings.put("advertised.listeners", "PLAINTEXT://" + bootstrap());
    settings.put("offsets.topic.replication.factor", "1");
    settings.put("offsets.topic.num.partitions", "1");
    settings.put("transaction.state.log.replication.factor", "1");
    settings.put("transaction.state.log.min.isr", "1");
    settings.put("transaction.state.log.num.partitions", "1");
    settings.put("group.initial.rebalance.delay.ms", "0");
    settings.put("group.min.session.timeout.ms", "1000");
    // A killed broker may register again only once its old session has expired.
    settings.put("broker.session.timeout.ms", "4000");
    settings.put("broker.heartbeat.interval.ms", "500");
    // Otherwise an idle controller writes and syncs a record twice a second.
    settings.put("metadata.max.idle.interval.ms", "0");
    settings.put("log.cleaner.dedupe.buffer.size", "8388608");
    return settings;
  }

  private Supplier<Running> asProcess(Jvm jvm, Map<String, String> settings) {
    settings.put("log.dirs", directory.resolve("data").toString());
    Path log = directory.resolve("kafka.log");
    Jvm.quick("256m")
        .start(
            log, settings, "kafka.tools.StorageTool", "format", "--cluster-id=" + clusterId, "-c")
        .awaitSuccess();
    return () -> jvm.start(log, settings, "kafka.Kafka");
  }

  private Supplier<Running> inContainer(Map<String, String> settings) {
    String data = "/var/lib/kafka/data";
    Bind volume = Container.volume(data);
    settings.put("log.dirs", data);
    BrokerImage image = BrokerImage.of(clusterId, settings);
    return () -> {
      GenericContainer<?> container = new GenericContainer<>(BrokerImage.NAME);
      image.environment().forEach(container::addEnv);
      return Container.start(container, image.ports(), volume);
    };
  }

  private Running launch() {
    Running started = launcher.get();
    started.awaitReady(this::answers);
    return started;
  }

  private boolean answers() {
    Map<String, Object> config =
        Map.of(
            "bootstrap.servers", bootstrap(),
            "request.timeout.ms", 1000,
            "default.api.timeout.ms", 1000,
            "reconnect.backoff.max.ms", 100);
    try (Admin probe = Admin.create(config)) {
      return probe
          .describeCluster()
          .nodes()
          .toCompletionStage()
          .handle((nodes, error) -> error == null && !nodes.isEmpty())
          .toCompletableFuture()
          .join();
    }
  }

  public String bootstrap() {
    return Ports.HOST + ":" + port;
  }

  /** A client that this broker owns: do not close it. */
  public Admin admin() {
    return admin;
  }

  /** All that partition 0 of a topic holds now, aborted records included. */
  public List<ConsumerRecord<byte[], byte[]>> read(String topic) {
    return read(topic, "read_uncommitted");
  }

  /** Without aborted records and open transactions; none if there is no such topic. */
  public List<ConsumerRecord<byte[], byte[]>> readCommitted(String topic) {
    boolean exists =
        admin.listTopics().names().toCompletionStage().toCompletableFuture().join().contains(topic);
    return exists ? read(topic, "read_committed") : List.of();
  }

  private List<ConsumerRecord<byte[], byte[]>> read(String topic, String isolation) {
    Map<String, Object> config =
        Map.of(
            "isolation.level",
            isolation,
            "bootstrap.servers",
            bootstrap(),
            "allow.auto.create.topics",
            false,
            "fetch.max.wait.ms",
            10);
    List<TopicPartition> partition = List.of(new TopicPartition(topic, 0));
    List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
    try (Consumer<byte[], byte[]> consumer =
        new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      consumer.assign(partition);
      consumer.seekToBeginning(partition);
      long end = consumer.endOffsets(partition).getOrDefault(partition.get(0), 0L);
      while (consumer.position(partition.get(0)) < end) {
        consumer.poll(Duration.ofMillis(100)).forEach(records::add);
      }
    }
    return records;
  }

  /** Writes one record to partition 0. */
  public void write(String topic, String value) throws IOException, InterruptedException {
    try (KafkaProducer<String, String> producer =
        new KafkaProducer<>(
            Map.of("bootstrap.servers", bootstrap()),
            new StringSerializer(),
            new StringSerializer())) {
      KafkaAccess.written(producer.send(new ProducerRecord<>(topic, 0, null, value)), topic);
    }
  }

  public long pid() {
    return running.pid();
  }

  /** SIGKILL. */
  public void kill() {
    running.kill();
  }

  /** Stops the broker if it runs, and starts it on the same port and data. */
  public void restart() {
    running.stop();
    running = launch();
  }

  /** Ends the broker and deletes its data. Its log stays. */
  @Override
  public void close() {
    admin.close(Duration.ZERO);
    kill();
    Directories.delete(directory.resolve("data"));
  }
}

package dev.lockstep.sync.embedded;

import dev.lockstep.common.Refusal;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.ListGroupsOptions;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.common.utils.internals.Exit;
import org.apache.kafka.connect.cli.ConnectDistributed;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.json.JsonConverterConfig;
import org.apache.kafka.connect.runtime.Connect;
import org.apache.kafka.connect.runtime.TargetState;
import org.apache.kafka.connect.runtime.distributed.DistributedConfig;
import org.apache.kafka.connect.runtime.distributed.DistributedHerder;
import org.apache.kafka.connect.storage.ClusterConfigState;
import org.apache.kafka.connect.storage.ConfigBackingStore.UpdateListener;
import org.apache.kafka.connect.storage.KafkaConfigBackingStore;
import org.apache.kafka.connect.util.FutureCallback;
import org.apache.kafka.connect.util.SharedTopicAdmin;
import org.apache.kafka.metadata.storage.Formatter;
import org.apache.kafka.server.common.Feature;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A KRaft broker and a distributed Connect worker in this JVM. This is the only class that uses
 * Kafka's internal classes, so it is the one to revisit when Kafka's version changes.
 */
public final class EmbeddedKafka implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(EmbeddedKafka.class);
  private static final List<String> CLIENT_KEYS =
      List.of("bootstrap.servers", "security.protocol", "sasl.mechanism", "sasl.jaas.config");

  private final DataDirectory directory;
  private final KafkaSettings settings;
  private final KafkaRaftServer broker;
  private final Connect<DistributedHerder> worker;

  private EmbeddedKafka(
      DataDirectory directory,
      KafkaSettings settings,
      KafkaRaftServer broker,
      Connect<DistributedHerder> worker) {
    this.directory = directory;
    this.settings = settings;
    this.broker = broker;
    this.worker = worker;
  }

  /**
   * Returns once the worker takes requests. The stored connectors whose names pass {@code held} are
   * stopped until they are resumed, so that they never run with an earlier command's options. The
   * others start with the worker, so their {@link Placeholders} must be defined first.
   *
   * <p>If this throws, the process must end, since threads that are half started cannot be stopped.
   * That is as safe as a kill.
   */
  public static EmbeddedKafka start(
      DataDirectory directory,
      Map<String, String> brokerSettings,
      Map<String, String> workerSettings,
      Predicate<String> held)
      throws IOException, InterruptedException {
    LogFiles.open(directory.log());
    LOG.info("Starting Kafka in {}", directory.path());
    takeOverExits(directory);
    KafkaSettings settings = new KafkaSettings();
    settings.client().forEach((key, value) -> Placeholders.define("kafka." + key, value));
    boolean firstRun = !directory.hasRun();
    Map<String, String> worker = settings.worker(workerSettings);
    CompletableFuture<KafkaRaftServer> broker =
        inBackground("broker", () -> startBroker(directory, settings, brokerSettings));
    Runnable prepare =
        () -> {
          broker.join();
          if (!firstRun) {
            stopStored(worker, held);
          }
        };
    Future<Connect<DistributedHerder>> connect =
        inBackground("worker", () -> startWorker(worker, prepare));
    try {
      EmbeddedKafka kafka = new EmbeddedKafka(directory, settings, broker.get(), connect.get());

      kafka.awaitWorker();
      return kafka;
    } catch (ExecutionException e) {
      LOG.error("Kafka did not start", e);
      Throwable cause = e;
      while (cause.getCause() != null) {
        cause = cause.getCause();
      }
      throw new Refusal("Kafka did not start: %s. See %s.".formatted(cause, directory.log()), e);
    }
  }

  /** Kafka takes an interrupt during I/O for a broken disk, so the caller's thread only waits. */
  private static <T> CompletableFuture<T> inBackground(String name, Callable<T> work) {
    return CompletableFuture.supplyAsync(
        () -> {
          try {
            return work.call();
          } catch (Exception e) {
            throw new CompletionException(e);
          }
        },
        task -> new Thread(task, "lockstep-" + name).start());
  }

  /**
   * Keeps the worker from adding a shutdown hook, which would race with {@link #close}. Kafka ends
   * the process on a fault such as a full disk, and would say so only in the log.
   */
  private static void takeOverExits(DataDirectory directory) {
    Exit.setShutdownHookAdder((name, hook) -> {});
    Exit.Procedure fatal =
        (status, message) -> {
          System.err.printf(
              "%nlockstep: Kafka cannot go on. See %s for the cause, check that its disk has room,"
                  + " and run the same command again.%n",
              directory.log());
          Runtime.getRuntime().halt(1);
        };
    Exit.setExitProcedure(fatal);
    Exit.setHaltProcedure(fatal);
  }

  /** Formats under another name, so that a kill never leaves data that is half formatted. */
  private static void format(Path data) throws Exception {
    Path draft = data.resolveSibling(data.getFileName() + ".new");
    Utils.delete(draft.toFile());
    Files.createDirectory(draft);
    new Formatter()
        .setPrintStream(new PrintStream(OutputStream.nullOutputStream()))
        .setSupportedFeatures(Feature.PRODUCTION_FEATURES)
        .setClusterId(Uuid.randomUuid().toString())
        .setNodeId(KafkaSettings.NODE)
        .setControllerListenerName(KafkaSettings.CONTROLLER)
        .setMetadataLogDirectory(draft.toString())
        .addDirectory(draft.toString())
        .run();
    Utils.atomicMoveWithFallback(draft, data);
  }

  private static KafkaRaftServer startBroker(
      DataDirectory directory, KafkaSettings settings, Map<String, String> overrides)
      throws Exception {
    if (!directory.hasRun()) {
      format(directory.kafka());
    }
    KafkaConfig config = new KafkaConfig(settings.broker(directory.kafka(), overrides), false);
    KafkaRaftServer broker = new KafkaRaftServer(config, Time.SYSTEM);
    broker.startup();
    forgetEarlierRuns(settings);
    return broker;
  }

  /**
   * Runs {@code prepare} once the worker has loaded its plugins, and before it needs the broker.
   */
  private static Connect<DistributedHerder> startWorker(
      Map<String, String> settings, Runnable prepare) {
    return new ConnectDistributed() {
      @Override
      protected DistributedConfig createConfig(Map<String, String> properties) {
        prepare.run();
        return super.createConfig(properties);
      }
    }.startConnect(settings);
  }

  /** Writes what the REST API's stop would, before there is a worker to start any task. */
  private static void stopStored(Map<String, String> worker, Predicate<String> held) {
    Map<String, String> settings = new HashMap<>(worker);
    // A consumer that closes waits for its last fetch.
    settings.put(ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG, "10");
    DistributedConfig config = new DistributedConfig(settings);
    try (JsonConverter json = new JsonConverter();
        SharedTopicAdmin admin = new SharedTopicAdmin(config.originals())) {
      json.configure(Map.of(JsonConverterConfig.SCHEMAS_ENABLE_CONFIG, false), false);
      KafkaConfigBackingStore store =
          new KafkaConfigBackingStore(json, config, null, admin, "sync-");
      store.setUpdateListener(ignoringUpdates());
      store.start();
      ClusterConfigState stored = store.snapshot();
      for (String name : stored.connectors()) {
        if (held.test(name)) {
          store.putTaskConfigs(name, List.of());
          // An operator's pause must outlast a restart, and would look like this stop.
          if (stored.targetState(name) != TargetState.PAUSED) {
            store.putTargetState(name, TargetState.STOPPED);
          }
        }
      }
      store.stop();
    }
  }

  private static UpdateListener ignoringUpdates() {
    return (UpdateListener)
        Proxy.newProxyInstance(
            UpdateListener.class.getClassLoader(),
            new Class<?>[] {UpdateListener.class},
            (proxy, method, arguments) -> null);
  }

  /**
   * Removes a killed run's consumers from their groups, where they would hold their partitions
   * until their sessions expired, and deletes the earlier runs' statuses.
   */
  private static void forgetEarlierRuns(KafkaSettings settings)
      throws ExecutionException, InterruptedException {
    try (Admin admin = Admin.create(new HashMap<>(settings.client()))) {
      for (GroupListing group :
          admin.listGroups(ListGroupsOptions.forConsumerGroups()).all().get()) {
        if (group.groupState().orElse(GroupState.EMPTY) != GroupState.EMPTY) {
          admin
              .removeMembersFromConsumerGroup(
                  group.groupId(), new RemoveMembersFromConsumerGroupOptions())
              .all()
              .toCompletionStage()
              // If this fails, the group's sink only starts later.
              .exceptionally(failure -> null)
              .toCompletableFuture()
              .get();
        }
      }
      admin.deleteTopics(
          admin.listTopics().names().get().stream()
              .filter(topic -> topic.startsWith(KafkaSettings.STATUS_TOPICS))
              .filter(topic -> !topic.equals(settings.statusTopic()))
              .toList());
    }
  }

  private void awaitWorker() throws ExecutionException, InterruptedException, IOException {
    FutureCallback<Void> ready = new FutureCallback<>();
    worker.herder().healthCheck(ready);
    ready.get();
    String url = "http://" + worker.rest().advertisedUrl().getAuthority();
    directory.publish(new RestAccess(url, settings.userInfo()));
  }

  /** The settings with which a client in this process reaches the broker. */
  public Map<String, Object> clientConfig() {
    return new HashMap<>(settings.client());
  }

  /** The {@code kafka.*} keys for a connector's config, as placeholders that every run fills. */
  public static Map<String, String> connectorSettings() {
    Map<String, String> settings = new HashMap<>();
    CLIENT_KEYS.forEach(key -> settings.put("kafka." + key, Placeholders.of("kafka." + key)));
    return settings;
  }

  /** Stops the worker first, since its tasks store their offsets in the broker. */
  @Override
  public void close() throws IOException {
    boolean interrupted = Thread.interrupted();
    try {
      directory.withdraw();
      worker.stop();
    } finally {
      broker.shutdown();
      broker.awaitShutdown();
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}

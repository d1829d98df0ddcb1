package dev.lockstep.testbed.kafka;

import dev.lockstep.testbed.process.Child;
import dev.lockstep.testbed.process.Directories;
import dev.lockstep.testbed.process.Ports;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A real distributed Connect worker, which finds the connectors through its plugin path. */
public final class ConnectWorker implements AutoCloseable {
  private static final String OFFSET_FILE = "offset.storage.file.filename";

  private final Jvm jvm;
  private final Map<String, String> settings;
  private final Path log = Directories.fresh("worker").resolve("worker.log");
  private final ConnectClient client;
  private volatile Child child;
  private volatile @Nullable Jmx jmx;

  private ConnectWorker(Jvm jvm, Map<String, String> groupSettings) {
    this.jvm = jvm;
    URI url = URI.create("http://" + Ports.HOST + ":" + Ports.free());
    settings = new HashMap<>(groupSettings);
    settings.put("listeners", url.toString());
    client = new ConnectClient(url);
    child = launch();
  }

  public static ConnectWorker start(KafkaBroker kafka) {
    return start(kafka, Map.of());
  }

  /** A worker for tests: an {@link Jvm#awkward} JVM, and quick to notice a dead peer. */
  public static ConnectWorker start(
      KafkaBroker kafka, Map<String, String> overrides, String... flags) {
    Map<String, String> settings = new HashMap<>();
    settings.put("session.timeout.ms", "6000");
    settings.put("heartbeat.interval.ms", "500");
    settings.put("scheduled.rebalance.max.delay.ms", "0");
    settings.put("consumer.session.timeout.ms", "6000");
    settings.put("consumer.heartbeat.interval.ms", "500");
    settings.putAll(overrides);
    return start(kafka, Jvm.awkward().with(flags), settings);
  }

  /** The first worker of a new group, with the shipped worker file and these overrides alone. */
  public static ConnectWorker start(KafkaBroker kafka, Jvm jvm, Map<String, String> overrides) {
    String group = "connect-" + Ports.free();
    Map<String, String> settings = ShippedConfig.worker(kafka);
    settings.put("group.id", group);
    settings.put("config.storage.topic", group + "-configs");
    settings.put("offset.storage.topic", group + "-offsets");
    settings.put("status.storage.topic", group + "-status");
    settings.put("plugin.path", pluginPath());
    settings.putAll(overrides);
    return new ConnectWorker(jvm, settings);
  }

  /** A standalone worker, with its offsets in a file. It takes connectors over REST too. */
  public static ConnectWorker standalone(KafkaBroker kafka, Map<String, String> overrides) {
    Map<String, String> settings = new HashMap<>(overrides);
    settings.put(OFFSET_FILE, Directories.fresh("standalone").resolve("offsets").toString());
    return start(kafka, settings);
  }

  /** Every module's {@code target/plugin}, as a value for {@code plugin.path}. */
  public static String pluginPath() {
    try (Stream<Path> modules = Files.list(Directories.project())) {
      return modules
          .map(module -> module.resolve("target/plugin"))
          .filter(Files::isDirectory)
          .map(Path::toString)
          .sorted()
          .collect(Collectors.joining(","));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Starts another worker in this one's group. */
  public ConnectWorker startPeer() {
    return new ConnectWorker(jvm, settings);
  }

  private Child launch() {
    String mode = settings.containsKey(OFFSET_FILE) ? "Standalone" : "Distributed";
    Child started = jvm.start(log, settings, "org.apache.kafka.connect.cli.Connect" + mode);
    // Kafka 3.7 has no /health.
    started.awaitReady(
        System.getProperty("worker.version") == null ? client::isHealthy : this::herderAnswers);
    return started;
  }

  /** Stands in for /health: a worker answers "not found" only once its herder has started. */
  private boolean herderAnswers() {
    try {
      client.request("GET", "/connectors/none/config", null);
      return true;
    } catch (ConnectClient.Rejected e) {
      return String.valueOf(e.getMessage()).contains("Connector none not found");
    } catch (UncheckedIOException notListening) {
      return false;
    }
  }

  public ConnectClient client() {
    return client;
  }

  /** The {@code worker_id} that a status gives for this worker. */
  public String id() {
    return client.url().getAuthority();
  }

  public long pid() {
    return child.pid();
  }

  /** All that it has logged, over all of its restarts. */
  public String log() {
    return child.log();
  }

  public Path logFile() {
    return log;
  }

  /** The metrics of the process that runs now. */
  public synchronized Jmx jmx() {
    Jmx current = jmx;
    if (current == null) {
      current = Jmx.attach(pid());
      jmx = current;
    }
    return current;
  }

  /** SIGSTOP. */
  public void freeze() {
    child.signal("STOP");
  }

  /** SIGCONT. */
  public void thaw() {
    child.signal("CONT");
  }

  /** SIGKILL. */
  public void kill() {
    child.kill();
    jmx = null;
  }

  /** An orderly shutdown. */
  public void stop() {
    child.stop();
    jmx = null;
  }

  /** Stops the worker if it runs, and starts it on the same port. */
  public void restart() {
    stop();
    child = launch();
  }

  @Override
  public void close() {
    kill();
  }
}

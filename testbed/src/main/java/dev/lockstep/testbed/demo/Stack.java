package dev.lockstep.testbed.demo;

import static java.util.Objects.requireNonNull;

import dev.lockstep.testbed.kafka.ConnectWorker;
import dev.lockstep.testbed.kafka.Jvm;
import dev.lockstep.testbed.kafka.KafkaBroker;
import dev.lockstep.testbed.kafka.ShippedConfig;
import dev.lockstep.testbed.process.Directories;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.state.StoredState;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The demo's servers and connectors. It may be closed at any point of its start. */
final class Stack {
  private static final String SOURCE = "demo-source";
  static final String SINK = "demo-sink";

  private record Servers(
      MySqlServer source, MySqlServer target, KafkaBroker kafka, ConnectWorker worker) {}

  private final Deque<Runnable> closers = new ConcurrentLinkedDeque<>();
  private final CompletableFuture<Boolean> closing = new CompletableFuture<>();
  private @Nullable Servers servers;

  void start() {
    MySqlServer source = MySqlServer.start();
    closers.push(source::close);
    MySqlServer target = MySqlServer.start();
    closers.push(target::close);
    KafkaBroker kafka = KafkaBroker.start();
    closers.push(kafka::close);
    ConnectWorker worker = ConnectWorker.start(kafka, Jvm.quick("512m"), Map.of());
    closers.push(worker::close);
    servers = new Servers(source, target, kafka, worker);
  }

  private Servers servers() {
    return requireNonNull(servers);
  }

  MySqlServer source() {
    return servers().source();
  }

  MySqlServer target() {
    return servers().target();
  }

  StoredState sinkState() {
    return new StoredState(target(), StoredState.DEFAULT_DATABASE, SINK);
  }

  void createConnectors(List<String> databases) {
    Map<String, String> source = ShippedConfig.source(source(), servers().kafka());
    source.put("database.include.list", String.join(",", databases));
    servers().worker().client().create(SOURCE, source);
    servers().worker().client().create(SINK, ShippedConfig.sink(target(), servers().kafka()));
  }

  String connectUrl() {
    return servers().worker().client().url().toString();
  }

  String directions() {
    return """

    Still running; Ctrl-C stops everything. Write to the source and watch the target:
      source   %s
      target   %s
      Connect  export LOCKSTEP_CONNECT=%s
               then ./lockstep status --watch, or ./lockstep tail --follow
      Kafka    %s
      logs     %s\
    """
        .formatted(
            source().clientCommand(),
            target().clientCommand(),
            connectUrl(),
            servers().kafka().bootstrap(),
            Directories.run());
  }

  boolean closesWithin(Duration time) {
    return closing.copy().completeOnTimeout(false, time.toMillis(), TimeUnit.MILLISECONDS).join();
  }

  void close() {
    closing.complete(true);
    closers.forEach(Runnable::run);
    System.out.println("Stopped all servers");
  }
}

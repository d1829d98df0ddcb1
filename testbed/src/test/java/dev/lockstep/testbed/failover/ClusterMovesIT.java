package dev.lockstep.testbed.failover;

import dev.lockstep.testbed.Publisher;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.cli.Operator;
import dev.lockstep.testbed.kafka.ConnectClient;
import dev.lockstep.testbed.kafka.ConnectWorker;
import dev.lockstep.testbed.kafka.KafkaBroker;
import dev.lockstep.testbed.kafka.ShippedConfig;
import dev.lockstep.testbed.server.MySqlServer;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Two pairs, a further target and a publisher, on a worker that runs no other connector. */
class ClusterMovesIT extends ServerMoves {
  private final KafkaBroker kafka = Shared.kafka();
  private final ConnectWorker worker = ConnectWorker.start(kafka);

  @Override
  void startConnectors() {
    startSource("store", "store,crm");
    startSource("billing", "billing");
    until(
        "the topics exist",
        () ->
            kafka
                .admin()
                .listTopics()
                .names()
                .get()
                .containsAll(Set.of(topic("store"), topic("billing"))));
    startSink(sink(), "store", second);
    startSink("billing-sink", "billing", second);
    startSink("further-sink", "store", further);
    Map<String, String> publisher = ShippedConfig.publisher(kafka);
    publisher.putAll(Map.of("topic", topic("store"), "topic.prefix", "moved"));
    connect().create("store-publisher", publisher);
  }

  private static String topic(String pair) {
    return "moves." + pair;
  }

  private void startSource(String pair, String databases) {
    Map<String, String> config = ShippedConfig.source(first, kafka);
    config.putAll(Map.of("topic", topic(pair), "database.include.list", databases));
    create(pair + "-source", config);
  }

  private void startSink(String name, String pair, MySqlServer target) {
    Map<String, String> config = ShippedConfig.sink(target, kafka);
    config.putAll(Map.of("topics", topic(pair), "checksum.on.mismatch", "fail"));
    create(name, config);
  }

  private void create(String name, Map<String, String> config) {
    config.put("database.ssl.mode", "DISABLED");
    connect().create(name, config);
  }

  @Override
  String sink() {
    return "store-sink";
  }

  @Override
  Operator operator() {
    return Operator.ofWorker(worker).asAdmin("root", "");
  }

  @Override
  ConnectClient connect() {
    return worker.client();
  }

  @Override
  void afterStep(Set<Long> orders) {
    until("every order is published", () -> published().containsAll(orders));
  }

  private Set<Long> published() {
    return Publisher.read(kafka, "moved.store.orders").stream()
        .map(event -> event.at("/after/id").asLong())
        .collect(Collectors.toSet());
  }

  @Override
  void stopConnectors() {
    worker.close();
  }
}

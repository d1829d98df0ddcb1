package dev.lockstep.admin.sync;

import dev.lockstep.admin.Environment;
import dev.lockstep.admin.Failure;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.ConnectApi;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Health;
import dev.lockstep.admin.connect.Selection;
import dev.lockstep.admin.sync.SyncPlan.Wanted;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.TopicExtent;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * The worker that runs the connectors. To what reads their servers from here, the options' own
 * addresses and secrets appear as environment variables, which win over the stored configs.
 */
final class Worker implements Environment {
  private static final Duration STATUS_PATIENCE = Duration.ofSeconds(30);

  private final Configs configs;
  private final Selection selection;
  private final Environment environment;
  private final Map<String, String> variables;
  private final ConnectApi api;

  Worker(Configs configs, Selection selection, Environment environment) {
    this.configs = configs;
    this.selection = selection;
    this.environment = environment;
    this.variables = new HashMap<>(environment.variables());
    this.api = ConnectApi.of(selection, environment);
  }

  ConnectApi api() {
    return api;
  }

  /** A move can give a connector another server, which the options then do not describe. */
  void reachOnly(List<Wanted> connectors) {
    variables.clear();
    variables.putAll(environment.variables());
    connectors.forEach(wanted -> reach(wanted.name(), wanted.server()));
  }

  private void reach(String name, Server server) {
    configs
        .local(name, server)
        .forEach(
            (key, value) -> {
              if (key.matches("database\\.(hostname|port|password)")
                  || (key.startsWith("kafka.") && !value.contains("${"))) {
                variables.put(Connector.variable(name, key), value);
              }
            });
  }

  /** Every source and sink that the worker has now. */
  Cluster cluster() throws InterruptedException {
    return Cluster.all(selection, this);
  }

  Connector source(String name) throws InterruptedException {
    reach(name, configs.options().source());
    return cluster().only(connector -> connector.name().equals(name)).connectors().get(0);
  }

  Deployment deployment() throws InterruptedException {
    Map<String, Map<String, String>> stored = api.configs();
    Deployment found = Deployment.of(configs.topic(), stored, health(stored.keySet()));
    Optional<String> source = found.source();
    if (source.isEmpty()) {
      return found;
    }
    TopicExtent extent;
    try {
      extent = source(source.get()).topicExtent();
    } catch (IOException e) {
      throw Failure.of(e);
    }
    return found.with(origin(source.get(), found.topic()).orElse(null), extent);
  }

  /** A worker that has just started has yet to say which connectors are paused. */
  private Map<String, Health> health(Set<String> connectors) throws InterruptedException {
    List<String> awaited = connectors.stream().filter(Setup::manages).toList();
    Instant giveUp = Instant.now().plus(STATUS_PATIENCE);
    Map<String, Health> health = api.health();
    while (!health.keySet().containsAll(awaited) && Instant.now().isBefore(giveUp)) {
      Thread.sleep(50);
      health = api.health();
    }
    return health;
  }

  private Optional<Deployment.Origin> origin(String source, String topic)
      throws InterruptedException {
    return api.offset(source, topic)
        .filter(offset -> offset.containsKey("position"))
        .map(
            offset ->
                new Deployment.Origin(
                    Objects.toString(offset.get("server_uuid"), ""),
                    Position.parse(String.valueOf(offset.get("position")))));
  }

  @Override
  public Map<String, String> variables() {
    return variables;
  }

  @Override
  public Optional<String> ask(String question) {
    return environment.ask(question);
  }

  @Override
  public Optional<String> askSecret(String question) {
    return environment.askSecret(question);
  }
}

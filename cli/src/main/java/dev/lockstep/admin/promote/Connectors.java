package dev.lockstep.admin.promote;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Poller;
import dev.lockstep.admin.connect.ConnectApi;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Health;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Stops the connectors that a promotion needs at rest, and resumes them if it is given up. */
final class Connectors {
  private final ConnectApi api;
  private final Poller poller;

  /** The connectors that this run has stopped, or an interrupted one may have. */
  private final List<Connector> stopped = new ArrayList<>();

  private Map<String, Health> health;

  Connectors(ConnectApi api, Poller poller) throws InterruptedException {
    this.api = api;
    this.poller = poller;
    this.health = api.health();
  }

  /** Takes those of the connectors that are stopped for the work of an interrupted run. */
  void inherit(List<Connector> connectors) {
    connectors.stream().filter(each -> state(each).state().equals("STOPPED")).forEach(stopped::add);
  }

  void refresh() throws InterruptedException {
    health = api.health();
  }

  private Health state(Connector connector) {
    Health known = health.get(connector.name());
    if (known == null) {
      throw Failure.invalid(
          "Connect at %s does not have the %s. Name the worker that runs it with --connect.",
          api, connector);
    }
    return known;
  }

  boolean isHalted(Connector connector) {
    return state(connector).obstacle(connector).isPresent();
  }

  /** An operator may have paused a sink to keep a mistake from it, so only they resume it. */
  Optional<Failure> obstacle(Connector connector) {
    Health state = state(connector);
    return state.halted() && stopped.contains(connector)
        ? Optional.empty()
        : state.obstacle(connector);
  }

  void resumeIfLeftStopped(Connector connector) throws InterruptedException {
    if (stopped.contains(connector) && state(connector).halted()) {
      api.resume(connector.name());
    }
  }

  /** Returns once their tasks have ended. */
  void stop(List<Connector> connectors) throws InterruptedException {
    refresh();
    for (Connector connector : connectors) {
      if (!isHalted(connector) && !stopped.contains(connector)) {
        stopped.add(connector);
      }
    }
    api.stopAll(connectors.stream().map(Connector::name).toList(), poller);
  }

  void resumeAll() throws InterruptedException {
    for (Connector connector : stopped) {
      api.resume(connector.name());
    }
  }
}

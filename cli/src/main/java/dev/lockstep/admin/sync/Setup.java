package dev.lockstep.admin.sync;

import dev.lockstep.admin.Environment;
import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Poller;
import dev.lockstep.admin.connect.Selection;
import dev.lockstep.admin.sync.SyncPlan.Start;
import dev.lockstep.admin.sync.SyncPlan.Wanted;
import dev.lockstep.common.kafka.KafkaAccess;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Leads from the options of {@code lockstep sync} to running connectors. */
public final class Setup {
  private final Configs configs;

  /**
   * Hands over every secret at once, so that a worker which starts later finds them all.
   *
   * @param defaults settings for every connector, such as the address of a Kafka of its own
   */
  public Setup(SyncOptions options, Map<String, String> defaults, Secrets secrets) {
    configs = Configs.typed(options, defaults, secrets);
    if (options.targets().isEmpty()) {
      throw Failure.invalid("Name a target, with --to URL.");
    } else if (!configs
        .stored(ConnectorNames.SOURCE, options.source())
        .containsKey(KafkaAccess.BOOTSTRAP_SERVERS)) {
      throw Failure.invalid(
          "The connectors need the cluster's brokers. Add --set %s=HOST:PORT.",
          KafkaAccess.BOOTSTRAP_SERVERS);
    }
  }

  /**
   * Whether a plan decides on the connector of this name. A worker that has just started must not
   * run such a connector before then, since it has the config of an earlier command.
   */
  public static boolean manages(String name) {
    return ConnectorNames.isSource(name) || ConnectorNames.isSink(name);
  }

  /**
   * The configs with which to check the servers from this machine, the source's first. They hold
   * the secrets in clear. It needs no worker, and refuses nothing.
   */
  public List<Map<String, String>> candidates() throws InterruptedException {
    SyncPlan draft = planner(null).draft();
    return draft.running().stream()
        .map(wanted -> draft.configs.local(wanted.name(), wanted.server()))
        .toList();
  }

  /** Whether a worker with these configs, by name, has a connector of this set-up. */
  public boolean hasRun(Map<String, Map<String, String>> connectors) {
    return !Deployment.of(configs.topic(), connectors, Map.of()).sources().isEmpty();
  }

  /** The plan for a worker that has no connector. */
  public SyncPlan preview() throws InterruptedException {
    return planner(null).plan();
  }

  /** Changes nothing. Throws one failure with all that stands in the way. */
  public SyncPlan plan(Selection selection, Environment environment) throws InterruptedException {
    return planner(new Worker(configs, selection, environment)).plan();
  }

  private Planner planner(@Nullable Worker worker) throws InterruptedException {
    Facts.Connectors none = () -> Deployment.of(configs.topic(), Map.of(), Map.of());
    return new Planner(
        Facts.gather(configs, Survey::take, worker == null ? none : worker::deployment));
  }

  /** Returns once each task has started. Any failure that a task shows then is of this run. */
  public Sync apply(SyncPlan plan, Selection selection, Environment environment, Poller poller)
      throws InterruptedException {
    Worker worker = new Worker(plan.configs, selection, environment);
    worker.reachOnly(plan.running());
    return new Sync(configs, plan, worker, new Rollout(plan, worker, poller).run());
  }

  /**
   * Has a sink rejoin whose task has failed because the topic was trimmed past it, as the next
   * start would. Returns false if that is not why it has failed, or if it must not skip to the
   * present.
   */
  public boolean rejoin(String name, Selection selection, Environment environment, Poller poller)
      throws InterruptedException {
    SyncPlan plan = plan(selection, environment);
    for (Wanted sink : plan.sinks) {
      if (sink.name().equals(name) && sink.start() == Start.REJOIN) {
        new Rollout(plan, new Worker(plan.configs, selection, environment), poller).rejoin(sink);
        return true;
      }
    }
    return false;
  }
}

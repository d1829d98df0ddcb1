package dev.lockstep.admin.sync;

import dev.lockstep.admin.Environment;
import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Poller;
import dev.lockstep.admin.connect.Selection;
import dev.lockstep.common.kafka.KafkaAccess;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;

/** Leads from the options of {@code lockstep sync} to running connectors. */
public final class Setup {
  private final Configs configs;

  /**
   * Hands over every secret at once, so that a worker which starts later finds them all.
   *
   * @param defaults settings for every connector, such as the address of a Kafka of its own
   * @param secrets takes a secret's name and value, and returns what a config is to store for it
   */
  public Setup(SyncOptions options, Map<String, String> defaults, BinaryOperator<String> secrets) {
    configs = new Configs(options, defaults, secrets);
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
  public List<Map<String, String>> candidates() {
    return withoutWorker().draft().running().stream()
        .map(wanted -> configs.local(wanted.name(), wanted.server()))
        .toList();
  }

  /** The plan for a worker that has no connector. */
  public SyncPlan preview() {
    return withoutWorker().plan();
  }

  private Planner withoutWorker() {
    return new Planner(configs, Survey.take(configs), Deployment.empty(configs.topic()));
  }

  /** Changes nothing. Throws one failure with all that stands in the way. */
  public SyncPlan plan(Selection selection, Environment environment) throws InterruptedException {
    // The targets come first, or a running sink could be ahead of the topic's end as it was read.
    Survey survey = Survey.take(configs);
    return new Planner(configs, survey, new Worker(configs, selection, environment).deployment())
        .plan();
  }

  /** Returns once each task has started. Any failure that a task shows then is of this run. */
  public Sync apply(SyncPlan plan, Selection selection, Environment environment, Poller poller)
      throws InterruptedException {
    Worker worker = new Worker(configs, selection, environment);
    plan.running().forEach(wanted -> worker.reach(wanted.name(), wanted.server()));
    return new Sync(plan, worker, new Rollout(plan, configs, worker, poller).run());
  }
}

package dev.lockstep.admin.sync;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.Poller;
import dev.lockstep.admin.await.FreshProof;
import dev.lockstep.admin.await.SinkWait;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Health;
import dev.lockstep.admin.connect.Role;
import dev.lockstep.admin.follow.Standby;
import dev.lockstep.admin.status.Report;
import dev.lockstep.admin.status.StatusMonitor;
import dev.lockstep.admin.sync.SyncPlan.Resting;
import dev.lockstep.admin.sync.SyncPlan.Wanted;
import dev.lockstep.admin.sync.SyncProgress.Stage;
import dev.lockstep.common.stream.Wait;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The connectors of a plan that has been applied. Closing it leaves them running. */
public final class Sync implements AutoCloseable {
  private final Configs typed;
  private final SyncPlan plan;
  private final Worker worker;
  private final List<String> sinks;
  private final Set<String> beginning;

  /** The configs of the monitor's connectors, by name. */
  private Map<String, Map<String, String>> watched = Map.of();

  private @Nullable StatusMonitor monitor;

  /** {@code beginning} names the sinks that have no proof left from an earlier run. */
  Sync(Configs typed, SyncPlan plan, Worker worker, Set<String> beginning) {
    this.typed = typed;
    this.plan = plan;
    this.worker = worker;
    this.sinks = plan.sinks.stream().map(Wanted::name).toList();
    this.beginning = beginning;
  }

  /**
   * Returns once every target of the options has caught up, and a checksum pass of this run has
   * verified each of its tables. Otherwise it throws.
   */
  public List<SinkWait.Reached> verify(Poller poller) throws InterruptedException {
    List<String> unproven = new ArrayList<>(plan.resting.stream().map(Resting::reason).toList());
    List<String> current = new ArrayList<>();
    for (Wanted sink : plan.sinks) {
      if (Role.SINK.topicOf(sink.config()).equals(plan.topic())) {
        current.add(sink.name());
      } else {
        unproven.add("%s does not follow the primary yet.".formatted(sink.name()));
      }
    }
    if (plan.roles.turned()) {
      unproven.add("%s is the primary now, and no target.".formatted(plan.roles.primary()));
    }
    List<SinkWait.Reached> reached =
        current.isEmpty() ? List.of() : new FreshProof(of(current), beginning, poller).await();
    if (!unproven.isEmpty()) {
      throw new Failure(
          Kind.NOT_RUNNING, "Not every target is verified. %s", String.join(" ", unproven));
    }
    return reached;
  }

  /** The sinks with these names, and their sources. */
  private Cluster of(Collection<String> names) throws InterruptedException {
    Cluster all = worker.cluster();
    List<String> topics = all.only(each -> names.contains(each.name())).topics();
    return all.only(
        each ->
            each.role() == Role.SOURCE
                ? topics.contains(each.topic())
                : names.contains(each.name()));
  }

  /** It counts no rows, so it is cheap enough for every second. */
  public synchronized SyncProgress progress() throws InterruptedException {
    Deployment now = Deployment.of(typed.topic(), worker.api().configs(), worker.api().health());
    List<SyncProgress.Target> targets = new ArrayList<>();
    Map<String, Failure> failures = new LinkedHashMap<>();
    Wait sourceWait = null;
    for (Report.Entry entry : entries(now)) {
      if (entry.failure() != null) {
        failures.put(
            entry.name(),
            new Failure(Kind.NOT_RUNNING, "%s has failed: %s", entry.name(), entry.failure()));
      }
      if (ConnectorNames.isSink(entry.name())) {
        targets.add(target(entry, now));
      } else if (entry.waiting() != null) {
        sourceWait = entry.waiting();
      }
    }
    targets.addAll(unwritten(now, targets));
    return new SyncProgress(targets, failures, sourceWait);
  }

  /** A move can create, repoint and delete connectors at any time, so they are looked up anew. */
  private List<Report.Entry> entries(Deployment now) throws InterruptedException {
    List<String> names =
        now.sinks().stream()
            .filter(name -> sinks.contains(name) || !now.isHalted(name))
            .filter(name -> !Standby.awaitsRejoin(now.config(name)))
            .toList();
    Map<String, Map<String, String>> configs = new HashMap<>();
    Stream.concat(names.stream(), now.sources().stream())
        .forEach(name -> configs.put(name, now.config(name)));
    if (!configs.equals(watched)) {
      close();
      worker.reachOnly(plan.running().stream().filter(wanted -> isAsPlanned(wanted, now)).toList());
      monitor = names.isEmpty() ? null : StatusMonitor.brief(of(names));
      watched = configs;
    }
    return monitor == null ? List.of() : monitor.take().connectors();
  }

  private static boolean isAsPlanned(Wanted wanted, Deployment now) {
    return Configs.address(wanted.config()).equals(Configs.address(now.config(wanted.name())));
  }

  /** The address that the options give the connector's server. */
  private String address(Deployment now, String name) {
    return Stream.concat(typed.options().targets().stream(), Stream.of(typed.options().source()))
        .filter(server -> typed.isAt(now.config(name), server))
        .findFirst()
        .map(Server::address)
        .orElseGet(() -> Configs.address(now.config(name)));
  }

  /** Each named target has a line, also if no running sink writes it. */
  private Collection<SyncProgress.Target> unwritten(
      Deployment now, List<SyncProgress.Target> written) {
    Map<String, SyncProgress.Target> byAddress = new LinkedHashMap<>();
    Consumer<SyncProgress.Target> add = target -> byAddress.put(target.address(), target);
    plan.sinks.forEach(
        sink -> add.accept(unread(sink.name(), sink.server().address(), Stage.RELEASED)));
    plan.resting.forEach(
        each -> add.accept(unread(each.name(), each.server().address(), each.stage())));
    for (String sink : now.sinks()) {
      if (Standby.awaitsRejoin(now.config(sink))) {
        add.accept(unread(sink, address(now, sink), Stage.AWAITING_FOLLOW));
      }
    }
    if (plan.source == null && plan.roles.turned()) {
      add.accept(unread(ConnectorNames.SOURCE, plan.roles.primary().address(), Stage.PRIMARY));
    }
    now.source()
        .filter(now::isMadeByMove)
        .ifPresent(source -> add.accept(unread(source, address(now, source), Stage.PRIMARY)));
    written.forEach(target -> byAddress.remove(target.address()));
    return byAddress.values();
  }

  private static SyncProgress.Target unread(String name, String address, Stage stage) {
    return SyncProgress.Target.unread(name, address, stage, List.of());
  }

  private SyncProgress.Target target(Report.Entry entry, Deployment now) {
    String address = address(now, entry.name());
    boolean stopped =
        new Health(entry.state(), entry.taskState(), null).halted() || entry.failure() != null;
    Report.Target target = entry.target();
    if (target == null) {
      return SyncProgress.Target.unread(
          entry.name(),
          address,
          stopped ? Stage.STOPPED : Stage.STARTING,
          Stream.ofNullable(entry.error()).toList());
    }
    List<Report.Table> tables = target.tables().stream().filter(Report.Table::replicated).toList();
    List<String> problems = new ArrayList<>(entry.problems());
    if (!target.released() && !now.reads(entry.name(), now.topic())) {
      problems.add(
          "It reads the finished stream of an earlier primary. If the move leaves it there, run lockstep follow --sink %s once it has applied that."
              .formatted(entry.name()));
    }
    tables.stream()
        .filter(table -> table.state().equals("diverged"))
        .forEach(
            table -> problems.add(table.database() + "." + table.table() + ": " + table.reason()));
    int copying = count(tables, "copying");
    Stage stage;
    if (target.released()) {
      stage = Stage.RELEASED;
    } else if (stopped) {
      stage = Stage.STOPPED;
    } else if (tables.isEmpty()) {
      stage = Stage.STARTING;
    } else if (copying > 0) {
      stage = reconciles(tables) ? Stage.RECONCILING : Stage.COPYING;
    } else {
      stage = count(tables, "copied") > 0 ? Stage.VERIFYING : Stage.FOLLOWING;
    }
    return new SyncProgress.Target(
        entry.name(),
        address,
        stage,
        tables.size(),
        tables.size() - copying,
        count(tables, "verified"),
        target.rowsCopied(),
        target.rowsLeft(),
        target.rowsPerSecond(),
        stage == Stage.COPYING ? duration(target.msLeft()) : null,
        duration(target.lagMs()),
        duration(target.oldestProofMs()),
        target.waiting() != null ? target.waiting() : entry.waiting(),
        problems);
  }

  /** A table that is copied for the first time has had no checksum. */
  private static boolean reconciles(List<Report.Table> tables) {
    return tables.stream()
        .anyMatch(
            table -> table.copying() && (table.rowsVerified() > 0 || table.lastVerified() != null));
  }

  private static int count(List<Report.Table> tables, String state) {
    return (int) tables.stream().filter(table -> table.state().equals(state)).count();
  }

  private static @Nullable Duration duration(@Nullable Long millis) {
    return millis == null ? null : Duration.ofMillis(millis);
  }

  @Override
  public synchronized void close() {
    if (monitor != null) {
      monitor.close();
    }
    monitor = null;
    watched = Map.of();
  }
}

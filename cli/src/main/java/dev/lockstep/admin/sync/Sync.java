package dev.lockstep.admin.sync;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.Poller;
import dev.lockstep.admin.await.FreshProof;
import dev.lockstep.admin.await.SinkWait;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Health;
import dev.lockstep.admin.connect.Role;
import dev.lockstep.admin.status.Report;
import dev.lockstep.admin.status.StatusMonitor;
import dev.lockstep.admin.sync.SyncPlan.Wanted;
import dev.lockstep.admin.sync.SyncProgress.Stage;
import dev.lockstep.common.stream.Wait;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The connectors of a plan that has been applied. Closing it leaves them running. */
public final class Sync implements AutoCloseable {
  private final SyncPlan plan;
  private final Worker worker;
  private final List<String> sinks;
  private final Set<String> beginning;
  private final Map<String, String> addresses = new HashMap<>();
  private Set<String> watched = Set.of();
  private @Nullable StatusMonitor monitor;

  /** {@code beginning} names the sinks that have no proof left from an earlier run. */
  Sync(SyncPlan plan, Worker worker, Set<String> beginning) {
    this.plan = plan;
    this.worker = worker;
    this.sinks = plan.sinks.stream().map(Wanted::name).toList();
    this.beginning = beginning;
  }

  /**
   * Returns once every target has caught up, and a checksum pass of this run has verified each of
   * its tables. Otherwise it throws.
   */
  public List<SinkWait.Reached> verify(Poller poller) throws InterruptedException {
    List<SinkWait.Reached> reached =
        plan.idle() ? List.of() : new FreshProof(of(sinks), beginning, poller).await();
    if (!plan.released.isEmpty()) {
      throw new Failure(
          Kind.NOT_RUNNING,
          "%s was released, as by a cut-over, so it is no longer compared with the source.",
          String.join(" and ", plan.released.keySet()));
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
    List<SyncProgress.Target> targets = new ArrayList<>();
    List<Failure> failures = new ArrayList<>();
    Wait sourceWait = null;
    for (Report.Entry entry : entries()) {
      if (entry.failure() != null) {
        failures.add(
            new Failure(Kind.NOT_RUNNING, "%s has failed: %s", entry.name(), entry.failure()));
      }
      if (watched.contains(entry.name())) {
        targets.add(target(entry));
      } else if (entry.waiting() != null) {
        sourceWait = entry.waiting();
      }
    }
    plan.released.forEach(
        (name, server) ->
            targets.add(
                SyncProgress.Target.unread(name, server.address(), Stage.RELEASED, List.of())));
    return new SyncProgress(targets, failures, sourceWait);
  }

  /** A cut-over can start a way back at any time, so the sinks are looked up anew. */
  private List<Report.Entry> entries() throws InterruptedException {
    Map<String, Health> health = worker.api().health();
    Set<String> wanted = new TreeSet<>(sinks);
    health.forEach(
        (name, state) -> {
          if (!state.halted()
              && Stream.concat(sinks.stream(), plan.released.keySet().stream())
                  .anyMatch(sink -> ConnectorNames.isWayBack(name, sink))) {
            wanted.add(name);
          }
        });
    if (!wanted.equals(watched)) {
      close();
      if (!wanted.isEmpty()) {
        Cluster cluster = of(wanted);
        for (Connector sink : cluster.sinks()) {
          addresses.put(sink.name(), Configs.address(sink.storedConfig()));
        }
        plan.sinks.forEach(sink -> addresses.put(sink.name(), sink.server().address()));
        monitor = StatusMonitor.brief(cluster);
      }
      watched = wanted;
    }
    return monitor == null ? List.of() : monitor.take().connectors();
  }

  private SyncProgress.Target target(Report.Entry entry) {
    String address = addresses.getOrDefault(entry.name(), "");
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
    watched = Set.of();
  }
}

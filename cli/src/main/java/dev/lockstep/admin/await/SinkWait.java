package dev.lockstep.admin.await;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.Poller;
import dev.lockstep.admin.Words;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Health;
import dev.lockstep.admin.state.EtaEstimator;
import dev.lockstep.admin.state.LagReference;
import dev.lockstep.admin.state.NoTables;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.admin.state.SourceMark;
import dev.lockstep.admin.state.StateReader;
import dev.lockstep.common.state.TableStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Waits for sinks to apply all that their sources have committed when the wait begins. */
public record SinkWait(Cluster cluster, Poller poller) {
  /** A sink that has caught up. The component names are part of the JSON output. */
  public record Reached(String sink, String position, int tables, LagReference lagReference) {
    /** Says why the target may be behind the primary all the same. */
    public Optional<Failure> shortfall() {
      return lagReference.stopped()
          ? Optional.of(
              new Failure(
                  Kind.LAGGING,
                  "The source of sink '%1$s' reads %2$s, a replica whose replication is stopped, so"
                      + " the target may lack the primary's commits. Run START REPLICA on %2$s, or"
                      + " RESET REPLICA ALL if it is the primary now.",
                  sink,
                  lagReference.address()))
          : Optional.empty();
    }
  }

  private record Goal(
      StateReader reader, SourceMark mark, LagReference reference, EtaEstimator eta) {}

  /**
   * Returns once every sink has caught up and has copied its tables. It waits for a connector that
   * is paused or stopped, but not for one that has failed.
   *
   * @param verified whether every table must also be verified, by however old a pass
   */
  public List<Reached> untilCopied(boolean verified) throws InterruptedException {
    Map<Connector, SourceMark> marks = new HashMap<>();
    Map<Connector, LagReference> references = new HashMap<>();
    List<Goal> goals = new ArrayList<>();
    for (Connector sink : cluster.sinks()) {
      Connector source = cluster.requireSource(sink);
      goals.add(
          new Goal(
              new StateReader(sink),
              marks.computeIfAbsent(source, SourceMark::of),
              references.computeIfAbsent(source, LagReference::of),
              new EtaEstimator()));
    }
    try {
      return reach(goals, verified);
    } finally {
      goals.forEach(goal -> goal.reader().close());
    }
  }

  /** Returns once the reader's sink has caught up, whatever state its tables are in. */
  public void untilCaughtUp(StateReader reader) throws InterruptedException {
    Connector sink = reader.sink();
    SourceMark mark = SourceMark.of(cluster.requireSource(sink));
    for (SinkSnapshot now = reader.read(); !mark.isReachedBy(now); now = reader.read()) {
      cluster.requireRunning(sink, cluster.health());
      requireNotAtStopPoint(now);
      poller.pause(sink.name() + ": catching up" + reader.waitingNote());
    }
  }

  private List<Reached> reach(List<Goal> goals, boolean verified) throws InterruptedException {
    while (true) {
      Function<Connector, Health> health = cluster.health();
      List<Reached> reached = new ArrayList<>();
      List<String> awaited = new ArrayList<>();
      for (Goal goal : goals) {
        Connector sink = goal.reader().sink();
        String halted = "";
        for (Connector end : cluster.sourceAndSink(sink)) {
          Health state = health.apply(end);
          if (state.failure() != null) {
            throw state.obstacle(end).orElseThrow();
          }
          halted = state.halted() ? "; %s is %s".formatted(end, state.state()) : halted;
        }
        SinkSnapshot snapshot = goal.reader().read();
        requireNoneDiverged(snapshot);
        String remaining = remainingWork(goal, snapshot, verified);
        if (remaining == null && snapshot.replicated().isEmpty()) {
          // Until the sink had caught up, its backlog could have held a CREATE TABLE.
          throw NoTables.explain(snapshot);
        } else if (remaining == null) {
          String position = String.valueOf(snapshot.position());
          reached.add(
              new Reached(sink.name(), position, snapshot.replicated().size(), goal.reference()));
        } else {
          requireNotAtStopPoint(snapshot);
          String lag = snapshot.lag().map(time -> ", lag " + Words.brief(time)).orElse("");
          awaited.add(sink.name() + ": " + remaining + lag + halted + goal.reader().waitingNote());
        }
      }
      if (awaited.isEmpty()) {
        return reached;
      }
      poller.pause(String.join(" | ", awaited));
    }
  }

  private static void requireNoneDiverged(SinkSnapshot snapshot) {
    Connector sink = snapshot.sink();
    for (TableStatus table : snapshot.tables()) {
      if (table.setAside()) {
        throw new Failure(
            Kind.DIVERGED,
            "Table %s of %s is not being replicated. %s",
            table.target(),
            sink,
            table.reason());
      } else if (table.diverged()) {
        throw new Failure(
            Kind.DIVERGED,
            "Table %s of %s has diverged: %s Wait again after its repair, or use lockstep recopy.",
            table.target(),
            sink,
            table.reason());
      }
    }
  }

  /** Describes what the sink has yet to do, or returns null if it has reached its goal. */
  private static @Nullable String remainingWork(Goal goal, SinkSnapshot now, boolean verified) {
    int tables = now.replicated().size();
    long copying = now.count(TableStatus::copying);
    long verifiedTables = now.count(TableStatus::verified);
    if (!now.listed()) {
      return "waiting for the source's list of tables";
    } else if (copying > 0) {
      Duration left = goal.eta().left(now.readAt(), now.rowsCopied(), now.rowsLeft()).orElse(null);
      return "copying %s, %d/%d tables, %s"
          .formatted(
              EtaEstimator.bar(now.rowsCopied(), now.rowsLeft(), left),
              tables - copying,
              tables,
              Words.count(now.rowsCopied(), "row") + " copied");
    } else if (!goal.mark().isReachedBy(now)) {
      return "catching up";
    } else if (!verified || verifiedTables == tables) {
      return null;
    } else if (!now.checkpoint().checksums()) {
      throw Failure.invalid(
          "The source of %s has checksum.interval.ms=0, so nothing verifies its tables. Run"
              + " lockstep verify.",
          goal.reader().sink());
    }
    return "verifying, %d/%d tables".formatted(verifiedTables, tables);
  }

  static void requireNotAtStopPoint(SinkSnapshot snapshot) {
    if (snapshot.arrival() != null) {
      throw new Failure(
          Kind.AT_STOP_POINT,
          "The %s goes no further until its stop.before.* setting is removed. %s",
          snapshot.sink(),
          snapshot.arrival());
    }
  }
}

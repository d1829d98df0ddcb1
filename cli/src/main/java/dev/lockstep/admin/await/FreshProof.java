package dev.lockstep.admin.await;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.Poller;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Health;
import dev.lockstep.admin.connect.Role;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.admin.state.SourceMark;
import dev.lockstep.admin.state.StateReader;
import dev.lockstep.common.state.TableStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Waits until the sinks have caught up and are verified, and trusts nothing that their state said
 * before: neither its list of tables nor a {@code verified}. It waits out a server that is away, as
 * the connectors do, and gives a repair the time that it takes.
 */
public final class FreshProof {
  /** A table that differs in this many passes has another writer, or cannot be repaired. */
  private static final int MAX_ROUNDS = 3;

  /** How much of the stream may pass without any progress before a repair counts as failed. */
  private static final Duration REPAIR_PATIENCE = Duration.ofSeconds(30);

  /** A task that has just started tries a table that was set aside again within this time. */
  private static final Duration RETRY_PATIENCE = Duration.ofSeconds(5);

  private final Cluster cluster;
  private final Poller poller;

  /** The sinks whose own first pass will do, so that none has to be asked for. */
  private final Set<String> unproven;

  /** {@code beginning} names the sinks whose tables have all just begun to be copied. */
  public FreshProof(Cluster cluster, Set<String> beginning, Poller poller) {
    this.cluster = cluster;
    this.poller = poller;
    this.unproven = new HashSet<>(beginning);
  }

  public List<SinkWait.Reached> await() throws InterruptedException {
    for (int round = 1; ; ) {
      boolean mended = true;
      List<Failure> problems;
      try {
        for (Connector sink : cluster.sinks()) {
          mended &= settle(sink);
        }
        problems = askForPasses();
        if (problems.isEmpty()) {
          return new SinkWait(cluster, poller).untilCopied(true);
        }
      } catch (Failure e) {
        if (e.kind() == Kind.ERROR) {
          requireRunning();
          poller.pause(e.getMessage());
          continue;
        } else if (e.kind() != Kind.DIVERGED) {
          throw e;
        }
        problems = List.of(e);
      }
      if (!mended || round++ == MAX_ROUNDS) {
        Kind kind = problems.stream().map(Failure::kind).max(Enum::compareTo).orElseThrow();
        throw new Failure(kind, "%s", Failure.messages(problems));
      }
      problems.forEach(problem -> poller.progress().note(problem.getMessage()));
    }
  }

  /**
   * Waits until the sink has read the stream up to now, has copied its tables, and has done what it
   * can for those that have diverged. Returns false if one is still diverged.
   */
  private boolean settle(Connector sink) throws InterruptedException {
    Instant begun = SourceMark.clock(cluster.requireSource(sink));
    boolean repairs = sink.setting("checksum.on.mismatch", "repair").equalsIgnoreCase("repair");
    try (StateReader reader = new StateReader(sink)) {
      List<TableStatus> before = List.of();
      Instant changed = begun;
      while (true) {
        requireRunning();
        SinkSnapshot now = reader.read();
        SinkWait.requireNotAtStopPoint(now);
        Instant time = now.sourceTime().orElse(Instant.EPOCH);
        changed = now.tables().equals(before) || time.isBefore(changed) ? changed : time;
        before = now.tables();
        if (time.isAfter(begun) && now.listed() && now.count(TableStatus::copying) == 0) {
          if (!now.checkpoint().checksums()) {
            unproven.remove(sink.name());
          }
          long diverged = now.count(TableStatus::diverged);
          boolean repairing = repairs && diverged > now.count(TableStatus::setAside);
          if (diverged == 0
              || time.isAfter(changed.plus(repairing ? REPAIR_PATIENCE : RETRY_PATIENCE))) {
            return diverged == 0;
          }
        }
        poller.pause(sink.name() + ": catching up");
      }
    }
  }

  private List<Failure> askForPasses() throws InterruptedException {
    Predicate<Connector> asks = each -> each.role() == Role.SINK && !unproven.contains(each.name());
    List<Failure> problems = new ArrayList<>();
    if (cluster.connectors().stream().anyMatch(asks)) {
      for (TableOutcome table : new TableRequests(cluster.only(asks), poller).verify(List.of())) {
        table
            .problem()
            .ifPresent(
                found ->
                    problems.add(
                        new Failure(found.kind(), "%s: %s", table.sink(), found.getMessage())));
      }
    }
    return problems;
  }

  private void requireRunning() throws InterruptedException {
    Function<Connector, Health> health = cluster.health();
    cluster.sinks().forEach(sink -> cluster.requireRunning(sink, health));
  }
}

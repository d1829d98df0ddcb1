package dev.lockstep.admin.follow;

import static java.util.Objects.requireNonNull;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Poller;
import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.ConnectApi;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Role;
import dev.lockstep.admin.follow.Succession.Feed;
import dev.lockstep.admin.follow.Succession.Successor;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.common.Refusal;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Carries a {@link Succession} out. Each of its steps can run twice. */
public record Handover(Cluster cluster, Succession succession) {
  /** How long a move waits for its followers to take their tables. They go on by themselves. */
  private static final Duration FOLLOWERS_START = Duration.ofMinutes(1);

  /** Checks that no sink stays behind which would undo the application's writes. */
  public Check otherSinks(Migration migration, AdminSession next) throws SQLException {
    return OtherSinks.read(cluster, migration, next, succession.wayBack())
        .check(migration.sinks().stream().map(Connector::identity).toList(), next.address());
  }

  /**
   * Checks that {@link #run} will work. If it does not, it can be run again, and no row is lost.
   */
  public List<Check> check(Migration migration, AdminSession next)
      throws SQLException, InterruptedException {
    HandoverChecks checks = new HandoverChecks(cluster.everything(), succession, migration);
    return List.of(checks.sources(next), checks.waysBack(), checks.followers());
  }

  /**
   * Stops the old connectors, starts the new ones and repoints the followers. A follower that
   * cannot be repointed is named, and left on its topic.
   *
   * @param position the new primary's, before it took the application's writes
   */
  public void run(String position, Poller poller) throws InterruptedException {
    if (succession.feeds().isEmpty()) {
      return;
    }
    ConnectApi api = cluster.api().orElseThrow(HandoverChecks::noWorker);
    Cluster before = cluster.everything();
    List<String> moved = moved();
    Connector anyMoved = require(before, moved.get(0));
    for (Feed feed : succession.feeds()) {
      api.stopAll(feed.moved(), poller);
      if (feed.successor() == null) {
        api.stopAll(List.of(feed.source()), poller);
      } else {
        new SuccessorStart(before, succession, feed, poller).run(anyMoved, position);
      }
    }
    Cluster now = cluster.everything();
    List<SinkRepoint> waysBack = new ArrayList<>();
    List<SinkRepoint> followers = new ArrayList<>();
    for (Feed feed : succession.feeds()) {
      Successor successor = feed.successor();
      if (successor != null) {
        Connector source = require(now, successor.source());
        waysBack.addAll(startWaysBack(now, feed, source, poller));
        followers.addAll(repointFollowers(now, feed, source, poller));
      }
    }
    for (SinkRepoint wayBack : waysBack) {
      wayBack.awaitTables(Instant.MAX);
      poller.progress().note("The old side follows the new one, by " + wayBack.name() + ".");
    }
    Instant giveUp = Instant.now().plus(FOLLOWERS_START);
    for (SinkRepoint follower : followers) {
      attempt(follower.name(), poller, () -> follower.awaitTables(giveUp));
    }
  }

  private List<SinkRepoint> startWaysBack(Cluster now, Feed feed, Connector source, Poller poller)
      throws InterruptedException {
    List<SinkRepoint> started = new ArrayList<>();
    for (String moved : succession.wayBack() == WayBack.NOW ? feed.moved() : List.<String>of()) {
      String name = requireNonNull(requireNonNull(feed.successor()).waysBack().get(moved));
      Connector sink =
          require(now, name).reachedAs(require(now, moved), require(now, feed.source()));
      SinkRepoint wayBack = new SinkRepoint(now, sink, source, poller);
      wayBack.run();
      started.add(wayBack);
    }
    return started;
  }

  /** Returns the sinks among those that were repointed. */
  private static List<SinkRepoint> repointFollowers(
      Cluster cluster, Feed feed, Connector source, Poller poller) throws InterruptedException {
    List<SinkRepoint> sinks = new ArrayList<>();
    for (String name : feed.followers()) {
      Connector follower = cluster.named(name).orElse(null);
      if (follower != null && List.of(feed.topic(), source.topic()).contains(follower.topic())) {
        attempt(
            name, poller, () -> repoint(cluster, follower, source, poller).ifPresent(sinks::add));
      }
    }
    feed.staying()
        .forEach((name, why) -> poller.progress().note(HandoverChecks.stays(feed, name, why)));
    return sinks;
  }

  private static Optional<SinkRepoint> repoint(
      Cluster cluster, Connector follower, Connector source, Poller poller)
      throws InterruptedException {
    SinkRepoint sink = null;
    if (follower.role() == Role.PUBLISHER) {
      Route route = Route.between(cluster, follower.topic(), source);
      new PublisherRepoint(cluster.api().orElseThrow(), follower, route, poller).run();
    } else {
      sink = new SinkRepoint(cluster, follower, source, poller);
      if (!sink.drain()) {
        throw Failure.error("It has not applied all of the topic %s.", follower.topic());
      }
      sink.run();
    }
    poller.progress().note("Repointed %s to the topic %s.".formatted(follower, source.topic()));
    return Optional.ofNullable(sink);
  }

  private interface Step {
    void run() throws InterruptedException;
  }

  /** A follower's trouble must not keep the move from ending, nor the others from following. */
  private static void attempt(String follower, Poller poller, Step step)
      throws InterruptedException {
    try {
      step.run();
    } catch (Refusal e) {
      if (e instanceof Failure failure && failure.kind() == Failure.Kind.TIMEOUT) {
        throw e;
      }
      poller
          .progress()
          .note(
              "Warning: %1$s does not follow the new primary yet. %2$s Once that is mended, run: lockstep follow --sink '%1$s'"
                  .formatted(follower, e.getMessage()));
    }
  }

  /**
   * Deletes the moved sinks, and the old sources and topics that nothing needs.
   *
   * @param lastSink the sink by which a rerun finds the journal
   */
  public void clearAway(String lastSink, Poller poller) throws InterruptedException {
    if (succession.feeds().isEmpty()) {
      return;
    }
    ConnectApi api = cluster.api().orElseThrow(HandoverChecks::noWorker);
    Cluster now = cluster.everything();
    Leftovers leftovers = new Leftovers(now, poller);
    List<String> sinks = new ArrayList<>();
    for (Feed feed : succession.feeds()) {
      // A later connector may have taken the name of one that is deleted already.
      if (isOn(now, feed.source(), feed.topic())) {
        api.stopAll(List.of(feed.source()), poller);
        leftovers.clear(feed.source(), feed.moved());
      }
      feed.moved().stream().filter(name -> isOn(now, name, feed.topic())).forEach(sinks::add);
    }
    sinks.sort(Comparator.comparing(lastSink::equals));
    for (String sink : sinks) {
      api.delete(sink);
      poller.progress().note("Deleted sink '%s'.".formatted(sink));
    }
  }

  private static boolean isOn(Cluster cluster, String name, String topic) {
    return cluster.named(name).filter(each -> each.topic().equals(topic)).isPresent();
  }

  private List<String> moved() {
    return succession.feeds().stream().flatMap(feed -> feed.moved().stream()).toList();
  }

  /** A connector that the worker has lost can still be named by its file. */
  private Connector require(Cluster now, String name) {
    return now.named(name).or(() -> cluster.named(name)).orElseThrow(() -> missing(name));
  }

  static Failure missing(String name) {
    return Failure.error(
        "The connector '%s' is gone, and the new ones are made from its config. Create it again.",
        name);
  }
}

package dev.lockstep.admin.follow;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Poller;
import dev.lockstep.admin.check.Plan;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.ConnectApi;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Role;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Repoints one sink or publisher. It can run twice.
 *
 * @param topic null for that of the present primary, which may be the follower's own
 * @param fenced whether the operator has stopped a former primary's writers by other means
 */
public record Follow(String name, @Nullable String topic, boolean fenced) {

  /** The plan has no step if the follower is in that topic already. */
  public record Outcome(String topic, Plan plan, Role role, boolean done) {}

  /** {@code confirmation} is asked only about a plan that has no problem. */
  public Outcome run(Cluster any, Poller poller, Predicate<Plan> confirmation)
      throws InterruptedException, SQLException {
    ConnectApi api = any.api().orElseThrow(HandoverChecks::noWorker);
    Cluster cluster = any.everything();
    Connector follower =
        cluster
            .named(name)
            .filter(each -> each.role() != Role.SOURCE)
            .orElseThrow(() -> Failure.invalid("There is no sink or publisher '%s'.", name));
    Route route = Route.between(cluster, follower.topic(), source(cluster, follower));
    FollowChecks checks = new FollowChecks(cluster, follower, route, poller);
    try (FormerPrimary former =
        Standby.awaitsRejoin(follower.storedConfig())
            ? FormerPrimary.open(follower, route.source(), !fenced)
            : null) {
      Plan plan = checks.plan(former);
      if (!plan.problems().isEmpty() || !confirmation.test(plan)) {
        return new Outcome(route.topic(), plan, follower.role(), false);
      }
      if (former != null) {
        former.demote();
      }
      if (follower.role() == Role.PUBLISHER) {
        new PublisherRepoint(api, follower, route, poller).run();
      } else if (!plan.steps().isEmpty()) {
        repoint(new SinkRepoint(cluster, follower, route.source(), poller), api);
      }
      new Leftovers(cluster.everything(), poller).clearSucceeded();
      return new Outcome(route.topic(), plan, follower.role(), true);
    }
  }

  private static void repoint(SinkRepoint repoint, ConnectApi api) throws InterruptedException {
    Connector sink = repoint.sink();
    // What a sink cannot apply of its backlog, it gets by reconciling.
    if (!repoint.drain()) {
      repoint.poller().progress().note("The %s does not get to its topic's end.".formatted(sink));
    }
    // Only a stop makes a task that has failed start again.
    api.stopAll(List.of(sink.name()), repoint.poller());
    if (SinkRepoint.checkpoint(sink).sequencer().position() == null) {
      repoint.run();
    } else {
      repoint.anew();
    }
    repoint.awaitTables(Instant.MAX);
  }

  private Connector source(Cluster cluster, Connector follower) {
    List<Connector> successors = Route.successorsOf(cluster, follower.topic());
    if (topic == null && !successors.isEmpty()) {
      // These need each topic's own backlog, so they pass over none.
      boolean byOne = follower.role() == Role.PUBLISHER || !follower.delay().isZero();
      return successors.get(byOne ? 0 : successors.size() - 1);
    }
    String wanted = Objects.requireNonNullElse(topic, follower.topic());
    return cluster
        .sourceOf(wanted)
        .orElseThrow(
            () ->
                Failure.invalid(
                    "No source writes to the topic '%s'. Name one of %s with --topic.",
                    wanted, cluster.only(each -> each.role() == Role.SOURCE).topics()));
  }
}

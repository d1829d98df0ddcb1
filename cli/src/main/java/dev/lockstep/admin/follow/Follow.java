package dev.lockstep.admin.follow;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Poller;
import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.check.Plan;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Role;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Repoints one sink or publisher. A former primary returns whole, with all of its sinks that wait.
 * It can run twice.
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
    if (any.api().isEmpty()) {
      throw HandoverChecks.noWorker();
    }
    Cluster cluster = any.everything();
    Connector follower =
        cluster
            .named(name)
            .filter(each -> each.role() != Role.SOURCE)
            .orElseThrow(() -> Failure.invalid("There is no sink or publisher '%s'.", name));
    List<Repointing> all = new ArrayList<>();
    all.add(repointing(cluster, follower, topic, poller));
    for (Connector sink : cluster.knownSinks()) {
      if (!sink.equals(follower)
          && Standby.awaitsRejoin(sink.storedConfig())
          && sink.namesServerOf(follower)) {
        all.add(repointing(cluster, sink, null, poller));
      }
    }
    List<FormerPrimary.Waiting> waiting =
        all.stream()
            .filter(each -> Standby.awaitsRejoin(each.follower().storedConfig()))
            .map(each -> new FormerPrimary.Waiting(each.follower(), each.route().source()))
            .toList();
    try (FormerPrimary former = waiting.isEmpty() ? null : FormerPrimary.open(waiting, !fenced)) {
      Plan plan = plan(all, former);
      boolean agreed = plan.problems().isEmpty() && confirmation.test(plan);
      if (agreed) {
        if (former != null) {
          former.demote();
        }
        for (Repointing each : all) {
          each.run();
        }
        new Leftovers(cluster.everything(), poller).clearSucceeded();
      }
      return new Outcome(all.get(0).route().topic(), plan, follower.role(), agreed);
    }
  }

  private static Plan plan(List<Repointing> all, @Nullable FormerPrimary former)
      throws SQLException, InterruptedException {
    List<String> steps = new ArrayList<>(former == null ? List.of() : former.steps());
    List<Check> checks = new ArrayList<>(former == null ? List.of() : former.check());
    // The worker rejects a read-only server until its fence lets the sink through.
    boolean validates = former == null || !former.server().is("@@read_only");
    for (Repointing each : all) {
      Plan plan = each.plan(validates);
      steps.addAll(plan.steps());
      checks.addAll(plan.checks());
    }
    return new Plan(steps, checks);
  }

  private static Repointing repointing(
      Cluster cluster, Connector follower, @Nullable String topic, Poller poller) {
    Route route = Route.between(cluster, follower.topic(), source(cluster, follower, topic));
    return new Repointing(cluster, follower, route, poller);
  }

  private static Connector source(Cluster cluster, Connector follower, @Nullable String topic) {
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

package dev.lockstep.admin.follow;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.Poller;
import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.check.Plan;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Health;
import dev.lockstep.admin.connect.Role;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.state.CheckpointRow;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Decides what {@link Follow} is to do, and changes nothing. */
record FollowChecks(Cluster cluster, Connector follower, Route route, Poller poller) {

  Plan plan(@Nullable FormerPrimary former) throws InterruptedException, SQLException {
    Check check = new Check("The %s can follow the topic %s".formatted(follower, route.topic()));
    List<Check> checks = new ArrayList<>(List.of(check));
    List<String> steps = new ArrayList<>();
    if (former != null) {
      checks.addAll(former.check(route.source()));
      steps.addAll(former.steps());
    }
    source(check);
    if (follower.role() == Role.PUBLISHER) {
      steps.addAll(publisher(check));
    } else {
      steps.addAll(sink(check, former != null));
      // The worker rejects a read-only server until its fence lets the sink through.
      if (!steps.isEmpty() && (former == null || !former.server().is("@@read_only"))) {
        validate(check);
      }
    }
    return new Plan(steps, checks);
  }

  private void source(Check check) throws InterruptedException, SQLException {
    Connector source = route.source();
    Optional<Connector> later = Route.successorOf(cluster, route.topic());
    Optional<Failure> obstacle = cluster.health().apply(source).obstacle(source);
    if (later.isPresent() && route.hops().size() == 1 && obstacle.isPresent()) {
      check.warn("The topic %s is finished too, so run this command again later.", route.topic());
    } else if (later.isPresent() && obstacle.isPresent()) {
      check.refuse("The topic %s is finished. Leave --topic out.", route.topic());
    } else {
      obstacle.ifPresent(check::refuse);
    }
    Renaming renaming = route.renaming();
    if (renaming == null) {
      check.warn(
          "Nothing says how the names in the topic %s relate to those in %s. The lists, filters and"
              + " renames of %s stay as they are, and must suit them.",
          route.topic(), follower.topic(), follower);
    } else if (!renaming.databases().isEmpty()) {
      try (Connection primary = source.endpoint().connect()) {
        renaming
            .obstacle(follower, primary)
            .ifPresent(why -> check.refuse("The %s cannot be repointed: %s.", follower, why));
      }
    }
  }

  private List<String> publisher(Check check) throws InterruptedException {
    if (follower.topic().equals(route.topic())) {
      Health health = cluster.health().apply(follower);
      if (health.failure() != null) {
        health.obstacle(follower).ifPresent(check::refuse);
      }
      return health.halted() ? List.of("Resume %s.".formatted(follower)) : List.of();
    } else if (route.hops().size() != 1) {
      check.refuse(
          "A publisher can go on only in the topic that a move has put in the place of its own."
              + " Leave --topic out.");
    }
    return List.of(
        "Let %s publish the rest of the topic %s.".formatted(follower, follower.topic()),
        "Have it go on in the topic %s, with no snapshot.".formatted(route.topic()));
  }

  private List<String> sink(Check check, boolean rejoins) throws InterruptedException {
    CheckpointRow row = SinkRepoint.row(follower);
    Checkpoint at = SinkRepoint.checkpoint(follower);
    Health health = cluster.health().apply(follower);
    boolean inTopic = at.topic().equals(route.topic());
    if (row != null && row.released() && !rejoins) {
      check.refuse(
          "The %1$s was released, so its tables may be an application's. To have it write them"
              + " again, first run: lockstep release --sink '%2$s' --forget",
          follower, follower.name());
    } else if (inTopic && !rejoins && health.obstacle(follower).isEmpty()) {
      return List.of();
    } else if (follower.hasStopPoint()) {
      check.refuse(
          "The %s has a stop point, and following would take its target past that. Remove the"
              + " stop.before setting first.",
          follower);
    } else if (!follower.delay().isZero() && mayHaveBacklog(at, health)) {
      check.refuse(
          new Failure(
              Kind.LAGGING,
              "The %s is delayed, and has yet to apply some of the topic %s. Let it run until it"
                  + " has, and try again. Or remove apply.delay.ms, and it catches up.",
              follower,
              at.topic()));
    }
    return List.of(
        "Point %s at the topic %s.".formatted(follower, route.topic()),
        "It then reconciles its tables on %s, saves the rows that only they have, and drops nothing."
            .formatted(follower.endpoint().address()));
  }

  private void validate(Check check) throws InterruptedException {
    Map<String, String> config = route.config(follower);
    config.remove(Settings.REJOIN_PENDING);
    for (String error : cluster.api().orElseThrow().validate(config)) {
      check.refuse("The worker rejects the new config of %s: %s", follower, error);
    }
  }

  /** Within one topic, only a failure shows that the sink has come to the break. */
  private boolean mayHaveBacklog(Checkpoint at, Health health) throws InterruptedException {
    if (at.sequencer().position() == null) {
      return false;
    }
    return at.topic().equals(route.topic())
        ? health.failure() == null
        : new SinkRepoint(cluster, follower, route.source(), poller).hasBacklog(at);
  }
}

package dev.lockstep.admin.follow;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.Poller;
import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.check.Plan;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.ConnectApi;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Health;
import dev.lockstep.admin.connect.Role;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.state.CheckpointRow;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What {@link Follow} checks and does for one follower. */
record Repointing(Cluster cluster, Connector follower, Route route, Poller poller) {

  /** It changes nothing. {@code validates} says whether the worker can judge a sink's config. */
  Plan plan(boolean validates) throws InterruptedException, SQLException {
    Check check = new Check("The %s can follow the topic %s".formatted(follower, route.topic()));
    source(check);
    if (follower.role() == Role.PUBLISHER) {
      return new Plan(publisher(check), List.of(check));
    }
    List<String> steps = followsAlready() ? List.of() : sink(check);
    if (validates && !steps.isEmpty()) {
      validate(check);
    }
    return new Plan(steps, List.of(check));
  }

  void run() throws InterruptedException {
    ConnectApi api = cluster.api().orElseThrow();
    if (follower.role() == Role.PUBLISHER) {
      new PublisherRepoint(api, follower, route, poller).run();
      return;
    } else if (followsAlready()) {
      return;
    }
    SinkRepoint sink = new SinkRepoint(cluster, follower, route.source(), poller);
    if (!sink.drain()) {
      poller
          .progress()
          .note("The %s stands still, and gets the rest by reconciling.".formatted(follower));
    }
    // Only a stop makes a task that has failed start again.
    api.stopAll(List.of(follower.name()), poller);
    if (SinkRepoint.checkpoint(follower).sequencer().position() == null) {
      sink.run();
    } else {
      sink.anew();
    }
    sink.awaitTables(Instant.MAX);
  }

  private boolean followsAlready() throws InterruptedException {
    return !Standby.awaitsRejoin(follower.storedConfig())
        && follower.topic().equals(route.topic())
        && SinkRepoint.checkpoint(follower).topic().equals(route.topic())
        && cluster.health().apply(follower).obstacle(follower).isEmpty();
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

  private List<String> sink(Check check) throws InterruptedException {
    CheckpointRow row = SinkRepoint.row(follower);
    Checkpoint at = SinkRepoint.checkpoint(follower);
    Health health = cluster.health().apply(follower);

    if (row != null && row.released() && !Standby.awaitsRejoin(follower.storedConfig())) {
      check.refuse(
          "The %1$s was released, so its tables may be an application's. To have it write them"
              + " again, first run: lockstep release --sink '%2$s' --forget",
          follower, follower.name());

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

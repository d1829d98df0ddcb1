package dev.lockstep.admin.follow;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Role;
import dev.lockstep.admin.follow.Succession.Feed;
import dev.lockstep.admin.follow.Succession.Successor;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.admin.state.StateReader;
import dev.lockstep.common.config.Predecessor;
import dev.lockstep.common.table.TableId;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/** Finds out what would keep a {@link Handover} from ending. */
record HandoverChecks(Cluster cluster, Succession succession, Migration migration) {

  static Failure noWorker() {
    return Failure.invalid(
        "The connectors after a move need a worker. Name one with --connect or --dir.");
  }

  Check sources(AdminSession next) throws InterruptedException, SQLException {
    Check check = new Check("A source can read the new side, if anything is to follow it");
    if (cluster.api().isEmpty() && succession.wayBack() != WayBack.NONE) {
      check.refuse(noWorker());
    } else if (cluster.api().isEmpty()) {
      check.warn("No worker is named, so no follower is repointed, and no connector is deleted.");
    }
    for (Feed feed : succession.feeds()) {
      Connector old = cluster.named(feed.source()).orElse(null);
      if (old == null && feed.successor() != null) {
        check.refuse(Handover.missing(feed.source()));
      } else if (old != null && feed.successor() != null) {
        kafka(check, old);
        succession
            .renaming()
            .obstacle(old, next.connection())
            .ifPresent(why -> check.refuse("The %s can have no successor: %s.", old, why));
        SuccessorConfigs configs = new SuccessorConfigs(succession, old, feed.successor());
        Predecessor predecessor = configs.predecessor("", "", false, null);
        for (String error : validate(configs.source(migration.sink(), "", predecessor))) {
          check.refuse(
              "For the followers and the way back, a source must read %s with the account of %s:"
                  + " %s",
              next.address(), old, error);
        }
      }
    }
    return check;
  }

  private static void kafka(Check check, Connector old) throws InterruptedException {
    try {
      old.topicExtent();
    } catch (IOException | KafkaException e) {
      check.refuse(
          "This command must reach the brokers of %s, at the addresses that they advertise. %s Run"
              + " it from where they can be reached, or give --set"
              + " kafka.bootstrap.servers=HOST:PORT.",
          old, Failure.of(e).getMessage());
    }
  }

  /** The fence sees to it that the sinks' accounts can write behind it. */
  Check waysBack() throws InterruptedException {
    Check check = new Check("The old side can follow the new one, if it is to");
    for (Migration.Pair pair : migration.pairs()) {
      Successor successor = successorOf(pair.source());
      if (successor != null && succession.wayBack() == WayBack.NOW) {
        SuccessorConfigs configs = new SuccessorConfigs(succession, pair.source(), successor);
        for (String error : validate(configs.wayBack(pair.sink()))) {
          check.refuse(
              "For the way back, a sink must write to %s with the account of %s: %s",
              migration.sourceAdmin().address(), pair.sink(), error);
        }
      }
    }
    return check;
  }

  private @Nullable Successor successorOf(Connector source) {
    return succession.feeds().stream()
        .filter(feed -> feed.source().equals(source.name()))
        .findAny()
        .map(Feed::successor)
        .orElse(null);
  }

  /** A follower never stands in a move's way, since it can be repointed at any later time. */
  Check followers() {
    Check check = new Check("The other targets and the publishers will follow the new side");
    for (Feed feed : succession.feeds()) {
      feed.staying().forEach((name, why) -> check.warn("%s", stays(feed, name, why)));
      for (String name : feed.followers()) {
        cluster.named(name).ifPresent(follower -> follower(check, follower));
      }
    }
    return check;
  }

  private void follower(Check check, Connector follower) {
    try {
      if (follower.role() == Role.PUBLISHER) {
        publisher(check, follower);
      } else if (succession.wayBack() != WayBack.LATER) {
        // A promotion has no time to wait for a target that is down too.
        sink(check, follower);
      }
    } catch (Failure e) {
      check.warn(
          "%s The %s will stay on its topic until you run lockstep follow.",
          e.getMessage(), follower);
    }
  }

  private void publisher(Check check, Connector publisher) {
    PublisherRepoint.settings(publisher);
    if (!succession.renamed().isEmpty()) {
      check.warn(
          "The %s names its topics after the databases, so its events go to new topics: %s.",
          publisher, succession.renaming().text());
    }
  }

  private void sink(Check check, Connector sink) {
    try (StateReader reader = new StateReader(sink)) {
      Set<TableId> unmoved = new TreeSet<>();
      reader.read().replicated().forEach(table -> unmoved.add(table.source()));
      migration.tables().forEach(table -> unmoved.remove(table.source()));
      if (!unmoved.isEmpty()) {
        check.warn(
            "The %s will replicate these tables no more, since they do not move: %s. To keep them"
                + " flowing, give them a source and a sink of their own afterwards.",
            sink, unmoved);
      }
    }
  }

  static String stays(Feed feed, String follower, String why) {
    return "%1$s stays on the finished topic %2$s: %3$s. To repoint it, run: lockstep follow --sink '%1$s'"
        .formatted(follower, feed.topic(), why);
  }

  private List<String> validate(Map<String, String> config) throws InterruptedException {
    return cluster.api().orElseThrow().validate(config);
  }
}

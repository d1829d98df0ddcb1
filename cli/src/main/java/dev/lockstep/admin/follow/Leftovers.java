package dev.lockstep.admin.follow;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Poller;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.ConnectApi;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.common.config.Predecessor;
import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.stream.TopicExtent;
import dev.lockstep.publish.config.PublishConfig;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.common.KafkaException;

/** Deletes finished connectors and topics, once nothing needs them. Each step can run twice. */
record Leftovers(Cluster cluster, Poller poller) {
  private ConnectApi api() {
    return cluster.api().orElseThrow();
  }

  /** Clears away each source that has a successor, the earliest first. */
  void clearSucceeded() throws InterruptedException {
    List<Predecessor> finished =
        cluster.connectors().stream()
            .flatMap(each -> Predecessor.in(each.storedConfig()).stream())
            .sorted(Comparator.comparingInt(Predecessor::moves))
            .toList();
    for (Predecessor old : finished) {
      Connector source = cluster.named(old.name()).orElse(null);
      if (source != null && source.topic().equals(old.topic()) && isSameTopic(source, old)) {
        clear(source.name(), List.of());
      }
    }
  }

  private static boolean isSameTopic(Connector source, Predecessor old)
      throws InterruptedException {
    try {
      TopicExtent topic = source.topicExtent();
      return topic == null || topic.topicId().equals(old.topicId());
    } catch (IOException | KafkaException e) {
      return false;
    }
  }

  /** Deletes a stopped source and its topics, unless another reader than these still needs them. */
  void clear(String name, Collection<String> moved) throws InterruptedException {
    Cluster now = cluster.everything();
    Connector source = now.named(name).orElse(null);
    if (source == null
        || !now.health().apply(source).stopped()
        || leadsOnFromAnother(now, source)
        || now.readersOf(source.topic()).stream().anyMatch(each -> !moved.contains(each.name()))
        || !(isAhead(now, source) || deleteTopics(source))) {
      return;
    } else if (isAhead(now, source)) {
      note(
          "Kept the topic %1$s, since it holds commits that the new primary lacks. A sink with a new target can still read them. Once nothing needs them, delete %1$s and the topics whose names add .requests and .publishers."
              .formatted(source.topic()));
    }
    // Connect keeps the offsets of a deleted connector, and gives them to the next of that name.
    api().resetOffsets(name);
    api().delete(name);
    note("Deleted %s.".formatted(source));
  }

  private static boolean isAhead(Cluster cluster, Connector source) {
    return Route.successorOf(cluster, source.topic())
        .flatMap(successor -> Predecessor.in(successor.storedConfig()))
        .filter(Predecessor::ahead)
        .isPresent();
  }

  /** A follower of an earlier topic needs this source's config to find its way. */
  private static boolean leadsOnFromAnother(Cluster cluster, Connector source) {
    return Predecessor.in(source.storedConfig())
        .filter(old -> cluster.sourceOf(old.topic()).isPresent())
        .flatMap(old -> Route.successorOf(cluster, old.topic()))
        .equals(Optional.of(source));
  }

  /** Returns false if a consumer outside this cluster reads the topic. */
  private boolean deleteTopics(Connector source) throws InterruptedException {
    String topic = source.topic();
    List<String> topics =
        List.of(topic + PublishConfig.HISTORY_SUFFIX, Request.topicFor(topic), topic);
    try (KafkaAccess kafka = new KafkaAccess(source.kafka())) {
      List<String> groups = new ArrayList<>(kafka.groupsReading(topic));
      cluster.knownSinks().forEach(sink -> groups.remove(groupOf(sink)));
      if (!groups.isEmpty()) {
        note(
            "The consumer groups %s still read the finished topic %s. Delete it and %s once they are done."
                .formatted(groups, topic, source));
        return false;
      }
      for (String each : topics) {
        kafka.delete(each);
      }
      note("Deleted the topic %s.".formatted(topic));
    } catch (IOException | KafkaException e) {
      note(
          "Warning: the finished topics %s are left for you to delete. %s"
              .formatted(topics, Failure.of(e).getMessage()));
    }
    return true;
  }

  private static String groupOf(Connector sink) {
    return sink.storedConfig().getOrDefault("consumer.override.group.id", "connect-" + sink.name());
  }

  private void note(String message) {
    poller.progress().note(message);
  }
}

package dev.lockstep.admin.follow;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Poller;
import dev.lockstep.admin.connect.ConnectApi;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Health;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.sequence.StreamReader;
import dev.lockstep.common.stream.TopicExtent;
import dev.lockstep.publish.config.PublishConfig;
import dev.lockstep.publish.kafka.FinishedStream;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.common.KafkaException;

/**
 * Has a publisher go on at the start of the next primary's topic, once it has published all of the
 * old one. Its offset changes before its config, so each step can be interrupted and run again.
 *
 * @param route one move long
 */
record PublisherRepoint(ConnectApi api, Connector publisher, Route route, Poller poller) {
  private static final Duration TURN = Duration.ofSeconds(2);
  private static final Duration STANDSTILL = Duration.ofSeconds(30);

  void run() throws InterruptedException {
    if (!publisher.topic().equals(route.topic())) {
      try {
        repoint();
      } catch (IOException | KafkaException e) {
        throw Failure.of(e);
      }
    }
    api.resume(publisher.name());
  }

  /** Leaves out the worker's own keys, whose secrets this machine need not know. */
  static Map<String, String> settings(Connector publisher) {
    Set<String> own = PublishConfig.definition().names();
    return publisher.settings(key -> own.contains(key) || key.matches("name|(kafka|input)\\..*"));
  }

  private void repoint() throws IOException, InterruptedException {
    Renaming renaming = route.renaming();
    FinishedStream finished = drain();
    if (renaming == null || !route.isLevel(finished.position())) {
      throw Failure.error(
          "The new primary %s, so %s cannot simply go on. To publish every row again, set its topic"
              + " to %s and start.from=latest, reset its offsets and resume it.",
          renaming == null
              ? "has other names for some tables"
              : "may have transactions that the topic %s lacks".formatted(publisher.topic()),
          publisher,
          route.topic());
    }
    Position moved = Position.parse(route.hops().get(0).position());
    if (route.hops().get(0).ahead()) {
      poller
          .progress()
          .note(
              "Warning: %s has published changes up to %s, and the new primary has them only up to %s. No event takes the others back."
                  .formatted(publisher, finished.position(), moved));
    }
    Map<String, String> config = route.config(publisher);
    Map<String, String> settings = settings(publisher);
    settings.put("topic", route.topic());
    Position start = Position.parse(route.source().setting("start.position", ""));
    api.setOffset(
        publisher.name(),
        route.topic(),
        finished.continueIn(settings, renaming.rules(), renaming::columnPattern, start));
    api.configure(publisher.name(), config);
  }

  /** Connect shows a running task's offset only once a minute, so the task is stopped to ask. */
  private FinishedStream drain() throws IOException, InterruptedException {
    String name = publisher.name();
    TopicExtent topic = StreamReader.requireTopic(publisher.topic(), publisher.topicExtent());
    Optional<Map<String, Object>> before = Optional.empty();
    for (Duration turn = TURN; ; turn = turn.multipliedBy(2)) {
      api.stopAll(List.of(name), poller);
      Optional<Map<String, Object>> offset = api.offset(name, publisher.topic());
      Optional<FinishedStream> finished =
          FinishedStream.read(settings(publisher), offset.orElse(null), topic.end());
      if (finished.isPresent()) {
        return finished.get();
      }
      api.resume(name);
      if (offset.equals(before) && turn.compareTo(STANDSTILL) > 0) {
        throw Failure.error("The %s stands still in the topic %s.", publisher, publisher.topic());
      }
      before = offset;
      for (Instant until = Instant.now().plus(turn); Instant.now().isBefore(until); ) {
        poller.pause("%s publishes the rest of the topic %s".formatted(name, publisher.topic()));
      }
      Health health = api.health().get(name);
      if (health != null && health.failure() != null) {
        throw health.obstacle(publisher).orElseThrow();
      }
    }
  }
}

package dev.lockstep.testbed.joined;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Connector;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Publisher;
import java.util.List;
import java.util.Set;

/** A publisher that withholds the secret columns, and the checks of its topics. */
final class Topics {
  private final Pipeline pipeline;
  private final Shop shop;
  private final History history;
  private final Publisher publisher;

  Topics(Pipeline pipeline, Shop shop, History history) {
    this.pipeline = pipeline;
    this.shop = shop;
    this.history = history;
    publisher = Publisher.of(pipeline, "pub");
    Columns columns = history.oneOf(List.of(Columns.EXCLUDE_LIST, Columns.INCLUDE_LIST));
    columns.configure(connector(), pipeline.database(), shop);
    history.note("publisher", "start with an " + columns);
    // Otherwise a table that was set aside stops the task.
    publisher.set("event.processing.failure.handling.mode", "warn").start();
    awaitFlowing(List.of(shop.steady));
  }

  Connector connector() {
    return publisher.connector();
  }

  /** Expects the stop that a new stream causes, and follows its advice. */
  void joinNewStream() {
    assertThat(connector().awaitFailure()).contains("start.from");
    history.note("publisher", "reset, to start from the latest record");
    connector().stop();
    pipeline.worker().client().resetOffsets(connector().name());
    publisher.set("start.from", "latest").start();
    awaitFlowing(List.of(shop.steady));
  }

  /** Each table must still be published, and no topic may hold a secret. */
  void check() {
    awaitFlowing(shop.all().stream().filter(table -> table.innoDb).toList());
    Set<String> topics =
        pipeline
            .kafka()
            .admin()
            .listTopics()
            .names()
            .toCompletionStage()
            .toCompletableFuture()
            .join();
    for (String topic : topics) {
      if (topic.startsWith(publisher.prefix()) || topic.equals(pipeline.topic() + ".publishers")) {
        assertThat(Marks.find(Marks.SECRET, 0, textOf(topic))).as("secrets in %s", topic).isEmpty();
      }
    }
  }

  private void awaitFlowing(List<Table> tables) {
    List<String> notes = tables.stream().map(shop::insertLasting).toList();
    for (int i = 0; i < tables.size(); i++) {
      String topic = publisher.topic(tables.get(i).name);
      String note = notes.get(i);
      pipeline.await(topic + " has " + note, () -> textOf(topic).contains(note));
    }
  }

  private String textOf(String topic) {
    StringBuilder text = new StringBuilder();
    for (var record : pipeline.kafka().readCommitted(topic)) {
      text.append(record.key() == null ? "" : new String(record.key(), UTF_8));
      text.append(record.value() == null ? "" : new String(record.value(), UTF_8));
    }
    return text.toString();
  }
}

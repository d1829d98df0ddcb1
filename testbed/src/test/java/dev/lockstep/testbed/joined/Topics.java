package dev.lockstep.testbed.joined;

import dev.lockstep.testbed.joined.Platform.Event;
import dev.lockstep.testbed.joined.Platform.Publisher;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A publisher that withholds the secret columns, and a consumer of its topics. */
final class Topics {
  final Publisher publisher;

  private final Platform platform;
  private final Shop shop;
  private final History history;

  /**
   * After a gap the consumer starts afresh, as the docs advise, with the events past this offset.
   */
  private long forgottenUpTo = -1;

  Topics(Platform platform, Shop shop, History history) {
    this.platform = platform;
    this.shop = shop;
    this.history = history;
    publisher = platform.addPublisher();
    Columns columns = history.oneOf(List.of(Columns.EXCLUDE_LIST, Columns.INCLUDE_LIST));
    columns.configure(publisher::set, shop);
    history.note("publisher", "start with an " + columns);
    // Otherwise a table that was set aside stops the task.
    publisher.set("event.processing.failure.handling.mode", "warn");
    start();
  }

  /** Expects the stop that a new stream causes, and follows its advice. */
  void joinNewStream() {
    String failure = publisher.awaitFailure();
    Promise.EVERYTHING_ENDS.require(failure.contains("start.from"), () -> failure);
    history.note("publisher", "reset, to start from the latest record");
    publisher.stop();
    forgottenUpTo = publisher.events().stream().mapToLong(Event::offset).max().orElse(-1);
    publisher.resetOffsets();
    publisher.set("start.from", "latest");
    start();
  }

  /** Returns once the publisher has checked its lists, which go by the names of this moment. */
  private void start() {
    publisher.start();
    String note = shop.insertLasting(shop.steady);
    platform.await(
        "the publisher has published " + note,
        () -> rows().stream().anyMatch(row -> row.containsValue(note)));
  }

  /** What a consumer holds that applies all events, and follows its tables through renames. */
  Collection<Map<String, String>> rows() {
    Map<RowId, Map<String, String>> rows = new HashMap<>();
    publisher.events().stream()
        .filter(event -> event.offset() > forgottenUpTo)
        .sorted(Comparator.comparingLong(Event::offset).thenComparingInt(Event::index))
        .forEach(
            event -> {
              if (event.before() != null) {
                rows.remove(RowId.of(event.before()));
              }
              if (event.after() != null) {
                rows.put(RowId.of(event.after()), event.after());
              }
            });
    return rows.values();
  }
}

package dev.lockstep.publish.events;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.Refusal;
import dev.lockstep.publish.events.ModelSource.Change;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Random histories of writes, DDL, changes of either connector's lists and crashes. What must be
 * published follows from the {@link ModelSource}'s own log of changes.
 */
class NoEventLostTest {
  private static final int SEEDS = Integer.getInteger("publish.seeds", 50);
  private static final List<String> NAMES = List.of("a", "b", "c", "d");
  private static final List<String> LISTED = List.of("a", "b", "c", "d", "_a_new", "_a_old");

  /** Always published, so that a change of it moves the stored offset to the stream's end. */
  private static final String MARKER = "marker";

  @ParameterizedTest
  @CsvSource({
    "initial, fail, false", "no_data, fail, false",
    "initial, fail, true", "no_data, fail, true",
    "initial, warn, true", "no_data, warn, true"
  })
  void everyChangeIsPublishedOrReported(String snapshots, String onMissing, boolean listsChange) {
    for (int seed = 0; seed < SEEDS; seed++) {
      History history = new History(seed, snapshots.equals("initial"), onMissing.equals("warn"));
      history.tasks.set("snapshot.mode", snapshots);
      history.tasks.set("event.processing.failure.handling.mode", onMissing);
      try {
        history.play(listsChange);
        history.check();
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError(
            "Seed %d:\n%s\n%s"
                .formatted(seed, String.join("\n", history.source.story), history.tasks.events()),
            e);
      }
    }
  }

  private record Event(String name, String op, long offset, Long value) {
    static Event of(SourceRecord record) {
      Struct envelope = (Struct) record.value();
      Struct after = envelope.getStruct("after");
      return new Event(
          record.topic().substring("p.shop.".length()),
          envelope.getString("op"),
          envelope.getStruct("source").getInt64("pos"),
          after == null ? null : after.getInt64("v"));
    }
  }

  private static final class History {
    final Topic topic = new Topic();
    final ModelSource source = new ModelSource(topic);
    final Tasks tasks = new Tasks(topic).set("tombstones.on.delete", "false");
    final Random random;
    final boolean snapshots;
    final boolean republishes;

    /** The tables that the publisher leaves out, from each offset on. */
    final NavigableMap<Long, Set<String>> leftOut = new TreeMap<>(Map.of(0L, Set.of()));

    /** The events that no crash takes back, since the lists have changed after them. */
    int settled;

    boolean anyListed;
    String stop;

    History(int seed, boolean snapshots, boolean republishes) {
      this.random = new Random(seed * 7919L);
      this.snapshots = snapshots;
      this.republishes = republishes;
      tasks.polls = 30;
    }

    void play(boolean listsChange) {
      source.existing(MARKER, true, 0);
      source.existing("a", true, 6);
      source.existing("b", random.nextBoolean(), 4);
      source.existing("c", true, 4);
      source.announce(true);
      try {
        for (int step = 0; step < 50; step++) {
          step(listsChange);
        }
        source.announce(true);
        for (int round = 0; round < 3; round++) {
          publishAndServe(100);
        }
        crashAndPublish();
      } catch (Refusal e) {
        stop = e.getMessage();
      }
    }

    private void step(boolean listsChange) {
      String name = NAMES.get(random.nextInt(NAMES.size()));
      String other = NAMES.get(random.nextInt(NAMES.size()));
      boolean exists = source.tables.containsKey(name);
      int choice = random.nextInt(listsChange ? 24 : 21);
      if (choice < 8 && exists) {
        source.write(name, random.nextBoolean(), random.longs(1 + choice % 2, 1, 8).toArray());
      } else if (choice == 8) {
        source.create(name, random.nextInt(4) > 0, exists || random.nextBoolean());
      } else if (choice == 9 && exists && random.nextBoolean()) {
        source.drop(name);
      } else if (choice == 10 && exists && random.nextBoolean()) {
        source.setAsideOrMend(name);
      } else if (choice >= 11 && choice <= 13 && exists && !name.equals(other)) {
        rename(name, other);
      } else if (choice == 14 && source.tables.containsKey("a")) {
        changeOnline();
      } else if (choice == 15) {
        source.announce(false);
      } else if (choice >= 16 && choice <= 18) {
        publishAndServe(2);
      } else if (choice == 19) {
        crashAndPublish();
      } else if (choice == 20) {
        source.restartWithout(List.copyOf(source.excluded));
      } else if (choice == 21 || choice == 22) {
        source.restartWithout(someTables());
      } else if (choice == 23) {
        changeOwnList();
      }
    }

    private void rename(String name, String other) {
      String free =
          NAMES.stream().filter(each -> !source.tables.containsKey(each)).findAny().orElse(null);
      if (!source.tables.containsKey(other)) {
        source.rename(name, other);
      } else if (free != null && random.nextBoolean()) {
        source.rename(name, free, other, name);
      } else {
        source.rename(name, "_a_old", other, name, "_a_old", other);
      }
    }

    /** As pt-online-schema-change swaps, or as gh-ost does in two steps. */
    private void changeOnline() {
      ModelSource.Table old = source.tables.get("a");
      source.create("_a_new", old.keyed, false);
      ModelSource.Table rebuilt = source.tables.get("_a_new");
      old.rows.forEach((id, value) -> source.change("_a_new", id, value, true));
      Object identity = old.identity;
      boolean seen = !source.excluded.containsAll(List.of("a", "_a_new"));
      if (random.nextBoolean()) {
        source.rename("a", "_a_old", "_a_new", "a");
      } else {
        source.rename("a", "_a_old");
        if (random.nextBoolean()) {
          source.announce(true);
        }
        source.rename("_a_new", "a");
      }
      rebuilt.identity = seen ? identity : new Object();
      source.drop("_a_old");
    }

    private Set<String> someTables() {
      Set<String> names = new TreeSet<>();
      LISTED.stream()
          .filter(name -> random.nextInt(name.startsWith("_") ? 2 : 6) == 0)
          .forEach(names::add);
      if (names.contains("a")) {
        // A list that excludes a table excludes its shadows too.
        names.addAll(List.of("_a_new", "_a_old"));
      }
      anyListed |= !names.isEmpty();
      return names;
    }

    private void changeOwnList() {
      source.write(MARKER, false, 1);
      settled = tasks.run().size();
      Set<String> names = someTables();
      source.story.add("the publisher restarts without " + names);
      leftOut.put((long) topic.records.size(), names);
      tasks.set(
          "table.exclude.list",
          names.stream().map(name -> "shop\\." + name).collect(Collectors.joining(",")));
      source.announce(true);
    }

    private void publishAndServe(int rows) {
      tasks.run();
      if (tasks.request != null) {
        source.serve(tasks.request, rows);
      }
    }

    private void crashAndPublish() {
      List<String> whole = tasks.run();
      int kept = settled + random.nextInt(whole.size() - settled + 1);
      tasks.published.subList(kept, whole.size()).clear();
      assertThat(tasks.run()).as("after a restart behind event %d", kept).isEqualTo(whole);
    }

    private boolean wanted(Change change) {
      return change.captured()
          && !leftOut.floorEntry(change.offset()).getValue().contains(change.name());
    }

    void check() {
      List<Event> events = tasks.published.stream().map(Event::of).toList();
      Map<Long, Change> wanted = new HashMap<>();
      source.changes.stream().filter(this::wanted).forEach(each -> wanted.put(each.offset(), each));
      NavigableMap<Long, Object> published = new TreeMap<>();
      for (Event event : events) {
        Change change = wanted.get(event.offset());
        if (event.op().equals("r")) {
          published.put(event.offset(), source.copies.get(event.offset()));
        } else {
          assertThat(change).as("the change behind %s", event).isNotNull();
          assertThat(event.name() + event.op()).isEqualTo(change.name() + change.op());
          assertThat(published.ceilingKey(event.offset())).as("once and in order").isNull();
          published.put(event.offset(), change.table());
        }
      }
      Set<Object> behind = checkChanges(published);
      if (stop != null) {
        assertThat(anyListed).as("a table was left out before this stop: %s", stop).isTrue();
        assertThat(republishes).as("the publisher may not stop: %s", stop).isFalse();
        assertThat(stop).contains("event.processing.failure.handling.mode=warn");
      } else {
        checkRows(events, behind);
      }
    }

    /** Returns the tables that had a change without an event after they had had events. */
    private Set<Object> checkChanges(NavigableMap<Long, Object> published) {
      Set<Object> behind = new HashSet<>();
      long end = stop == null ? Long.MAX_VALUE : published.isEmpty() ? 0 : published.lastKey();
      for (Change change : source.changes) {
        boolean known = published.headMap(change.offset()).containsValue(change.table());
        if (wanted(change)) {
          // Until a table has had an event, its snapshot stands for its changes.
          assertThat(
                  published.containsKey(change.offset())
                      || (snapshots && !known)
                      || change.offset() > end)
              .as("%s has an event", change)
              .isTrue();
        } else if (known) {
          behind.add(change.table());
          assertThat(
                  republishes || !published.tailMap(change.offset()).containsValue(change.table()))
              .as("its table has no more events after %s went without one", change)
              .isTrue();
        }
      }
      return behind;
    }

    private void checkRows(List<Event> events, Set<Object> behind) {
      List<Long> values = events.stream().map(Event::value).toList();
      List<String> inScope = new ArrayList<>(source.tables.keySet());
      inScope.removeAll(source.excluded);
      inScope.removeAll(leftOut.lastEntry().getValue());
      for (String name : inScope) {
        ModelSource.Table table = source.tables.get(name);
        assertThat(republishes || !behind.contains(table.identity))
            .as("%s is back with changes missing, and the publisher has not stopped", name)
            .isTrue();
        if (!table.setAside && (snapshots || behind.contains(table.identity))) {
          assertThat(values).as("the rows of %s", name).containsAll(table.rows.values());
        }
      }
    }
  }
}

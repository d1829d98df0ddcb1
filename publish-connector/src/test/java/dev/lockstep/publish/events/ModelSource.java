package dev.lockstep.publish.events;

import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.value.Row;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * A database and the source that captures it. As in a real stream, a layout precedes a table's
 * first change after DDL, and a schema record comes only when the source gets round to it.
 */
final class ModelSource {
  private static final Map<String, TableDefinition> DEFINITIONS = new HashMap<>();

  /** A table, whichever name it has. Each value in its rows is written only once. */
  static final class Table {
    final NavigableMap<Long, Long> rows = new TreeMap<>();
    final boolean keyed;
    Object identity = new Object();
    boolean setAside;

    Table(boolean keyed) {
      this.keyed = keyed;
    }
  }

  /**
   * One row's change.
   *
   * @param offset its place in the stream, or if the source left it out, that of the next record
   */
  record Change(String name, Object table, String op, long offset, boolean captured) {}

  final Map<String, Table> tables = new TreeMap<>();
  final List<Change> changes = new ArrayList<>();
  final List<String> story = new ArrayList<>();
  final Set<String> excluded = new TreeSet<>();

  /** The table whose rows each record of copied rows holds, by its offset. */
  final Map<Long, Object> copies = new HashMap<>();

  private final Topic topic;
  private final Set<String> laidOut = new HashSet<>();
  private final Set<String> stale = new TreeSet<>();
  private Topic.Run run;
  private boolean announced;
  private long lastValue;

  ModelSource(Topic topic) {
    this.topic = topic;
    this.run = topic.runWithout(1);
  }

  /** A table from before the stream. */
  void existing(String name, boolean keyed, int rows) {
    Table table = new Table(keyed);
    for (long id = 1; id <= rows; id++) {
      table.rows.put(id, ++lastValue);
    }
    tables.put(name, table);
  }

  void restartWithout(Collection<String> names) {
    story.add("the source restarts without " + names);
    excluded.clear();
    excluded.addAll(names);
    run = topic.runWithout(run.at(), excluded.toArray(String[]::new));
    laidOut.clear();
    announced = false;
  }

  /** One transaction, which inserts each of these rows, or else deletes or updates it. */
  void write(String name, boolean deletes, long... ids) {
    for (int i = 0; i < ids.length; i++) {
      boolean gone = deletes && tables.get(name).rows.containsKey(ids[i]);
      change(name, ids[i], gone ? null : ++lastValue, i == ids.length - 1);
    }
  }

  void change(String name, long id, Long value, boolean last) {
    Table table = tables.get(name);
    Long old = value == null ? table.rows.remove(id) : table.rows.put(id, value);
    boolean captured = !excluded.contains(name);
    if (captured && laidOut.add(name)) {
      run.layout(definition(name));
    }
    String op = old == null ? "c" : value == null ? "d" : "u";
    changes.add(new Change(name, table.identity, op, topic.records.size(), captured));
    story.add("%d: %s %s %d".formatted(topic.records.size(), name, op, id));
    Row before = old == null ? null : new Row(id, old);
    Row after = value == null ? null : new Row(id, value);
    if (!captured) {
      run.passOver();
    } else if (last) {
      run.commit(definition(name), before, after);
    } else {
      run.part(definition(name), before, after);
    }
  }

  void create(String name, boolean keyed, boolean ifNotExists) {
    tables.putIfAbsent(name, new Table(keyed));
    ddl("CREATE TABLE " + (ifNotExists ? "IF NOT EXISTS " : "") + name + " (v BIGINT)", name);
  }

  void drop(String name) {
    tables.remove(name);
    ddl("DROP TABLE " + name, name);
  }

  void setAsideOrMend(String name) {
    Table table = tables.get(name);
    table.setAside = !table.setAside;
    ddl("ALTER TABLE " + name + " ENGINE=" + (table.setAside ? "MyISAM" : "InnoDB"), name);
  }

  /** Takes each old name, followed by its new one. */
  void rename(String... names) {
    List<String> steps = new ArrayList<>();
    for (int i = 0; i < names.length; i += 2) {
      Table table = tables.remove(names[i]);
      tables.put(names[i + 1], table);
      steps.add(names[i] + " TO " + names[i + 1]);
      if (excluded.containsAll(List.of(names))) {
        // No reader of the stream can tell this table from a new one.
        table.identity = new Object();
      }
    }
    ddl("RENAME TABLE " + String.join(", ", steps), names);
  }

  private void ddl(String sql, String... names) {
    story.add(topic.records.size() + ": " + sql);
    laidOut.removeAll(List.of(names));
    stale.addAll(List.of(names));
    if (excluded.containsAll(List.of(names))) {
      run.passOver();
    } else {
      run.ddl(sql);
    }
  }

  /** Writes the definitions that are due: all of them at first, or when they are asked for. */
  void announce(boolean all) {
    boolean complete = all || !announced;
    List<String> names =
        tables.keySet().stream()
            .filter(name -> !excluded.contains(name) && (complete || stale.contains(name)))
            .toList();
    story.add(topic.records.size() + (complete ? ": catalog " : ": schemas ") + names);
    run.schemas(
        complete,
        names.stream().filter(name -> !tables.get(name).setAside).map(this::definition).toList(),
        names.stream().filter(name -> tables.get(name).setAside).map(Topic::id).toList());
    stale.clear();
    announced = true;
  }

  /** Sends one chunk for each table that is asked for. */
  void serve(Request request, int rows) {
    request.needs().forEach(need -> stale.add(need.table().name()));
    announce(request.catalog());
    for (Request.Need need : request.needs()) {
      String name = need.table().name();
      Table table = tables.get(name);
      if (need.kind() != Request.Kind.COPY
          || table == null
          || table.setAside
          || excluded.contains(name)) {
        continue;
      }
      Long after =
          need.keys().after() == null || !table.keyed ? null : (Long) need.keys().after().get(0);
      List<Long> rest = List.copyOf(table.rows.tailMap(after == null ? 0 : after, false).keySet());
      Long upTo = table.keyed && rest.size() > rows ? rest.get(rows - 1) : null;
      Stream<Long> ids = upTo == null ? rest.stream() : rest.stream().limit(rows);
      story.add(
          "%d: chunk of %s after %s to %s".formatted(topic.records.size(), name, after, upTo));
      copies.put(topic.records.size() + 1L, table.identity);
      run.chunk(
          definition(name),
          after,
          upTo,
          ids.map(id -> new Row(id, table.rows.get(id))).toArray(Row[]::new));
    }
  }

  private TableDefinition definition(String name) {
    String first = tables.get(name).keyed ? "`id`" : "`n`";
    return DEFINITIONS.computeIfAbsent(
        name + first,
        unused -> Topic.table(name, first + " bigint NOT NULL", "`v` bigint NOT NULL"));
  }
}

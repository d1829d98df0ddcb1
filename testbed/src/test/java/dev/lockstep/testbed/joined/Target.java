package dev.lockstep.testbed.joined;

import static java.util.stream.Collectors.joining;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Sink;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** One sink with the settings drawn for it, and what its owner does on the target. */
final class Target {
  /** The column that the owner adds. */
  static final String OWN = "own";

  enum Rows {
    ALL,
    NAMED,
    WILDCARD
  }

  /**
   * A value that only the target has, and which must stay there or be saved. The source's {@code
   * TRUNCATE} may take it. If the sink had no way to know of it, so may a rebuild.
   */
  record Claim(String value, Table table, int truncations, int rebuilds, boolean knowable) {
    Claim(String value, Table table, boolean knowable) {
      this(value, table, table.truncations, table.rebuildsWithAncestors(), knowable);
    }

    boolean holds() {
      return truncations == table.truncations
          && (knowable || rebuilds == table.rebuildsWithAncestors());
    }
  }

  final Sink sink;
  final Binlog binlog;
  final List<Claim> claims = new ArrayList<>();

  /** Only such a target is damaged. On any other, a mismatch fails the task. */
  final boolean repairs;

  Columns columns;
  Rows rows;

  /** The first eras whose secrets, and whose rows of the other tenant, it must never get. */
  int columnsSince = 1;

  int rowsSince = 1;

  boolean started;
  boolean running;

  /** Whether it has damage that no checksum need have found yet. */
  boolean damaged;

  /** Whether it has a new shape, which it takes only once the source has answered its request. */
  boolean reshaped;

  /**
   * Whether it has missed a part of the stream, and so has had to guess where columns came from.
   */
  boolean hadGap;

  private final Set<String> filtered = new TreeSet<>();
  private final String database;
  private final Shop shop;
  private final History history;

  Target(Pipeline pipeline, Sink sink, Shop shop, History history) {
    this.sink = sink;
    this.shop = shop;
    this.history = history;
    database = pipeline.database();
    binlog = new Binlog(sink.target(), sink.database());
    columns = history.oneOf(List.of(Columns.values()));
    rows = history.oneOf(List.of(Rows.values()));
    repairs = history.oneIn(2);
    sink.set("checksum.on.mismatch", repairs ? "repair" : "fail");
    // With a state database of its own, each row event in the shared binlog is one sink's.
    sink.set("state.database", stateDatabase());
  }

  String stateDatabase() {
    return sink.database() + "_state";
  }

  void note(String what) {
    history.note(sink.database(), what);
  }

  /** Starts or restarts the sink. Its first config goes by the names of that moment. */
  void start() {
    if (!started) {
      configureColumns();
      configureRows();
    }
    note(
        Stream.of(
                "column.exclude.list",
                "column.include.list",
                "row.filter",
                "apply.delay.ms",
                "existing.tables",
                "checksum.on.mismatch")
            .filter(sink.connector().config()::containsKey)
            .map(key -> key + "=" + sink.connector().config().get(key))
            .collect(joining("  ", "start with ", "")));
    sink.start();
    started = true;
    running = true;
  }

  void stop() {
    note("stop");
    sink.connector().stop();
    running = false;
  }

  void configureColumns() {
    columns.configure(sink.connector(), database, shop);
  }

  /** With named filters, this gives an entry to each table that has come since. */
  void configureRows() {
    shop.all().forEach(table -> filtered.add(table.name));
    sink.set(
        "row.filter",
        switch (rows) {
          case ALL -> null;
          case WILDCARD -> database + ".*: tenant = 1";
          case NAMED ->
              filtered.stream()
                  .map(t -> database + "." + t + ": tenant = 1")
                  .collect(joining("; "));
        });
  }

  /** Whether the table, or one that cascades to it, has a name that no filter covers. */
  boolean lacksFilter(Table table) {
    return rows == Rows.NAMED && table.withAncestors().anyMatch(t -> !filtered.contains(t.name));
  }

  /** Without a key, the owner's values cannot stay with their rows. */
  boolean setsAside(Table table) {
    return !table.innoDb || lacksFilter(table) || (!table.keyed && columnsOf(table).contains(OWN));
  }

  /** Loads the source's first rows in this sink's shape, and spoils them. */
  void prepareAdoption() {
    sink.set("existing.tables", "adopt").target().execute("CREATE DATABASE " + sink.database());
    for (Table table : shop.all()) {
      boolean withSecret = columns == Columns.ALL;
      execute(table.firstDefinition(withSecret), shop.firstRows(table, withSecret));
      if (rows != Rows.ALL) {
        execute("DELETE FROM " + table.name + " WHERE tenant <> 1");
      }
      if (!history.oneIn(3)) {
        spoil(table, true);
      }
    }
  }

  void damage(Table table) {
    damaged = true;
    spoil(table, false);
  }

  private void spoil(Table table, boolean knowable) {
    int number = history.fresh();
    String note = "stray-" + number + ";";
    sql(
        "INSERT INTO %s (id, tenant, note, parent%s) VALUES (%d, 1, '%s', 1%s)"
            .formatted(
                table.name,
                table.serial == null ? "" : ", " + table.serial,
                -number,
                note,
                table.serial == null ? "" : ", " + -number),
        history
            .oneOf(
                List.of(
                    "UPDATE %s SET note = 'wrong' WHERE id > 0 AND id %% 5 = 2",
                    "UPDATE %s SET doc = CAST(CAST(doc AS CHAR) AS JSON)",
                    "DELETE FROM %s WHERE id > 3 AND id %% 5 = 2"))
            .formatted(table.name));
    claims.add(new Claim(note, table, knowable));
  }

  /** Gives a table the owner's column, with a value in one of the rows that last. */
  void addOwnColumn(Table table) {
    if (table.keyed && !columnsOf(table).contains(OWN)) {
      String value = "own-" + history.fresh() + ";";
      sql(
          "ALTER TABLE %s ADD %s VARCHAR(20)".formatted(table.name, OWN),
          "UPDATE %s SET %s = '%s' WHERE id = 2".formatted(table.name, OWN, value));
      claims.add(new Claim(value, table, true));
    }
  }

  /**
   * A new filter may hide rows of a table that may hold rows of its own. The sink can neither save
   * nor delete those, so it asks the owner to take them away and to restart it.
   */
  void removeHiddenRowsIfAsked() {
    if (rows == Rows.ALL || rowsSince == 1) {
      return;
    }
    List<String> deletes =
        sink.tableStatus().entrySet().stream()
            .filter(row -> row.getValue().text("reason").contains("row.filter hides some of them"))
            .map(row -> "FROM %s.%s WHERE tenant <> 1".formatted(sink.database(), row.getKey()))
            .filter(hidden -> !sink.target().column("SELECT 1 " + hidden).isEmpty())
            .map(hidden -> "DELETE " + hidden)
            .toList();
    if (!deletes.isEmpty()) {
      sql(deletes.toArray(String[]::new));
      start();
    }
  }

  List<String> columnsOf(Table table) {
    return Contents.columns(sink.target(), sink.database(), table.name);
  }

  private void sql(String... statements) {
    Stream.of(statements).forEach(this::note);
    execute(statements);
  }

  /** The owner's writes stay out of the binlog, so that it shows only what the sink wrote. */
  private void execute(String... statements) {
    sink.target()
        .execute(
            Stream.concat(
                    Stream.of(
                        "USE " + sink.database(), "SET foreign_key_checks = 0, sql_log_bin = 0"),
                    Stream.of(statements))
                .toArray(String[]::new));
  }
}

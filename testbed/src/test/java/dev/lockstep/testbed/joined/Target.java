package dev.lockstep.testbed.joined;

import static java.util.stream.Collectors.joining;

import dev.lockstep.testbed.joined.Platform.Database;
import dev.lockstep.testbed.joined.Platform.Sink;
import dev.lockstep.testbed.joined.Platform.Status;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** One sink with the settings drawn for it, and what its owner does on the target. */
final class Target {
  /** The column that the owner adds. */
  static final String OWN = "own";

  /** The name that a sink may change by {@code table.rename}, or leave out for a while. */
  private static final String SPECIAL = "users";

  enum Rows {
    ALL,
    NAMED,
    WILDCARD
  }

  /**
   * A value that only the target has, and which must stay there or be saved. A TRUNCATE or a recopy
   * may take it. If the sink had no way to know of it, so may DDL.
   */
  record Claim(String value, Table table, int clearings, int migrations, boolean knowable) {
    Claim(String value, Table table, boolean knowable) {
      this(value, table, table.clearings, table.migrationsWithAncestors(), knowable);
    }

    boolean holds() {
      return clearings == table.clearings
          && (knowable || migrations == table.migrationsWithAncestors());
    }
  }

  final Sink sink;
  final Database copy;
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

  private final Map<String, Object> settings = new TreeMap<>();
  private final Map<String, String> renames;
  private final Set<String> filtered = new TreeSet<>();
  private final Shop shop;
  private final History history;

  Target(Sink sink, Shop shop, History history) {
    this.sink = sink;
    this.shop = shop;
    this.history = history;
    copy = sink.copy();
    columns = history.oneOf(List.of(Columns.values()));
    rows = history.oneOf(List.of(Rows.values()));
    repairs = history.oneIn(2);
    set("checksum.on.mismatch", repairs ? "repair" : "fail");
    set("displaced.max.bytes", history.oneIn(4) ? 1 : null);
    renames = history.oneIn(3) ? Map.of(SPECIAL, "people") : Map.of();
    renames.forEach(
        (from, to) ->
            set(
                "table.rename",
                "%s.%s:%s.%s".formatted(shop.database.name(), from, copy.name(), to)));
  }

  void set(String key, Object value) {
    settings.compute(key, (same, old) -> value);
    sink.set(key, value);
  }

  String nameOf(Table table) {
    return renames.getOrDefault(table.name, table.name);
  }

  void note(String what) {
    history.note(sink.name(), what);
  }

  /** Starts or restarts the sink. Its first config goes by the names of that moment. */
  void start() {
    if (!started) {
      configureColumns();
      configureRows();
    }
    note("start with " + settings);
    sink.start();
    started = true;
    running = true;
  }

  void stop() {
    note("stop");
    sink.stop();
    running = false;
  }

  void configureColumns() {
    columns.configure(this::set, shop);
  }

  /** With named filters, this gives an entry to each table that has come since. */
  void configureRows() {
    String database = shop.database.name();
    shop.all().forEach(table -> filtered.add(table.name));
    set(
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

  /** A filter that names a table which the lists leave out would count as a typing error. */
  void leaveOutOrTakeBack() {
    boolean takes = settings.containsKey("table.exclude.list") || rows == Rows.NAMED;
    set("table.exclude.list", takes ? null : shop.database.name() + "\\." + SPECIAL);
  }

  /** The source's tables that the sink's lists take at the moment. */
  List<Table> tables() {
    return shop.all().stream()
        .filter(table -> !table.name.equals(SPECIAL) || !settings.containsKey("table.exclude.list"))
        .toList();
  }

  boolean replicates(Table table) {
    return tables().contains(table) && !setsAside(table);
  }

  /** Whether the table, or one that cascades to it, has a name that no filter covers. */
  boolean lacksFilter(Table table) {
    return rows == Rows.NAMED && table.withAncestors().anyMatch(t -> !filtered.contains(t.name));
  }

  /** Without a key, the owner's values cannot stay with their rows. */
  boolean setsAside(Table table) {
    return !table.innoDb || lacksFilter(table) || (!table.keyed && columnsOf(table).contains(OWN));
  }

  /**
   * Loads the source's first rows in this sink's shape, and spoils them. Some foreign keys get
   * another name, so that the sink has to alter tables between its commits.
   */
  void prepareAdoption() {
    set("existing.tables", "adopt");
    boolean withSecret = columns == Columns.ALL;
    for (Table table : shop.all()) {
      String name = nameOf(table);
      String constraint = history.oneIn(2) ? "CONSTRAINT of_" + name + " " : "";
      copy.execute(
          table.firstDefinition(name, withSecret).replace("FOREIGN", constraint + "FOREIGN"),
          shop.firstRows(table, name, withSecret));
      if (rows != Rows.ALL) {
        copy.execute("DELETE FROM " + name + " WHERE tenant <> 1");
      }
      if (!history.oneIn(3)) {
        spoil(table, true);
      }
    }
  }

  /** A first config, and the tables to adopt, go by the source's definitions of that moment. */
  boolean hasTakenItsTables() {
    if (!started) {
      return true;
    }
    Collection<Status> tables = sink.status().values();
    Predicate<Status> adopted =
        table -> !table.state().equals("copying") || table.reason().contains("being reconciled");
    return tables.size() == shop.all().size()
        && (!settings.containsKey("existing.tables") || tables.stream().allMatch(adopted));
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
                nameOf(table),
                table.serial == null ? "" : ", " + table.serial,
                -number,
                note,
                table.serial == null ? "" : ", " + -number),
        history
            .oneOf(
                List.of(
                    "UPDATE %s SET note = 'wrong' WHERE id > 0 AND id %% 5 = 2",
                    // The row began with a document that has the same text and another type.
                    "UPDATE %s SET doc = " + Shop.document(3) + " WHERE id = 2",
                    "DELETE FROM %s WHERE id > 3 AND id %% 5 = 2"))
            .formatted(nameOf(table)));
    claims.add(new Claim(note, table, knowable));
  }

  /** Gives a table the owner's column, with a value in one of the rows that last. */
  void addOwnColumn(Table table) {
    if (table.keyed && !columnsOf(table).contains(OWN)) {
      String value = "own-" + history.fresh() + ";";
      sql(
          "ALTER TABLE %s ADD %s VARCHAR(20)".formatted(nameOf(table), OWN),
          "UPDATE %s SET %s = '%s' WHERE id = 2".formatted(nameOf(table), OWN, value));
      claims.add(new Claim(value, table, true));
    }
  }

  /** Does what {@code table_status} asks of the owner, where rows cannot be saved. */
  void followAdvice() {
    Map<String, Status> statuses = sink.status();
    if (settings.containsKey("displaced.max.bytes")
        && statuses.values().stream()
            .anyMatch(row -> row.reason().contains("displaced.max.bytes"))) {
      set("displaced.max.bytes", null);
      start();
    } else {
      removeHiddenRows(statuses);
    }
  }

  /**
   * A new filter may hide rows of a table that may hold rows of its own. The sink can neither save
   * nor delete those, so it asks the owner to take them away and to restart it.
   */
  private void removeHiddenRows(Map<String, Status> statuses) {
    if (rows == Rows.ALL || rowsSince == 1) {
      return;
    }
    String[] deletes =
        statuses.entrySet().stream()
            .filter(row -> row.getValue().reason().contains("row.filter hides some of them"))
            .map(Map.Entry::getKey)
            .filter(table -> copy.rows(table).stream().anyMatch(row -> !isOurs(row)))
            .map(table -> "DELETE FROM " + table + " WHERE tenant <> 1")
            .toArray(String[]::new);
    if (deletes.length > 0) {
      sql(deletes);
      start();
    }
  }

  static boolean isOurs(Map<String, String> row) {
    return "1".equals(row.get("tenant"));
  }

  List<String> columnsOf(Table table) {
    return copy.columns(nameOf(table));
  }

  private void sql(String... statements) {
    Stream.of(statements).forEach(this::note);
    copy.execute(statements);
  }
}

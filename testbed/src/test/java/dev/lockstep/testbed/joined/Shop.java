package dev.lockstep.testbed.joined;

import static java.util.stream.Collectors.joining;

import dev.lockstep.testbed.joined.Platform.Database;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The source's tables, and the application that writes to them. All tables begin with the same
 * columns. The rows 1 to 3 of each belong to tenant 1 and are never deleted, and no random write
 * touches a negative id. So the test can tell which values must last.
 *
 * <p>{@link #countHit} may run on another thread, so DDL holds this object's monitor.
 */
final class Shop {
  /** The note of tenant 1's rows. */
  static final String OUR_NOTE = "tenant one";

  private static final int FIRST_ROWS = 16;

  /** Pairs of values with the same text and different types. */
  private static final List<String> TYPED =
      List.of(
          "DATE'2030-01-31'",
          "'2030-01-31'",
          "1.5",
          "1.5e0",
          "x'00ff'",
          "'base64:type15:AP8='",
          "TIME'09:30:00'",
          "'09:30:00.000000'");

  final Database database;
  final List<Table> tables = new ArrayList<>();
  final List<Table> dropped = new ArrayList<>();
  final Unpublished unpublished;

  /** No DDL touches it, so a pattern that names it always matches something. */
  final Table steady = new Table("steady", 0, true, null);

  private final History history;
  private final Marks marks;
  private final Random hits;

  Shop(Database database, History history, Marks marks) {
    this.database = database;
    this.history = history;
    this.marks = marks;
    hits = history.fork();
    unpublished = new Unpublished(database);
    Table accounts = new Table("accounts", 1, true, null);
    Table orders = new Table("orders", 2, true, accounts);
    tables.addAll(
        List.of(
            accounts,
            orders,
            new Table("items", 3, true, orders),
            new Table("users", 4, true, null),
            new Table("visits", 5, false, null)));
    for (Table table : all()) {
      database.execute(table.firstDefinition(table.name, true), firstRows(table, table.name, true));
    }
  }

  List<Table> all() {
    return Stream.concat(tables.stream(), Stream.of(steady)).toList();
  }

  void sql(String... statements) {
    for (String statement : statements) {
      history.note("source", statement.replaceFirst("(VALUES .{100}).+", "$1…"));
    }
    database.execute(statements);
  }

  /** The rows that a table begins with. A child's tenant need not be its parent's. */
  String firstRows(Table table, String in, boolean withSecret) {
    int shift = (int) table.withAncestors().count();
    return IntStream.rangeClosed(1, FIRST_ROWS)
        .mapToObj(
            id -> {
              int tenant = id > 3 && (id / shift) % 2 == 1 ? 2 : 1;
              return "(%d, %d, %d, '%s', %s, %d%s)"
                  .formatted(
                      id,
                      table.home,
                      tenant,
                      noteOf(tenant),
                      document(id),
                      id,
                      withSecret ? ", '" + marks.of(Marks.SECRET) + "'" : "");
            })
        .collect(
            joining(
                ", ",
                "INSERT INTO %s (id, home, tenant, note, doc, parent%s) VALUES "
                    .formatted(in, withSecret ? ", " + table.secret : ""),
                ""));
  }

  /** Inserts a row of tenant 1 that no random write will touch, and gives its note. */
  String insertLasting(Table table) {
    int number = history.fresh();
    String note = "row-" + number + ";";
    sql(insert(table, -number, 1, note, "1"));
    return note;
  }

  /** The write that runs all the time. The history leaves it out. */
  synchronized void countHit() {
    database.execute(
        "UPDATE %s SET hits = %d WHERE id = %d"
            .formatted(
                tables.get(hits.nextInt(tables.size())).name,
                hits.nextInt(1_000_000),
                1 + hits.nextInt(3)));
  }

  /** Runs a transaction over several tables, and perhaps a statement that cascades. */
  synchronized void write() {
    List<String> transaction = new ArrayList<>(List.of("BEGIN"));
    for (int i = history.below(4); i >= 0; i--) {
      Table table = history.oneOf(tables);
      String change = history.oneIn(3) && descendants(table).isEmpty() ? remove(table) : add(table);
      if (table.innoDb) {
        transaction.add(change);
      } else {
        sql(change);
      }
    }
    transaction.add("COMMIT");
    sql(transaction.toArray(String[]::new));
    Table table = history.oneOf(tables);
    unpublished.excuse(descendants(table), () -> sql(remove(table)));
  }

  List<Table> descendants(Table table) {
    return tables.stream().filter(t -> t.withAncestors().skip(1).anyMatch(table::equals)).toList();
  }

  /** A statement that adds or changes rows, and leaves all keys in place. */
  private String add(Table table) {
    int tenant = 1 + history.below(2);
    return switch (history.below(4)) {
      case 0, 1 -> insert(table, history.fresh(), tenant, noteOf(tenant), someParent(table));
      case 2 ->
          "UPDATE %s SET %s = '%s', doc = %s WHERE id %% 3 = %d AND id > 0"
              .formatted(
                  table.name,
                  table.secret,
                  marks.of(Marks.SECRET),
                  document(history.below(100)),
                  history.below(3));
      default ->
          "UPDATE %s SET tenant = %d, note = '%s' WHERE %s"
              .formatted(table.name, tenant, noteOf(tenant), someRows());
    };
  }

  /** A statement that takes keys away. */
  private String remove(Table table) {
    return history.oneIn(2)
        ? "UPDATE %s SET id = %d WHERE %s ORDER BY id LIMIT 1"
            .formatted(table.name, history.fresh(), someRows())
        : "DELETE FROM %s WHERE %s ORDER BY id LIMIT 2".formatted(table.name, someRows());
  }

  private String insert(Table table, int id, int tenant, String note, String parent) {
    return "INSERT INTO %s (id, home, tenant, note, %s, doc, parent) VALUES (%d, %d, %d, '%s', '%s', %s, %s)"
        .formatted(
            table.name,
            table.secret,
            id,
            table.home,
            tenant,
            note,
            marks.of(Marks.SECRET),
            document(history.below(100)),
            parent);
  }

  private String someRows() {
    return "id > 3 AND id % 7 = " + history.below(7);
  }

  private String someParent(Table table) {
    return table.parent == null
        ? "NULL"
        : history.oneOf(
            database.rows(table.parent.name).stream()
                .map(row -> row.get("id"))
                .filter(id -> !id.startsWith("-"))
                .sorted()
                .toList());
  }

  private String noteOf(int tenant) {
    return tenant == 1 ? OUR_NOTE : marks.of(Marks.OTHER_TENANT);
  }

  static String document(int number) {
    return "JSON_OBJECT('v', %s)".formatted(TYPED.get(number % TYPED.size()));
  }
}

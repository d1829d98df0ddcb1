package dev.lockstep.testbed.joined;

import static java.util.stream.Collectors.joining;

import dev.lockstep.testbed.Pipeline;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The source's tables, and the application that writes to them. All tables begin with the same
 * columns. The rows 1 to 3 of each belong to tenant 1 and are never deleted, and no random write
 * touches a negative id. So the test can tell which values must last.
 */
final class Shop {
  /** The note of tenant 1's rows. */
  static final String OUR_NOTE = "tenant one";

  private static final int FIRST_ROWS = 24;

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

  final List<Table> tables = new ArrayList<>();
  final List<Table> dropped = new ArrayList<>();

  /** No DDL touches it, so a pattern that names it always matches something. */
  final Table steady = new Table("steady", true, null);

  private final Pipeline pipeline;
  private final History history;
  private final Marks marks;

  Shop(Pipeline pipeline, History history, Marks marks) {
    this.pipeline = pipeline;
    this.history = history;
    this.marks = marks;
    Table accounts = new Table("accounts", true, null);
    Table orders = new Table("orders", true, accounts);
    tables.addAll(
        List.of(
            accounts,
            orders,
            new Table("items", true, orders),
            new Table("users", true, null),
            new Table("visits", false, null)));
    all().forEach(table -> pipeline.sql(table.firstDefinition(true), firstRows(table, true)));
  }

  List<Table> all() {
    return Stream.concat(tables.stream(), Stream.of(steady)).toList();
  }

  void sql(String... statements) {
    for (String statement : statements) {
      history.note("source", statement.replaceFirst("(VALUES .{150}).+", "$1…"));
    }
    pipeline.sql(statements);
  }

  /** The rows that a table begins with. A child's tenant need not be its parent's. */
  String firstRows(Table table, boolean withSecret) {
    int shift = (int) table.withAncestors().count();
    return IntStream.rangeClosed(1, FIRST_ROWS)
        .mapToObj(
            id -> {
              int tenant = id > 3 && (id / shift) % 2 == 1 ? 2 : 1;
              return "(%d, %d, '%s', %s, %d%s)"
                  .formatted(
                      id,
                      tenant,
                      noteOf(tenant),
                      document(id),
                      id,
                      withSecret ? ", '" + marks.of(Marks.SECRET) + "'" : "");
            })
        .collect(
            joining(
                ", ",
                "INSERT INTO %s (id, tenant, note, doc, parent%s) VALUES "
                    .formatted(table.name, withSecret ? ", " + table.secret : ""),
                ""));
  }

  /** Inserts a row of tenant 1 that no random write will touch, and gives its note. */
  String insertLasting(Table table) {
    int number = history.fresh();
    String note = "row-" + number + ";";
    sql(
        "INSERT INTO %s (id, tenant, note, parent, %s) VALUES (%d, 1, '%s', 1, '%s')"
            .formatted(table.name, table.secret, -number, note, marks.of(Marks.SECRET)));
    return note;
  }

  void write() {
    for (int i = history.below(4); i >= 0; i--) {
      sql(change(history.oneOf(tables)));
    }
  }

  private String change(Table table) {
    int tenant = 1 + history.below(2);
    String some = "id > 3 AND id % 7 = " + history.below(7);
    return switch (history.below(6)) {
      case 0, 1 ->
          "INSERT INTO %s (id, tenant, note, %s, doc, parent) VALUES (%d, %d, '%s', '%s', %s, %s)"
              .formatted(
                  table.name,
                  table.secret,
                  history.fresh(),
                  tenant,
                  noteOf(tenant),
                  marks.of(Marks.SECRET),
                  document(history.below(100)),
                  table.parent == null
                      ? "NULL"
                      : "(SELECT MAX(id) FROM %s WHERE id <= %d)"
                          .formatted(table.parent.name, 1 + history.below(FIRST_ROWS)));
      case 2 ->
          "UPDATE %s SET %s = '%s', doc = %s WHERE id %% 3 = %d AND id > 0"
              .formatted(
                  table.name,
                  table.secret,
                  marks.of(Marks.SECRET),
                  document(history.below(100)),
                  history.below(3));
      case 3 ->
          "UPDATE %s SET tenant = %d, note = '%s' WHERE %s"
              .formatted(table.name, tenant, noteOf(tenant), some);
      case 4 ->
          "UPDATE %s SET id = %d WHERE %s ORDER BY id LIMIT 1"
              .formatted(table.name, history.fresh(), some);
      default -> "DELETE FROM %s WHERE %s ORDER BY id LIMIT 2".formatted(table.name, some);
    };
  }

  private String noteOf(int tenant) {
    return tenant == 1 ? OUR_NOTE : marks.of(Marks.OTHER_TENANT);
  }

  private static String document(int number) {
    return "JSON_OBJECT('v', %s)".formatted(TYPED.get(number % TYPED.size()));
  }
}

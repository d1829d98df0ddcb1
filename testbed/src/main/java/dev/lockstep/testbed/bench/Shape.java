package dev.lockstep.testbed.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/**
 * The tables that a benchmark runs on, and its transaction: two updates, a delete and an insert on
 * uniformly random keys.
 */
enum Shape {
  /** As sysbench makes them: the text is groups of random digits. */
  SYSBENCH(250_000, 100_000) {
    @Override
    String columns() {
      return "id INT NOT NULL PRIMARY KEY, k INT NOT NULL DEFAULT 0, c CHAR(120) NOT NULL DEFAULT"
          + " '', pad CHAR(60) NOT NULL DEFAULT '', KEY (k)";
    }

    @Override
    String values(int id, int rows, SplittableRandom random) {
      return "(%d,%d,'%s','%s')"
          .formatted(id, 1 + random.nextInt(rows), digits(10, random), digits(5, random));
    }

    @Override
    List<String> updates(SplittableRandom random) {
      return List.of("k = k + 1", "c = '" + digits(10, random) + "'");
    }
  },

  /** About 1 KB a row, with JSON, text, a second unique key and a foreign key. */
  WIDE(40_000, 20_000) {
    @Override
    String columns() {
      return "id INT NOT NULL PRIMARY KEY, k INT NOT NULL, code VARCHAR(40) NOT NULL UNIQUE,"
          + " owner INT NOT NULL, amount DECIMAL(12,2), placed DATETIME(3), title VARCHAR(200),"
          + " body TEXT, doc JSON, FOREIGN KEY (owner) REFERENCES owner (id)";
    }

    @Override
    String values(int id, int rows, SplittableRandom random) {
      return "(%d,0,'%d-%s',%d,%d.%02d,'2024-%02d-%02d 10:20:30.456','%s','%s','%s')"
          .formatted(
              id,
              id,
              digits(2, random),
              1 + random.nextInt(OWNERS),
              random.nextInt(100_000),
              random.nextInt(100),
              1 + random.nextInt(12),
              1 + random.nextInt(28),
              words(8, random),
              words(90, random),
              document(random));
    }

    @Override
    List<String> updates(SplittableRandom random) {
      return List.of("k = k + 1, amount = amount + 1", "doc = '" + document(random) + "'");
    }
  };

  static final String DATABASE = "bench";
  static final int TABLES = 4;
  static final int CHANGES_PER_TRANSACTION = 4;
  static final int OWNERS = 100;

  final int rowsPerTable;
  final int transactions;

  Shape(int rowsPerTable, int transactions) {
    this.rowsPerTable = rowsPerTable;
    this.transactions = transactions;
  }

  abstract String columns();

  abstract String values(int id, int rows, SplittableRandom random);

  abstract List<String> updates(SplittableRandom random);

  /** Besides these tables: {@code pulse} times commits, and {@code owner} is the parent. */
  List<String> schema(List<String> tables) {
    List<String> statements = new ArrayList<>();
    statements.add("CREATE DATABASE " + DATABASE);
    statements.add("USE " + DATABASE);
    statements.add("CREATE TABLE pulse (id INT NOT NULL PRIMARY KEY)");
    statements.add("CREATE TABLE owner (id INT NOT NULL PRIMARY KEY)");
    tables.forEach(table -> statements.add("CREATE TABLE " + table + " (" + columns() + ")"));
    return statements;
  }

  /** One transaction's statements, without its commit. */
  String transaction(List<String> tables, int rows, SplittableRandom random) {
    StringBuilder sql = new StringBuilder("BEGIN;");
    for (String update : updates(random)) {
      sql.append(
          "UPDATE %s SET %s WHERE id = %d;"
              .formatted(table(tables, random), update, 1 + random.nextInt(rows)));
    }
    String table = table(tables, random);
    int id = 1 + random.nextInt(rows);
    return sql.append("DELETE FROM %s WHERE id = %d;".formatted(table, id))
        .append("INSERT INTO %s VALUES %s;".formatted(table, values(id, rows, random)))
        .toString();
  }

  private static String table(List<String> tables, SplittableRandom random) {
    return tables.get(random.nextInt(tables.size()));
  }

  private static String digits(int groups, SplittableRandom random) {
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < groups; i++) {
      String group = Long.toString(100_000_000_000L + random.nextLong(100_000_000_000L));
      text.append(i == 0 ? "" : "-").append(group, 1, 12);
    }
    return text.toString();
  }

  /** Words from a vocabulary of 5,000, so that the text compresses about as prose does. */
  private static String words(int count, SplittableRandom random) {
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < count; i++) {
      text.append(Long.toString(random.nextInt(5000) * 7919L + 50_000, 36)).append(' ');
    }
    return text.append('é').toString();
  }

  private static String document(SplittableRandom random) {
    return "{\"tags\": [\"%s\", \"%s\"], \"score\": %d.5, \"stock\": %d, \"note\": \"%s\"}"
        .formatted(
            words(1, random),
            words(1, random),
            random.nextInt(100),
            random.nextInt(1000),
            words(25, random));
  }
}

package dev.lockstep.testbed.bench;

import java.sql.SQLException;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Sysbench's tables and its transaction: two updates, a delete and an insert on random keys. */
record Sysbench(int tableCount, int rowsPerTable, int backlog) implements Dataset {
  static final int CHANGES_PER_TRANSACTION = 4;

  /** Four tables with a million rows in all, and a backlog of 100,000, at a scale of 1. */
  static Sysbench scaled(double scale) {
    return new Sysbench(4, (int) (250_000 * scale), (int) (100_000 * scale));
  }

  List<String> tables() {
    return IntStream.rangeClosed(1, tableCount).mapToObj(i -> "t" + i).toList();
  }

  /** Joins the pattern's texts, with each table's name in place of {@code %s}. */
  String forEachTable(String pattern) {
    return tables().stream().map(pattern::formatted).collect(Collectors.joining());
  }

  /** A condition, to append to another, that each table has such a row. */
  String eachHas(String row) {
    return forEachTable(" AND EXISTS (SELECT 1 FROM " + Source.DATABASE + ".%s WHERE " + row + ")");
  }

  @Override
  public List<String> schema() {
    return tables().stream().map(Sysbench::create).toList();
  }

  static String create(String table) {
    return "CREATE TABLE %s (id INT NOT NULL PRIMARY KEY, k INT NOT NULL DEFAULT 0, c CHAR(120) NOT NULL DEFAULT '', pad CHAR(60) NOT NULL DEFAULT '', KEY (k))"
        .formatted(table);
  }

  @Override
  public void fill(Source source, SplittableRandom random) throws SQLException {
    for (String table : tables()) {
      source.insert(table, rowsPerTable, id -> values(id, random));
    }
  }

  @Override
  public String transaction(int number, SplittableRandom random) {
    String table = anyTable(random);
    int id = anyId(random);
    return "UPDATE %s SET k = k + 1 WHERE id = %d;".formatted(anyTable(random), anyId(random))
        + "UPDATE %s SET c = '%s' WHERE id = %d;"
            .formatted(anyTable(random), Texts.digits(10, random), anyId(random))
        + "DELETE FROM %s WHERE id = %d;".formatted(table, id)
        + "INSERT INTO %s (id, k, c, pad) VALUES %s;".formatted(table, values(id, random));
  }

  private String values(int id, SplittableRandom random) {
    return "(%d,%d,'%s','%s')"
        .formatted(id, anyId(random), Texts.digits(10, random), Texts.digits(5, random));
  }

  private String anyTable(SplittableRandom random) {
    return "t" + (1 + random.nextInt(tableCount));
  }

  private int anyId(SplittableRandom random) {
    return 1 + random.nextInt(rowsPerTable);
  }
}

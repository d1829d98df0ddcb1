package dev.lockstep.testbed.bench;

import java.sql.SQLException;
import java.util.List;
import java.util.SplittableRandom;

/** Sysbench's work, in which every tenth transaction ends with a schema change. */
record Migrations(Sysbench work) implements Dataset {
  static final int TRANSACTIONS_PER_MIGRATION = 10;

  @Override
  public List<String> schema() {
    return work.schema();
  }

  @Override
  public void fill(Source source, SplittableRandom random) throws SQLException {
    work.fill(source, random);
  }

  @Override
  public int backlog() {
    return work.backlog();
  }

  @Override
  public String transaction(int number, SplittableRandom random) {
    return work.transaction(number, random)
        + (number % TRANSACTIONS_PER_MIGRATION == 0
            ? migration(number / TRANSACTIONS_PER_MIGRATION - 1)
            : "");
  }

  /** Five migrations in a row concern one table. */
  private String migration(int number) {
    int series = number / 5;
    String table = "t" + (1 + series % work.tableCount());
    return switch (number % 5) {
      case 0 -> "ALTER TABLE %s ADD added%d VARCHAR(20);".formatted(table, series);
      case 1 -> "CREATE INDEX by_added%2$d ON %1$s (added%2$d);".formatted(table, series);
      case 2 -> "ALTER TABLE %s MODIFY added%d VARCHAR(40);".formatted(table, series);
      case 3 -> Sysbench.create("created" + series) + ";";
      default -> "DROP INDEX by_added%2$d ON %1$s;".formatted(table, series);
    };
  }
}

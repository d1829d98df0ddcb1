package dev.lockstep.testbed.workload;

import dev.lockstep.testbed.server.MySqlServer;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Random;

/**
 * Random inserts, updates, deletes and key changes all over the table {@code items}, and on its hot
 * row, whose id is 0.
 */
public final class Churn {
  private final MySqlServer source;
  private final String table;
  private final int rows;

  private Churn(MySqlServer source, String table, int rows) {
    this.source = source;
    this.table = table;
    this.rows = rows;
  }

  /** Creates the table in a database that exists. Every other id is left free. */
  public static Churn create(MySqlServer source, String database, int rows) {
    String table = database + ".items";
    source.execute(
        "CREATE TABLE " + table + " (id INT PRIMARY KEY, k INT NOT NULL, v VARCHAR(100), KEY (k))",
        "INSERT INTO " + table + " VALUES (0, 0, 'hot')");
    Numbers.fill(source, table, rows, "2 * n, n % 1000, SHA2(n, 256)");
    return new Churn(source, table, rows);
  }

  /** Two writers, at a pace that leaves a small machine room for the rest. */
  public Workload start(long seed) {
    return start(seed, 2, Duration.ofMillis(5));
  }

  public Workload start(long seed, int threads, Duration pause) {
    return Workload.start(source, seed, threads, pause, this::change);
  }

  private boolean change(Statement statement, Random random) throws SQLException {
    for (int left = 1 + random.nextInt(4); left > 0; left--) {
      int id = id(random);
      String value = random.nextInt(10) == 0 ? "NULL" : "'é" + random.nextLong() + "'";
      statement.execute(
          switch (random.nextInt(5)) {
            case 0 -> "INSERT IGNORE INTO %s VALUES (%d, 0, %s)".formatted(table, id, value);
            case 1 -> "UPDATE %s SET k = k + 1, v = %s WHERE id = %d".formatted(table, value, id);
            case 2 -> "DELETE FROM %s WHERE id = %d".formatted(table, id);
            case 3 -> "UPDATE IGNORE %s SET id = %d WHERE id = %d".formatted(table, id(random), id);
            default -> "UPDATE %s SET k = k + 1 WHERE id = 0".formatted(table);
          });
    }
    return true;
  }

  /** Picks an id among the first rows or a little beyond them, but never that of the hot row. */
  private int id(Random random) {
    int margin = 1 + rows / 20;
    int id = random.nextInt(-margin, 2 * rows + margin);
    return id == 0 ? 1 : id;
  }
}

package dev.lockstep.testbed.workload;

import dev.lockstep.testbed.server.MySqlServer;

/** Fills tables from a sequence that the server makes. */
public final class Numbers {
  private static final int PER_TRANSACTION = 50_000;

  private Numbers() {}

  /** Inserts a row for each {@code n} from 1 to count; the values are SQL that may use n. */
  public static void fill(MySqlServer server, String table, int count, String values) {
    for (int first = 1; first <= count; first += PER_TRANSACTION) {
      server.execute(
          "SET cte_max_recursion_depth = " + PER_TRANSACTION,
          """
          INSERT INTO %s WITH RECURSIVE numbers (n) AS
            (SELECT %d UNION ALL SELECT n + 1 FROM numbers WHERE n < %d)
          SELECT %s FROM numbers
          """
              .formatted(table, first, Math.min(count, first + PER_TRANSACTION - 1), values));
    }
  }
}

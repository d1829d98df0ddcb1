package dev.lockstep.testbed.workload;

import dev.lockstep.testbed.server.MySqlServer;
import java.time.Duration;
import java.util.List;

/** Tables tied by cascades, one to itself and one without a key, and changes that fire them. */
public final class Families {
  private static final List<String> CHANGES =
      List.of(
          "DELETE FROM parent WHERE id = %1$d",
          "UPDATE IGNORE parent SET id = %2$d WHERE id = %1$d",
          "INSERT IGNORE INTO parent VALUES (%1$d)",
          "INSERT IGNORE INTO child VALUES (%1$d, %2$d)",
          "INSERT IGNORE INTO leaf SELECT %2$d, parent, n FROM child WHERE parent = %1$d",
          "DELETE FROM tree WHERE id = %1$d + 100",
          "INSERT IGNORE INTO tree VALUES (%1$d + 100, %2$d)",
          "INSERT IGNORE INTO keyless VALUES (%1$d, 0), (%1$d, 0)",
          "UPDATE keyless SET v = v + 1 WHERE parent = %1$d LIMIT 1",
          "DELETE FROM keyless WHERE parent = %1$d LIMIT 1");

  private final MySqlServer source;
  private final String database;
  private final int size;

  private Families(MySqlServer source, String database, int size) {
    this.source = source;
    this.database = database;
    this.size = size;
  }

  public static Families create(MySqlServer source, String database, int size) {
    String cascade = " ON DELETE CASCADE ON UPDATE CASCADE)";
    source.execute(
        "USE " + database,
        "CREATE TABLE parent (id INT PRIMARY KEY)",
        "CREATE TABLE child (parent INT, n INT, PRIMARY KEY (parent, n), FOREIGN KEY (parent)"
            + " REFERENCES parent (id)"
            + cascade,
        "CREATE TABLE leaf (id INT PRIMARY KEY, parent INT, n INT, FOREIGN KEY (parent, n)"
            + " REFERENCES child (parent, n) ON DELETE SET NULL ON UPDATE CASCADE)",
        "CREATE TABLE tree (id INT PRIMARY KEY, up INT, FOREIGN KEY (up) REFERENCES tree (id)"
            + cascade,
        "CREATE TABLE keyless (parent INT, v INT, FOREIGN KEY (parent) REFERENCES parent (id)"
            + cascade);
    Numbers.fill(source, database + ".parent", size, "2 * n");
    Numbers.fill(source, database + ".child", 2 * size, "n + n % 2, n");
    Numbers.fill(source, database + ".leaf", 2 * size, "n, n + n % 2, n");
    Numbers.fill(source, database + ".tree", 2 * size, "n, NULLIF(n DIV 4, 0)");
    Numbers.fill(source, database + ".keyless", 2 * size, "n + n % 2, 0");
    return new Families(source, database, size);
  }

  public Workload start(long seed) {
    return Workload.start(
        source,
        seed,
        2,
        Duration.ofMillis(20),
        (statement, random) -> {
          statement.execute("USE " + database);
          String change = CHANGES.get(random.nextInt(CHANGES.size()));
          statement.execute(change.formatted(random.nextInt(2 * size), random.nextInt(2 * size)));
          return true;
        });
  }
}

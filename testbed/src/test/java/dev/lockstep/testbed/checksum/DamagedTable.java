package dev.lockstep.testbed.checksum;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.workload.Numbers;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.Stream;

/**
 * A table with one kind of key, to which one kind of damage is done on the target. The load keeps
 * to the rows whose {@code n} ends in 0, so it never writes over the damage.
 */
record DamagedTable(Key key, Damage damage) {
  /** Enough for a pass to need more than one range. */
  private static final int ROWS = 2100;

  private static final String COLUMNS =
      "n INT, v VARCHAR(20), f FLOAT, t DATETIME(6), b LONGBLOB, KEY (n)";
  private static final String VALUES =
      "n, IF(n = 7, '', CONCAT('v', n)), 1, '2024-02-29 12:00:00.5', NULL";

  /** A key's definition, its values for row {@code n}, and values beyond either end. */
  enum Key {
    COMPOSITE("x INT, y CHAR(8), PRIMARY KEY (x, y)", "n % 7, n", "0, ''", "6, 'z'"),
    BINARY("x VARBINARY(16) PRIMARY KEY", "UNHEX(LEFT(SHA2(n, 256), 16))", "x'00'", "x'ffffffff'"),
    COLLATED(
        "x VARCHAR(20) COLLATE utf8mb4_0900_ai_ci PRIMARY KEY",
        "CONCAT(ELT(1 + n % 4, 'b', 'C', 'é', 'F'), n)",
        "'Á'",
        "'Z'"),
    ENUM(
        "x ENUM('z', 'm', 'y', 'b', 'a'), y INT, PRIMARY KEY (x, y)",
        "ELT(1 + n % 3, 'm', 'y', 'b'), n",
        "'z', 1",
        "'a', 1"),
    DESCENDING("x INT, y INT, PRIMARY KEY (x DESC, y)", "n DIV 9, n", "9999, 0", "-1, 0");

    private final String definition;
    private final String values;
    private final String beforeFirst;
    private final String pastLast;

    Key(String definition, String values, String beforeFirst, String pastLast) {
      this.definition = definition;
      this.values = values;
      this.beforeFirst = beforeFirst;
      this.pastLast = pastLast;
    }
  }

  /** A statement on a table, given the keys before its first row and past its last. */
  enum Damage {
    ROW_BEFORE_FIRST("INSERT INTO %1$s VALUES (%2$s, -1, '', 1, NULL, NULL)"),
    ROW_PAST_LAST("INSERT INTO %1$s VALUES (%3$s, -1, '', 1, NULL, NULL)"),
    DELETED_ROW("DELETE FROM %s WHERE n = 1001"),
    CHANGED_VALUE("UPDATE %s SET v = 'other' WHERE n = 1001"),
    SWAPPED_VALUES("UPDATE %s SET v = IF(n = 1001, 'v1022', 'v1001') WHERE n IN (1001, 1022)"),
    NULL_FOR_EMPTY("UPDATE %s SET v = NULL WHERE n = 7"),
    LETTER_CASE("UPDATE %s SET v = UPPER(v) WHERE n = 1001"),
    TRAILING_SPACE("UPDATE %s SET v = CONCAT(v, ' ') WHERE n = 1001"),
    MICROSECOND("UPDATE %s SET t = t + INTERVAL 1 MICROSECOND WHERE n = 1001"),
    LAST_BIT_OF_FLOAT("UPDATE %s SET f = 1 + POW(2, -23) WHERE n = 1001"),
    BYTE_OF_BLOB("UPDATE %s SET b = INSERT(b, 7000000, 1, 'y') WHERE n = 1001"),
    LETTER_CASE_OF_KEY("UPDATE %s SET x = UPPER(x) WHERE n = 1004");

    private final String sql;

    Damage(String sql) {
      this.sql = sql;
    }
  }

  /** Every key with the damage that depends on its order, and every other damage with some key. */
  static List<DamagedTable> all() {
    List<DamagedTable> tables = new ArrayList<>();
    Key[] keys = Key.values();
    int turn = 0;
    for (Damage damage : Damage.values()) {
      switch (damage) {
        case ROW_BEFORE_FIRST, ROW_PAST_LAST ->
            Stream.of(keys).forEach(key -> tables.add(new DamagedTable(key, damage)));
        case LETTER_CASE_OF_KEY -> tables.add(new DamagedTable(Key.COLLATED, damage));
        default -> tables.add(new DamagedTable(keys[turn++ % keys.length], damage));
      }
    }
    return tables;
  }

  String name() {
    return (key + "_" + damage).toLowerCase(Locale.ROOT);
  }

  void create(Pipeline pipeline) {
    pipeline.sql("CREATE TABLE %s (%s, %s)".formatted(name(), key.definition, COLUMNS));
    Numbers.fill(
        pipeline.source(), pipeline.database() + "." + name(), ROWS, key.values + ", " + VALUES);
    if (damage == Damage.BYTE_OF_BLOB) {
      pipeline.sql("UPDATE " + name() + " SET b = REPEAT('x', 10 << 20) WHERE n = 1001");
    }
  }

  String damageSql() {
    return damage.sql.formatted(name(), key.beforeFirst, key.pastLast);
  }

  String write(String database, Random random) {
    String table = database + "." + name();
    int n = 10 * (1 + random.nextInt(ROWS / 10));
    return switch (random.nextInt(3)) {
      case 0 -> "UPDATE %s SET f = f + 1 WHERE n = %d".formatted(table, n);
      case 1 -> "DELETE FROM %s WHERE n = %d".formatted(table, n);
      default ->
          "REPLACE INTO %s SELECT %s, %s FROM (SELECT %d AS n) one"
              .formatted(table, key.values, VALUES, n);
    };
  }
}

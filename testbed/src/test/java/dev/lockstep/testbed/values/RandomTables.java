package dev.lockstep.testbed.values;

import dev.lockstep.testbed.server.MySqlServer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Seeded tables over every column type and character set of a server, as keys too, and changes to
 * them that never fail. Run all statements in a session that has run {@link #SESSION}. About 25
 * tables put every type into a key.
 */
public final class RandomTables {
  /** Lenient, so that MySQL itself bends a value that does not fit. */
  public static final String SESSION =
      "SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = 'ALLOW_INVALID_DATES'";

  private static final int GROUPS = 12;

  private final Random random;
  private final RandomTypes types;

  public RandomTables(long seed, MySqlServer server) {
    random = new Random(seed);
    List<List<String>> collations =
        server
            .column(
                "SELECT GROUP_CONCAT(COLLATION_NAME ORDER BY ID) FROM (SELECT *, ROW_NUMBER() OVER"
                    + " (PARTITION BY CHARACTER_SET_NAME ORDER BY CRC32(CONCAT(?, ID))) AS n FROM"
                    + " information_schema.COLLATIONS) c WHERE n <= 20 GROUP BY CHARACTER_SET_NAME"
                    + " ORDER BY CHARACTER_SET_NAME",
                seed)
            .stream()
            .map(names -> List.of(names.split(",")))
            .toList();
    types = new RandomTypes(random, collations, !server.value("SELECT VERSION()").startsWith("8."));
  }

  /** A table with a key of one to three columns. The name stands in the statements as given. */
  public Table keyed(String name) {
    return new Table(name, Math.max(1, random.nextInt(4)));
  }

  /** A table with no key, which gets duplicate rows. */
  public Table keyless(String name) {
    return new Table(name, 0);
  }

  /** One table's statements. Changes find their rows by the column {@code grp}. */
  public final class Table {
    private final String name;
    private final int keyParts;
    private final List<RandomTypes.Type> columns = new ArrayList<>();
    private final String create;

    private Table(String name, int keyParts) {
      this.name = name;
      this.keyParts = keyParts;
      List<String> lines = new ArrayList<>(List.of("grp INT"));
      List<String> key = new ArrayList<>();
      int count = keyParts + random.nextInt(3, 9);
      for (int i = 0; i < count; i++) {
        RandomTypes.Type type = i < keyParts ? types.forKey() : types.any();
        columns.add(type);
        String line =
            "c"
                + i
                + " "
                + type.sql()
                + (i < keyParts ? " NOT NULL" : " NULL")
                + (random.nextInt(12) == 0 ? " INVISIBLE" : "");
        lines.add(random.nextInt(lines.size() + 1), line);
        if (i < keyParts) {
          key.add(
              "c"
                  + i
                  + (type.keyable() == RandomTypes.Keyable.PREFIX ? "(3)" : "")
                  + (random.nextInt(4) == 0 ? " DESC" : ""));
        }
      }
      if (random.nextInt(4) == 0) {
        lines.add("twice INT AS (grp * 2) " + (random.nextBoolean() ? "VIRTUAL" : "STORED"));
      }
      if (keyParts > 0) {
        lines.add(
            (random.nextInt(6) == 0 ? "UNIQUE" : "PRIMARY")
                + " KEY ("
                + String.join(", ", key)
                + ")");
      }
      create = "CREATE TABLE " + name + " (" + String.join(", ", lines) + ") CHARSET utf8mb4";
    }

    public String create() {
      return create;
    }

    /** Inserts up to this many rows. Neighbours often share their first columns. */
    public String insert(int rows) {
      List<String> row = new ArrayList<>(Collections.nCopies(columns.size() + 1, ""));
      StringJoiner all = new StringJoiner(", ");
      for (int i = 0; i < rows; i++) {
        int kept =
            i == 0
                ? 0
                : keyParts > 0 ? random.nextInt(keyParts) : random.nextInt(4) == 0 ? row.size() : 0;
        for (int column = kept; column < row.size(); column++) {
          row.set(column, column < columns.size() ? value(column) : "" + random.nextInt(GROUPS));
        }
        all.add("(" + String.join(", ", row) + ")");
      }
      String names =
          IntStream.range(0, columns.size())
              .mapToObj(i -> "c" + i + ", ")
              .collect(Collectors.joining());
      return "INSERT IGNORE INTO " + name + " (" + names + "grp) VALUES " + all;
    }

    /** Sets one column, which may be part of the key, in a few rows. */
    public String update() {
      int column = random.nextInt(columns.size());
      return "UPDATE IGNORE " + name + " SET c" + column + " = " + value(column) + someRows();
    }

    public String delete() {
      return "DELETE FROM " + name + someRows();
    }

    /** An insert, an update or a delete. */
    public String change() {
      return switch (random.nextInt(5)) {
        case 0 -> delete();
        case 1, 2 -> update();
        default -> insert(random.nextInt(1, 5));
      };
    }

    private String someRows() {
      return " WHERE grp = " + random.nextInt(GROUPS) + " LIMIT " + random.nextInt(1, 4);
    }

    private String value(int column) {
      return column >= keyParts && random.nextInt(8) == 0
          ? "NULL"
          : columns.get(column).value().get();
    }
  }
}

package dev.lockstep.testbed.bench;

import java.sql.SQLException;
import java.util.HexFormat;
import java.util.List;
import java.util.SplittableRandom;

/** Files of 100 KB that do not compress. Each transaction replaces one. */
record Blobs(int rows, int backlog) implements Dataset {
  private static final int BYTES = 100_000;

  @Override
  public List<String> schema() {
    return List.of(
        "CREATE TABLE files (id INT PRIMARY KEY, version INT NOT NULL, content MEDIUMBLOB)");
  }

  @Override
  public void fill(Source source, SplittableRandom random) throws SQLException {
    source.insert("files", rows, id -> "(%d,0,%s)".formatted(id, content(random)));
  }

  @Override
  public String transaction(int number, SplittableRandom random) {
    return "UPDATE files SET version = version + 1, content = %s WHERE id = %d;"
        .formatted(content(random), 1 + random.nextInt(rows));
  }

  private static String content(SplittableRandom random) {
    byte[] bytes = new byte[BYTES];
    random.nextBytes(bytes);
    return "x'" + HexFormat.of().formatHex(bytes) + "'";
  }
}

package dev.lockstep.testbed.bench;

import java.sql.SQLException;
import java.util.List;
import java.util.SplittableRandom;

/** A log table without a key, which only grows. */
record EventLog(int rows, int backlog) implements Dataset {
  @Override
  public List<String> schema() {
    return List.of(
        "CREATE TABLE log (at DATETIME NOT NULL, user INT, level VARCHAR(8), message VARCHAR(255),"
            + " KEY (at))");
  }

  @Override
  public void fill(Source source, SplittableRandom random) throws SQLException {
    source.insert("log", rows, id -> values(random));
  }

  @Override
  public String transaction(int number, SplittableRandom random) {
    return "INSERT INTO log VALUES %s,%s;".formatted(values(random), values(random));
  }

  private static String values(SplittableRandom random) {
    return "('%s',%d,'info','%s')"
        .formatted(Texts.dateTime(random), random.nextInt(10_000), Texts.words(15, random));
  }
}

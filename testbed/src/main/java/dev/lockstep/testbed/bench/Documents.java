package dev.lockstep.testbed.bench;

import java.sql.SQLException;
import java.util.List;
import java.util.SplittableRandom;

/** JSON documents of about 700 bytes, with nested objects, fractions and dates as strings. */
record Documents(int rows, int backlog) implements Dataset {
  @Override
  public List<String> schema() {
    return List.of(
        "CREATE TABLE documents (id BIGINT PRIMARY KEY, owner INT NOT NULL, doc JSON, KEY"
            + " (owner))");
  }

  @Override
  public void fill(Source source, SplittableRandom random) throws SQLException {
    source.insert("documents", rows, id -> values(id, random));
  }

  @Override
  public String transaction(int number, SplittableRandom random) {
    return "INSERT INTO documents VALUES %s;".formatted(values(rows + number, random))
        + "UPDATE documents SET doc = JSON_SET(doc, '$.stock', %d) WHERE id = %d;"
            .formatted(-number, 1 + random.nextInt(rows));
  }

  private static String values(int id, SplittableRandom random) {
    return """
    (%d,%d,'{"title": "%s", "tags": ["%s", "%s"], "price": %d.25, "stock": %d, "sold": true,\
     "created": "%s", "size": {"width": %d, "height": %d}, "text": "%s"}')\
    """
        .formatted(
            id,
            random.nextInt(10_000),
            Texts.words(5, random),
            Texts.words(1, random),
            Texts.words(1, random),
            random.nextInt(100),
            random.nextInt(1000),
            Texts.dateTime(random),
            random.nextInt(200),
            random.nextInt(200),
            Texts.words(70, random));
  }
}

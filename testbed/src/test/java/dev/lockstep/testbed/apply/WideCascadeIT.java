package dev.lockstep.testbed.apply;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Copies;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.workload.Numbers;
import org.junit.jupiter.api.Test;

/** A cascade holds few bytes at a time. With {@code -Dcascade.rows=600} they exceed the heap. */
class WideCascadeIT {
  private static final int ROWS = Integer.getInteger("cascade.rows", 12);

  @Test
  void copiesAgainAChildWhoseRowsAreTooLargeToRewrite() {
    try (Pipeline pipeline = Pipeline.create()) {
      pipeline.sql(
          "CREATE TABLE parent (id INT PRIMARY KEY)",
          "INSERT INTO parent VALUES (1), (2)",
          "CREATE TABLE child (id INT PRIMARY KEY, parent INT, body LONGBLOB,"
              + " third DOUBLE AS (id / 3) STORED,"
              + " FOREIGN KEY (parent) REFERENCES parent (id) ON UPDATE CASCADE)",
          "INSERT INTO child VALUES (-1, 2, REPEAT('x', 9 << 20), DEFAULT)",
          "SET cte_max_recursion_depth = " + ROWS,
          ("INSERT INTO child (id, parent, body) WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT"
                  + " n + 1 FROM s WHERE n < %d) SELECT n, 1, REPEAT('y', 1 << 20) FROM s")
              .formatted(ROWS));
      pipeline.sourceConfig("checksum.interval.ms", 0).start().awaitCopied();
      long copies = copiesOfChild(pipeline);

      pipeline.sql("UPDATE parent SET id = 20 WHERE id = 2").awaitEqual();
      assertThat(copiesOfChild(pipeline)).as("after one large row").isEqualTo(copies);

      pipeline.sql("UPDATE parent SET id = 10 WHERE id = 1").awaitEqual();
      assertThat(copiesOfChild(pipeline)).as("after many").isGreaterThan(copies);
    }
  }

  @Test
  void passesACascadeOnInPagesWhereTheKeyIsAPrefixOfALargeValue() {
    try (Pipeline pipeline = Pipeline.create()) {
      pipeline.sql(
          "CREATE TABLE parent (id INT PRIMARY KEY)",
          "INSERT INTO parent VALUES (1)",
          "CREATE TABLE child (body LONGBLOB, id INT, parent INT, PRIMARY KEY (body(8)),"
              + " UNIQUE KEY (parent, id),"
              + " FOREIGN KEY (parent) REFERENCES parent (id) ON UPDATE CASCADE ON DELETE CASCADE)",
          "CREATE TABLE leaf (id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent, id)"
              + " REFERENCES child (parent, id) ON UPDATE CASCADE ON DELETE CASCADE)");
      pipeline.sourceConfig("checksum.interval.ms", 0).start().awaitCopied();
      String database = pipeline.database();
      Numbers.fill(pipeline.source(), database + ".child", 100, "RPAD(n, 100000, 'x'), n, 1");
      Numbers.fill(pipeline.source(), database + ".leaf", 100, "n, 1");
      Copies copies = Copies.fromNowOn(pipeline);

      pipeline.sql("UPDATE parent SET id = 2").awaitEqual();
      pipeline.sql("DELETE FROM parent").awaitEqual();
      assertThat(copies.names()).isEmpty();
    }
  }

  private static long copiesOfChild(Pipeline pipeline) {
    return Long.parseLong(
        pipeline
            .sink()
            .target()
            .value(
                "SELECT detail->>'$.progress.copies' FROM _lockstep.table_detail"
                    + " WHERE table_schema = ? AND table_name = 'child'",
                pipeline.sink().database()));
  }
}

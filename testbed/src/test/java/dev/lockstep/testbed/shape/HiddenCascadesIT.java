package dev.lockstep.testbed.shape;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.cli.Operator;
import dev.lockstep.testbed.workload.Numbers;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class HiddenCascadesIT {
  private static final String CASCADE = " ON DELETE CASCADE ON UPDATE CASCADE";

  /**
   * No periodic pass runs and nothing is repaired, so only the sink's own doubt can mend a table.
   */
  @Test
  void aTableThatACascadeMayHaveReachedUnseenIsReconciledAndNoOther() {
    try (Pipeline pipeline = Pipeline.create().sourceConfig("checksum.interval.ms", 0)) {
      String database = pipeline.database();
      pipeline.sql(
          "CREATE TABLE tenants (tenant INT PRIMARY KEY)",
          "CREATE TABLE orders (tenant INT, id INT, PRIMARY KEY (tenant, id), FOREIGN KEY (tenant)"
              + " REFERENCES tenants (tenant)"
              + CASCADE
              + ")",
          "CREATE TABLE items (id INT PRIMARY KEY, tenant INT, order_id INT, code INT UNIQUE,"
              + " FOREIGN KEY (tenant, order_id) REFERENCES orders (tenant, id)"
              + CASCADE
              + ")",
          "CREATE TABLE users (id INT PRIMARY KEY, tenant INT)",
          "CREATE TABLE posts (id INT PRIMARY KEY, tenant INT, user_id INT, FOREIGN KEY (user_id)"
              + " REFERENCES users (id)"
              + CASCADE
              + ")",
          "CREATE TABLE likes (id INT PRIMARY KEY, tenant INT, post_id INT, code INT UNIQUE,"
              + " FOREIGN KEY (post_id) REFERENCES posts (id)"
              + CASCADE
              + ")",
          "INSERT INTO tenants VALUES (1), (2), (3)",
          "INSERT INTO orders SELECT tenant, 1 FROM tenants",
          "INSERT INTO users VALUES (1, 1), (2, 2), (3, 3), (4, 1), (5, 3)",
          "INSERT INTO posts SELECT id, tenant, id FROM users",
          "INSERT INTO likes SELECT id, tenant, id, id FROM posts");
      Numbers.fill(pipeline.source(), database + ".items", 150, "n, 1 + n % 3, 1, n");
      List<String> tables = List.of("tenants", "orders", "items", "users", "posts", "likes");
      pipeline
          .sinkConfig(
              "row.filter",
              tables.stream()
                  .map(table -> database + "." + table + ": tenant IN (1, 9)")
                  .collect(Collectors.joining(";")))
          .start()
          .awaitCopied();
      Expected expected = new Expected(pipeline, pipeline.sink(), "none", "tenant IN (1, 9)");

      pipeline
          .sql("DELETE FROM tenants WHERE tenant = 3", "DELETE FROM users WHERE id IN (3, 4)")
          .awaitCaughtUp();
      // A reconciliation would leave a table copying, and then verified.
      assertThat(pipeline.tableStatus().values())
          .allMatch(row -> row.text("state").equals("copied"));
      tables.forEach(expected::compare);

      pipeline
          .sql(
              "UPDATE tenants SET tenant = 9 WHERE tenant = 2",
              "INSERT INTO likes VALUES (10, 1, 5, 10)",
              "DELETE FROM users WHERE id = 5",
              "INSERT INTO likes VALUES (11, 1, 1, 10)",
              "INSERT INTO likes VALUES (12, 1, 2, 12)",
              "DELETE FROM users WHERE id = 2")
          .awaitCaughtUp();
      pipeline.sink().awaitState("items", "verified");
      pipeline.sink().awaitState("likes", "verified");
      pipeline.awaitCopied();
      tables.forEach(expected::compare);
    }
  }

  @Test
  void theChildOfADivergedTableIsReconciledWhenACascadePassesThroughThatTable() {
    try (Pipeline pipeline = Pipeline.create().sourceConfig("checksum.interval.ms", 0)) {
      pipeline
          .sinkConfig("checksum.on.mismatch", "report")
          .sql(
              "CREATE TABLE a (id INT PRIMARY KEY)",
              "CREATE TABLE b (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES a (id)"
                  + CASCADE
                  + ")",
              "CREATE TABLE c (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES b (id)"
                  + CASCADE
                  + ")",
              "INSERT INTO a VALUES (1), (2)",
              "INSERT INTO b SELECT * FROM a",
              "INSERT INTO c SELECT * FROM a")
          .start()
          .awaitCopied()
          .targetSql("SET foreign_key_checks = 0", "DELETE FROM b WHERE id = 2");
      Operator.of(pipeline).run("verify").exits(3);
      pipeline.sink().awaitState("c", "verified");

      pipeline.sql("DELETE FROM a WHERE id = 2").awaitCaughtUp();

      pipeline.sink().awaitState("c", "verified");
      new Expected(pipeline, pipeline.sink(), "none", "TRUE").compare("c");
    }
  }
}

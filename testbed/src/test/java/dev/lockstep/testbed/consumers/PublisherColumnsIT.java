package dev.lockstep.testbed.consumers;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Publisher;
import dev.lockstep.testbed.Publisher.Event;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A publisher's own column list, under real DDL. */
class PublisherColumnsIT {
  private static final String EXCLUDE = "column.exclude.list";

  @Test
  void anExcludedColumnReachesNoTopicWhileTheSchemaMovesUnderIt() {
    try (Pipeline pipeline = Pipeline.create()) {
      pipeline.sql(
          "CREATE TABLE users (id INT PRIMARY KEY, password VARCHAR(20), name VARCHAR(20), hint"
              + " VARCHAR(20) AS (LEFT(password, 6)))",
          "INSERT INTO users (id, password, name) VALUES (1, 'secret1', 'ann')");
      Publisher publisher =
          Publisher.of(pipeline.startSource(), "pub").set(EXCLUDE, ".*\\.users\\.pasword").start();
      assertThat(publisher.connector().awaitFailure()).contains("pasword", "matches no column");
      assertThat(publisher.events("users")).isEmpty();
      publisher.set(EXCLUDE, ".*\\.users\\.password").start().await("users", 1);

      pipeline.sql(
          "CREATE TABLE selected (PRIMARY KEY (id)) AS SELECT id, password, name FROM users",
          "CREATE TABLE alike LIKE users",
          "CREATE TABLE _users_new LIKE users",
          "ALTER TABLE _users_new DROP hint",
          "ALTER TABLE _users_new RENAME COLUMN password TO pw",
          "INSERT INTO _users_new SELECT id, password, name FROM users",
          "RENAME TABLE users TO _users_old, _users_new TO users",
          "DROP TABLE _users_old",
          "INSERT INTO users VALUES (2, 'secret2', 'bob')");
      publisher.await("users", 2);
      publisher.start();
      pipeline.sql(
          "INSERT INTO alike (id, password, name) VALUES (1, 'secret1', 'ann')",
          "RENAME TABLE users TO people",
          "INSERT INTO people VALUES (3, 'secret3', 'cy')");
      publisher.await("people", 1);

      // Neither connector sees this rename.
      publisher.connector().stop();
      pipeline.sourceConnector().stop();
      pipeline.sql("ALTER TABLE people RENAME COLUMN pw TO phrase");
      pipeline.worker().client().resetOffsets(pipeline.sourceConnector().name());
      pipeline.worker().client().resetOffsets(publisher.connector().name());
      pipeline.startSource();
      publisher.set("start.from", "latest").start().await("people", "r {id:3");

      for (String table : List.of("users", "selected", "alike", "_users_new", "people")) {
        assertThat(publisher.events(table))
            .as(table)
            .map(Event::toString)
            .isNotEmpty()
            .allMatch(event -> event.matches("[cr] \\{id:\\d,name:(ann|bob|cy)}"));
      }
      assertThat(publisher.connector().log())
          .anyMatch(line -> line.matches(".*WARN.*`phrase` is withheld.*column.include.list.*"));
    }
  }
}

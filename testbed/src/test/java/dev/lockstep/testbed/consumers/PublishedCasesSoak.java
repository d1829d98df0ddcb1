package dev.lockstep.testbed.consumers;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Publisher;
import dev.lockstep.testbed.cases.SqlCase;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/**
 * No table or statement of the SQL cases stops a publisher that is told to convert and to go on.
 */
class PublishedCasesSoak {
  @Test
  void followsEveryCase() throws IOException {
    List<SqlCase> cases =
        SqlCase.selected().stream()
            .filter(
                c ->
                    c.refusal().isEmpty()
                        && c.excluded().isEmpty()
                        && c.settings("source").isEmpty())
            .toList();
    try (Pipeline pipeline = Pipeline.create().patience(Duration.ofMinutes(4))) {
      Map<SqlCase, String> databases = new LinkedHashMap<>();
      cases.forEach(c -> databases.put(c, pipeline.addDatabase(c.suffix())));
      databases.forEach((c, database) -> pipeline.source().script(database, c.copied()));
      pipeline
          .sql("CREATE TABLE mark (n INT PRIMARY KEY)", "INSERT INTO mark VALUES (1)")
          .startSource();
      // All other events are made and then dropped, which saves hundreds of topics.
      Publisher publisher =
          Publisher.of(pipeline, "pub")
              .set("inexact.values", "convert")
              .set("event.processing.failure.handling.mode", "warn")
              .set("skipped.operations", "none")
              // It would share a topic with the table a_b.
              .set("table.exclude.list", ".*\\.a%b")
              .set("transforms", "drop")
              .set("transforms.drop.type", "org.apache.kafka.connect.transforms.Filter")
              .set("transforms.drop.predicate", "mark")
              .set("transforms.drop.negate", true)
              .set("predicates", "mark")
              .set(
                  "predicates.mark.type",
                  "org.apache.kafka.connect.transforms.predicates.TopicNameMatches")
              .set("predicates.mark.pattern", ".*\\.mark")
              .start();
      publisher.await("mark", 1);

      databases.forEach((c, database) -> pipeline.source().script(database, c.streamed()));
      pipeline.sql("INSERT INTO mark VALUES (2)");

      assertThat(publisher.await("mark", 2)).map(Publisher.Event::op).containsExactly("r", "c");
      long aside = cases.stream().filter(c -> c.aside().isPresent()).count();
      pipeline.await(
          "only tables that are set aside lack a snapshot",
          () -> publisher.metric("tables-to-copy") <= aside);
    }
  }
}

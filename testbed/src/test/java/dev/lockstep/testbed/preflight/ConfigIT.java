package dev.lockstep.testbed.preflight;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Connector;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.Sink;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ConfigIT {
  private static final Set<String> NEEDED =
      Set.of(
          "connector.class",
          "database.hostname",
          "database.port",
          "database.user",
          "database.password",
          "database.include.list",
          "topic",
          "topics",
          "kafka.bootstrap.servers");

  @Test
  void aFirstConfigNeedsOnlyTheServerTheStreamKafkaAndTheDatabase() {
    try (Pipeline pipeline = Pipeline.create()) {
      Sink sink = pipeline.addSink(Shared.target(), "");
      for (Connector connector : List.of(pipeline.sourceConnector(), sink.connector())) {
        connector.config().keySet().stream()
            .filter(key -> !NEEDED.contains(key))
            .forEach(key -> connector.set(key, null));
      }
      pipeline.sql("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)").startSource();
      sink.start().awaitVerified();
      pipeline.sql("INSERT INTO t VALUES (2)");
      sink.awaitEqual();
    }
  }

  @Test
  void spacesLetterCaseAndTrailingCommasChangeNothing() {
    try (Pipeline pipeline = Pipeline.create()) {
      String one = pipeline.database();
      String two = pipeline.addDatabase("_two");
      for (String table : List.of(one + ".a", one + ".b", one + ".c", two + ".a")) {
        pipeline.sql(
            "CREATE TABLE " + table + " (id INT PRIMARY KEY)",
            "INSERT INTO " + table + " VALUES (1)");
      }
      pipeline.config(
          Map.of(
              "database.hostname", " 127.0.0.1 ",
              "database.ssl.mode", " Required ",
              "kafka.bootstrap.servers", " " + pipeline.kafka().bootstrap() + " , ",
              "table.include.list", " .*\\.a , .*\\.b,.*\\.c, ",
              "force", " False ",
              "retry.timeout.ms", " 60000 "));
      pipeline
          .sourceConfig("topic", " " + pipeline.topic() + " ")
          .sourceConfig("database.port", " " + pipeline.source().port() + " ")
          .sourceConfig("database.include.list", " %s , %s, %s,".formatted(one, two, one))
          .sourceConfig("table.exclude.list", " .*\\.b , ")
          .sinkConfig("topics", " " + pipeline.topic() + " ")
          .sinkConfig("table.exclude.list", ".*\\.c,")
          .sinkConfig("database.rename", " %1$s : %1$s_copy , %2$s:%2$s_copy, ".formatted(one, two))
          .sinkConfig("checksum.on.mismatch", " FAIL ")
          .sinkConfig("ddl.approval", " Destructive")
          .sinkConfig("ddl.approved", " , ")
          .sinkConfig("state.database", " _lockstep ");
      pipeline.start();
      pipeline.await(
          "the tables are there", () -> !Shared.target().tables(two + "_copy").isEmpty());
      pipeline.sink().expectOnly("a").set("state.database", null).awaitEqual();

      assertThat(Shared.target().tables(one + "_copy")).containsExactly("a");
    }
  }
}

package dev.lockstep.testbed.apply;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.mysql.Queries;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class AutoIncrementIT {
  private static final String TABLE = "CREATE TABLE %s (id %s AUTO_INCREMENT, v INT, %s)";

  @Test
  void theCounterIsEqualAfterTheCopyAndNeverBelowAnIdThatTheStreamHasShown() {
    try (Pipeline pipeline = Pipeline.create().sourceConfig("checksum.interval.ms", 0)) {
      pipeline.sql(
          TABLE.formatted("emptied", "INT", "PRIMARY KEY (id)") + " AUTO_INCREMENT=500003",
          TABLE.formatted("adopted", "INT", "PRIMARY KEY (id)") + " AUTO_INCREMENT=70",
          TABLE.formatted("huge", "BIGINT UNSIGNED", "PRIMARY KEY (id), UNIQUE (v)"),
          TABLE.formatted("keyless", "INT", "KEY (id)"),
          TABLE.formatted("secondary", "INT", "PRIMARY KEY (v), KEY (id)"));
      Shared.target().execute("CREATE DATABASE " + pipeline.sink().database() + " CHARSET utf8mb4");
      pipeline
          .targetSql(TABLE.formatted("adopted", "INT", "PRIMARY KEY (id)"))
          .start()
          .awaitCopied();
      assertThat(targetCounters(pipeline))
          .containsEntry("emptied", "500003")
          .containsEntry("adopted", "70");

      pipeline
          .sql(
              "BEGIN",
              "INSERT INTO emptied VALUES (600000, 1)",
              "DELETE FROM emptied",
              "INSERT INTO huge VALUES (9300000000000000000, 1)",
              "UPDATE huge SET id = 95",
              "INSERT INTO keyless VALUES (800, 1)",
              "DELETE FROM keyless",
              "INSERT INTO secondary VALUES (900, 1)",
              "UPDATE secondary SET id = 3",
              "COMMIT")
          .awaitEqual();
      assertThat(targetCounters(pipeline))
          .containsEntry("emptied", "600001")
          .containsEntry("huge", "9300000000000000001")
          .containsEntry("keyless", "801")
          .containsEntry("secondary", "901");
    }
  }

  @Test
  void aPassRaisesTheCounterAndAReaderOnTheTargetDoesNotHoldTheSinkUp() throws SQLException {
    try (Pipeline pipeline = Pipeline.create().sourceConfig("checksum.interval.ms", 300)) {
      pipeline.sql(TABLE.formatted("t", "INT", "PRIMARY KEY (id)")).start().awaitVerified();
      pipeline.sql("BEGIN", "INSERT INTO t VALUES (40, 1)", "ROLLBACK");
      pipeline.await("the counter is equal", () -> targetCounters(pipeline).get("t").equals("41"));

      try (Connection reader = Shared.target().connect()) {
        reader.setAutoCommit(false);
        Queries.execute(reader, "SELECT * FROM " + pipeline.sink().database() + ".t");
        pipeline.sql("BEGIN", "INSERT INTO t VALUES (50, 1)", "ROLLBACK");
        pipeline.await(
            "the sink gives way",
            () ->
                pipeline.sink().connector().log().stream()
                    .anyMatch(line -> line.contains("stays below the source's")));
        pipeline.sql("INSERT INTO t VALUES (1, 1)").awaitEqual();
      }
      pipeline.await("the counter is equal", () -> targetCounters(pipeline).get("t").equals("51"));
    }
  }

  private static Map<String, String> targetCounters(Pipeline pipeline) {
    Map<String, String> counters = new TreeMap<>();
    String database = pipeline.sink().database();
    for (String table : Shared.target().tables(database)) {
      String create =
          Shared.target()
              .query("SHOW CREATE TABLE " + database + "." + table)
              .get(0)
              .get("Create Table");
      Matcher counter = Pattern.compile("AUTO_INCREMENT=(\\d+)").matcher(create);
      counters.put(table, counter.find() ? counter.group(1) : "1");
    }
    return counters;
  }
}

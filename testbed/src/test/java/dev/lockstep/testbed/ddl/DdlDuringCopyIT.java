package dev.lockstep.testbed.ddl;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.workload.Numbers;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

/** Random DDL meets tables that are copied in part, and then the first checksum pass. */
class DdlDuringCopyIT {
  @Test
  void endsEqualAndVerified() throws SQLException {
    try (Pipeline pipeline = Pipeline.create();
        Connection session = pipeline.source().connect()) {
      session.setCatalog(pipeline.database());
      for (int i = 0; i < 5; i++) {
        pipeline.sql("CREATE TABLE t" + i + " (id INT PRIMARY KEY, up INT, c0 INT)");
        Numbers.fill(pipeline.source(), pipeline.database() + ".t" + i, 600, "n, n % 12 + 1, n");
      }
      pipeline.sourceConfig("copy.rows.per.second", 500).sourceConfig("checksum.interval.ms", 1000);
      pipeline.sourceConfig("checksum.rows.per.second", 1_000).start();
      pipeline.await(
          "the copy is under way",
          () ->
              pipeline.tableStatus().values().stream().anyMatch(t -> t.number("rows_copied") > 0));

      RandomStatements statements = new RandomStatements(Long.getLong("seed", 1));
      for (int i = 0; i < 15; i++) {
        statements.run(session, 1);
        pipeline.awaitCaughtUp();
      }

      pipeline.awaitEqual().sink().awaitVerifiedAgain();
    }
  }
}

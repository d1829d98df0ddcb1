package dev.lockstep.testbed.gates;

import static dev.lockstep.testbed.gates.Evidence.TABLE;
import static dev.lockstep.testbed.gates.Evidence.insert;
import static dev.lockstep.testbed.gates.Evidence.replicating;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.server.MySqlServer;
import java.util.Locale;
import org.junit.jupiter.api.Test;

class TargetIT {
  @Test
  void aBackupThatIsRestoredUnderARunningTaskIsCaughtUp() {
    try (Pipeline pipeline = Pipeline.create().sourceConfig("checksum.interval.ms", 0)) {
      String own = " WHERE connector = '" + pipeline.sink().connector().name() + "'";
      replicating(pipeline)
          .targetSql(
              "CREATE TABLE backup LIKE _lockstep.checkpoint",
              "INSERT INTO backup SELECT * FROM _lockstep.checkpoint" + own);
      insert(pipeline, 2).awaitCaughtUp();

      pipeline.targetSql(
          "BEGIN",
          "REPLACE INTO _lockstep.checkpoint SELECT * FROM backup",
          "DELETE FROM t WHERE id = 2",
          "COMMIT",
          "DROP TABLE backup");

      insert(pipeline, 3).awaitEqual();
    }
  }

  @Test
  void namesThatDifferOnlyInCaseAreOneTableWhereTheServerSaysSo() {
    try (MySqlServer folding = MySqlServer.start("--lower-case-table-names=1");
        Pipeline merging = Pipeline.on(Shared.source(), folding);
        Pipeline loop = Pipeline.on(folding, folding)) {
      merging.sql(TABLE, "CREATE TABLE T LIKE t").start();
      assertThat(merging.awaitSinkFailure()).contains("would both become");
      assertThat(folding.tables(merging.sink().database())).isEmpty();

      String upper = loop.database().toUpperCase(Locale.ROOT);
      loop.sinkConfig("database.rename", loop.database() + ":" + upper).sinkConfig("force", true);
      insert(loop.sql(TABLE), 1).start();
      assertThat(loop.awaitSinkFailure()).contains("the source's own server");
      assertThat(folding.column("SELECT id FROM " + upper + ".t")).containsExactly("1");
    }
  }
}

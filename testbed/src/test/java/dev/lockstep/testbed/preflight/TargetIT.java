package dev.lockstep.testbed.preflight;

import static dev.lockstep.testbed.preflight.Evidence.insert;
import static dev.lockstep.testbed.preflight.Evidence.replicating;

import dev.lockstep.testbed.Pipeline;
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
}

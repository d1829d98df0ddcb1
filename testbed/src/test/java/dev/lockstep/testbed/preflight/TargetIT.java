package dev.lockstep.testbed.preflight;

import static dev.lockstep.testbed.preflight.Evidence.insert;
import static dev.lockstep.testbed.preflight.Evidence.replicating;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.server.MySqlServer;
import org.junit.jupiter.api.Test;

class TargetIT {
  @Test
  void aStandbyStaysReadOnlyOnceTheSinkHasTheGrantThatItsMessageGives() {
    MySqlServer target = Shared.target();
    target.execute("SET GLOBAL read_only = ON");
    try (Pipeline pipeline = Pipeline.create()) {
      String refusal = pipeline.sink().connector().validate().get("database.hostname");
      target.execute(refusal.substring(refusal.indexOf("GRANT CONNECTION_ADMIN")));

      replicating(pipeline)
          .sql("ALTER TABLE t ADD w INT", "RENAME TABLE t TO u", "CREATE TABLE t LIKE u");
      pipeline.sql("INSERT INTO t SELECT * FROM u").awaitVerified().awaitEqual();
    } finally {
      target.execute(
          "SET GLOBAL read_only = OFF", "REVOKE CONNECTION_ADMIN ON *.* FROM lockstep_sink");
    }
  }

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

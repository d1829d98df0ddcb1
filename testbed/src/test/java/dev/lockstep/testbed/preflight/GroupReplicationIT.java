package dev.lockstep.testbed.preflight;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.server.MySqlServer;
import org.junit.jupiter.api.Test;

class GroupReplicationIT {
  private static final String LIMIT = "group_replication_transaction_size_limit";

  @Test
  void namesTheSizeLimitOfTheTargetsGroupAndGoesOnOnceItIsLifted() {
    try (MySqlServer target = MySqlServer.start("--report-host=127.0.0.1");
        Pipeline pipeline = Pipeline.on(Shared.source(), target)) {
      target.execute(
          "INSTALL PLUGIN group_replication SONAME 'group_replication.so'",
          "SET GLOBAL group_replication_group_name = UUID()",
          // This stack uses the server's own port; the other listens on every interface.
          "SET GLOBAL group_replication_communication_stack = MYSQL",
          "SET GLOBAL group_replication_local_address = '127.0.0.1:%d'".formatted(target.port()),
          "SET GLOBAL group_replication_bootstrap_group = ON",
          "SET GLOBAL " + LIMIT + " = 100000",
          "CHANGE REPLICATION SOURCE TO SOURCE_USER = 'root' FOR CHANNEL"
              + " 'group_replication_recovery'",
          "START GROUP_REPLICATION");
      pipeline.await(
          "the primary takes writes", () -> target.value("SELECT @@read_only").equals("0"));
      pipeline.sql("CREATE TABLE t (id INT PRIMARY KEY, body LONGBLOB)").start().awaitCopied();

      pipeline.sql("INSERT INTO t VALUES (1, REPEAT('x', 200000))");
      assertThat(pipeline.awaitSinkFailure()).contains("MySQL error 3100", LIMIT);

      target.execute("SET GLOBAL " + LIMIT + " = 0");
      pipeline.startSink().awaitEqual();
    }
  }
}

package dev.lockstep.testbed.workload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.state.StoredState;
import org.junit.jupiter.api.Test;

class WorkloadIT {
  @Test
  void writersOutlastTheirServerAndTheAuditSeesHalfATransfer() {
    try (MySqlServer server = MySqlServer.start()) {
      String database = server.freshDatabase();
      Bank bank = Bank.create(server, database, 20);
      server.execute(
          """
          CREATE TABLE %1$s.table_status AS SELECT 'sink' connector, '%1$s' table_schema,
            table_name, 'copied' state FROM information_schema.tables WHERE table_schema = '%1$s'
          """
              .formatted(database));
      Workload audit = bank.audit(new StoredState(server, database, "sink"), database);
      try (Workload transfers = bank.transfer(1);
          Workload churn = Churn.create(server, database, 100).start(1)) {
        transfers.awaitMore(20);
        server.kill();
        server.restart();
        transfers.awaitMore(20);
        churn.awaitMore(50);
        audit.awaitMore(3);
      }
      assertThat(server.value("SELECT k FROM " + database + ".items WHERE id = 0"))
          .isNotEqualTo("0");

      server.execute("UPDATE " + database + ".savings SET balance = balance + 1 WHERE id = 1");

      assertThatThrownBy(() -> audit.awaitMore(3)).hasMessageContaining("A reader saw");
    }
  }
}

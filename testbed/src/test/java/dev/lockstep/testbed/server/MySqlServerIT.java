package dev.lockstep.testbed.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.process.Ports;
import org.junit.jupiter.api.Test;

class MySqlServerIT {
  @Test
  void startsWithItsOwnIdentityAndKeepsItsDataThroughAKill() {
    try (MySqlServer server = MySqlServer.start()) {
      assertThat(server.value("SELECT @@gtid_executed")).isEmpty();
      assertThat(server.value("SELECT @@server_uuid"))
          .isNotEqualTo(Shared.target().value("SELECT @@server_uuid"));
      assertThat(server.value("SHOW GRANTS FOR lockstep_source"))
          .startsWith("GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON");
      String database = server.freshDatabase();
      server.script(database, "CREATE TABLE t (v TEXT); INSERT INTO t VALUES ('é😀');");
      assertThatThrownBy(() -> server.script(database, "SELECT * FROM absent"))
          .hasMessageContaining("absent");

      server.kill();
      server.restartOn(Ports.free(), "--gtid-mode=OFF");

      assertThat(server.value("SELECT v FROM " + database + ".t")).isEqualTo("é😀");
      assertThat(server.value("SELECT @@gtid_mode")).isEqualTo("OFF");
    }
  }
}

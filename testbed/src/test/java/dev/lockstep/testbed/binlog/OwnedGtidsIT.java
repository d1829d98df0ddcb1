package dev.lockstep.testbed.binlog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.position.GtidSet;
import dev.lockstep.source.server.SourceServer;
import dev.lockstep.testbed.Shared;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class OwnedGtidsIT {
  @Test
  void readsGtidsOfSeveralOriginsAndTagsThatCommitTogether() throws SQLException {
    String digits = "11111111-1111-1111-1111-111111111111";
    String letters = "abcdefab-2222-2222-2222-222222222222";
    List<String> gtids = new ArrayList<>(List.of(digits + ":7", digits + ":9", letters + ":1"));
    if (!Shared.source().value("SELECT VERSION()").startsWith("8.0")) {
      gtids.addAll(List.of(digits + ":blue:3", letters + ":green:12"));
    }
    List<Connection> owners = new ArrayList<>();
    try (Connection connection = Shared.source().connect()) {
      for (String gtid : gtids) {
        Connection owner = Shared.source().connect();
        owners.add(owner);
        Queries.execute(owner, "SET gtid_next = '" + gtid + "'");
      }
      SourceServer server = new SourceServer(connection);

      assertThat(server.logged().minus(server.executed()))
          .isEqualTo(GtidSet.parse(String.join(",", gtids)));
    } finally {
      for (Connection owner : owners) {
        Queries.execute(owner, "ROLLBACK");
        owner.close();
      }
    }
  }
}

package dev.lockstep.testbed.migrate;

import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.testbed.server.MySqlServer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;

/** Sessions for tests that call an admin's operations without a connector. */
final class Admins {
  private Admins() {}

  /** The account must have no password. */
  static AdminSession open(MySqlServer server, String user, String... databases) {
    Map<String, Object> config =
        Map.of(Endpoint.HOSTNAME, "127.0.0.1", Endpoint.PORT, server.port(), Endpoint.USER, user);
    return AdminSession.open(
        Endpoint.of(new AbstractConfig(Endpoint.define(new ConfigDef()), config, false)),
        List.of(databases));
  }

  /** An application's session. */
  static Connection logIn(MySqlServer server, String user, String password) throws SQLException {
    return DriverManager.getConnection(MySqlServer.url(server.port()), user, password);
  }
}

package dev.lockstep.admin.objects;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.table.Names;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.Optional;

/** Has a server resolve the names in statements, with one object's database and settings. */
final class Resolver implements AutoCloseable {
  private final AdminSession server;

  Resolver(AdminSession server, String database, StoredObject object) throws SQLException {
    this.server = server;
    server.execute("USE " + Names.quote(database));
    Queries.execute(server.connection(), "SET sql_mode = ?", object.text().sqlMode());
  }

  Optional<Rejection> rejection(String statement) throws SQLException {
    // Hex digits mean the same under every sql_mode.
    String hex = HexFormat.of().formatHex(statement.getBytes(UTF_8));
    server.execute("SET @lockstep_probe = _utf8mb4 x'" + hex + "'");
    try {
      server.execute("PREPARE lockstep_probe FROM @lockstep_probe");
      return Optional.empty();
    } catch (SQLException e) {
      return Optional.of(Rejection.of(e));
    }
  }

  @Override
  public void close() throws SQLException {
    server.execute(Endpoint.SESSION);
  }
}

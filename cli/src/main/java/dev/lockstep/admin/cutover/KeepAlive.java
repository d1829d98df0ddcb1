package dev.lockstep.admin.cutover;

import dev.lockstep.admin.Failure;
import dev.lockstep.common.mysql.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/**
 * Keeps the sessions that hold a cut-over's locks in use. A checksum pass can take longer than a
 * server or a proxy lets a session lie idle.
 */
final class KeepAlive {
  private static final Duration INTERVAL = Duration.ofSeconds(30);

  private final List<Connection> sessions;
  private Instant last = Instant.now();

  KeepAlive(List<Connection> sessions) {
    this.sessions = sessions;
  }

  /** Does nothing if the last ping is recent. */
  void ping() {
    if (Instant.now().isBefore(last.plus(INTERVAL))) {
      return;
    }
    last = Instant.now();
    try {
      for (Connection session : sessions) {
        Queries.execute(session, "DO 1");
      }
    } catch (SQLException e) {
      throw Failure.of(e);
    }
  }
}

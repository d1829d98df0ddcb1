package dev.lockstep.admin.promote;

import dev.lockstep.admin.Failure;
import dev.lockstep.common.mysql.BinlogStatus;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Failures;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;

/**
 * Finds out whether the old primary answers. It waits for the greeting on a socket of its own,
 * since the driver would give a frozen server five seconds.
 *
 * @param uuid identifies the server whose transactions the sinks have applied
 */
record PrimaryProbe(Endpoint admin, String uuid) {
  /**
   * Returns nothing if the admin can log in, and otherwise the end of a sentence that begins with
   * the server's address. Throws if the server answers but refuses the admin.
   */
  Optional<String> whySilent(Duration greetingLimit) {
    try (Socket socket = new Socket()) {
      int limit = (int) greetingLimit.toMillis();
      socket.connect(new InetSocketAddress(admin.host(), admin.port()), limit);
      socket.setSoTimeout(limit);
      if (socket.getInputStream().read() < 0) {
        return Optional.of("ends connections without a greeting");
      }
    } catch (SocketTimeoutException e) {
      return Optional.of("does not answer, and may be only frozen or cut off");
    } catch (IOException e) {
      return Optional.of("cannot be reached (" + e.getMessage() + ")");
    }
    return whyNoSession();
  }

  private Optional<String> whyNoSession() {
    try (Connection connection = admin.connect(Endpoint.CONNECT_TIMEOUT)) {
      return BinlogStatus.serverUuid(connection).equals(uuid)
          ? Optional.empty()
          : Optional.of("is another server now, which is left alone");
    } catch (SQLException e) {
      // A proxy greets a client even when the server behind it is down.
      if (Failures.isTransient(e) && !Failures.isNoFreeConnection(e)) {
        return Optional.of("cannot be reached (" + Failures.describe(e) + ")");
      }
      throw Failure.error(
          "The old primary %s answers, so it must be fenced, but '%s' cannot log in there: %s. Set"
              + " LOCKSTEP_SOURCE_ADMIN_USER and LOCKSTEP_SOURCE_ADMIN_PASSWORD, or shut that"
              + " server down.",
          admin.address(), admin.user(), Failures.describe(e));
    }
  }
}

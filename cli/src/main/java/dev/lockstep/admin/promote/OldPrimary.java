package dev.lockstep.admin.promote;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.cutover.Completion;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.admin.state.SourceMark;
import dev.lockstep.common.mysql.BinlogStatus;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.table.TableId;
import java.io.IOException;
import java.math.BigInteger;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;

/** The server that a promotion replaces, as it was found when the command began. */
sealed interface OldPrimary extends Completion.OldSideSteps, AutoCloseable
    permits AnsweringPrimary, SilentPrimary {
  /** MySQL greets a client at once, however busy its queries keep it. */
  Duration GREETING_LIMIT = Duration.ofSeconds(2);

  /** An admin's session, if the server answers. */
  Optional<AdminSession> session();

  /** Whether the server can be fenced, or else can be believed to be down. */
  Check check(Drain drain) throws SQLException, InterruptedException;

  /** The plan's first step. */
  String step();

  /** The plan's step for {@link #counters}. */
  String countersStep();

  /** All that the server has committed, if it answers. */
  Optional<SourceMark> mark() throws SQLException;

  /** Stops the server's writes, if it can. */
  void fence() throws SQLException;

  /** Fails if the server has taken a write since {@link #fence}. */
  void requireStill() throws SQLException;

  /** Undoes {@link #fence}. Returns what has become of the server, to be added to a message. */
  String unfence() throws SQLException;

  /** The next id that each table may issue without repeating one, by the source's names. */
  Map<TableId, BigInteger> counters(Migration migration, AdminSession next) throws SQLException;

  @Override
  void close();

  /** {@code uuid} identifies the server whose transactions the sinks have applied. */
  static OldPrimary find(Migration migration, String uuid) throws SQLException {
    Endpoint endpoint = migration.sourceAdmin();
    try (Socket socket = new Socket()) {
      int limit = (int) GREETING_LIMIT.toMillis();
      socket.connect(new InetSocketAddress(endpoint.host(), endpoint.port()), limit);
      socket.setSoTimeout(limit);
      if (socket.getInputStream().read() < 0) {
        return new SilentPrimary(
            migration.sourceAdmin().address(), "ends connections without a greeting");
      }
    } catch (SocketTimeoutException e) {
      return new SilentPrimary(
          migration.sourceAdmin().address(), "does not answer, and may be only frozen or cut off");
    } catch (IOException e) {
      return new SilentPrimary(
          migration.sourceAdmin().address(), "cannot be reached (" + e.getMessage() + ")");
    }
    return logIn(migration, uuid);
  }

  private static OldPrimary logIn(Migration migration, String uuid) throws SQLException {
    Endpoint admin = migration.sourceAdmin();
    try (Connection connection = admin.connect(Endpoint.CONNECT_TIMEOUT)) {
      if (!BinlogStatus.serverUuid(connection).equals(uuid)) {
        return new SilentPrimary(
            migration.sourceAdmin().address(), "is another server now, which is left alone");
      }
    } catch (SQLException e) {
      // A proxy greets a client even when the server behind it is down.
      if (Failures.isTransient(e) && !Failures.isNoFreeConnection(e)) {
        return new SilentPrimary(
            migration.sourceAdmin().address(), "cannot be reached (" + Failures.describe(e) + ")");
      }
      throw Failure.error(
          "The old primary %s answers, so it must be fenced, but '%s' cannot log in there: %s. Set"
              + " LOCKSTEP_SOURCE_ADMIN_USER and LOCKSTEP_SOURCE_ADMIN_PASSWORD, or shut that"
              + " server down. Nothing was changed.",
          admin.address(), admin.user(), Failures.describe(e));
    }
    return new AnsweringPrimary(migration);
  }
}

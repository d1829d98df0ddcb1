package dev.lockstep.admin.fence;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Progress;
import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.objects.AdminGrants;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.Sessions;
import dev.lockstep.common.table.TableId;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The operator's own fence, for a server on which {@code read_only} cannot be set. The tables are
 * locked as well: the lock waits for open transactions, and shows the writers that got through.
 */
public record CommandFence(
    AdminSession server, List<TableId> tables, Command fence, Command unfence) implements Fence {
  /** How long the server is watched for a writer that the operator's fence has let through. */
  private static final long WATCH_MILLIS = 200;

  /** A reader is left out, since it can only be waiting behind a writer. */
  private static final String WAITING_FOR_OUR_LOCKS =
      """
      SELECT DISTINCT PROCESSLIST_ID, PROCESSLIST_USER, PROCESSLIST_HOST
      FROM performance_schema.metadata_locks waiting
      JOIN performance_schema.metadata_locks held USING (OBJECT_TYPE, OBJECT_SCHEMA, OBJECT_NAME)
      JOIN performance_schema.threads ON THREAD_ID = waiting.OWNER_THREAD_ID
      WHERE waiting.LOCK_STATUS = 'PENDING' AND waiting.LOCK_TYPE <> 'SHARED_READ'
        AND held.LOCK_TYPE = 'SHARED_READ_ONLY' AND held.OWNER_THREAD_ID =
          (SELECT THREAD_ID FROM performance_schema.threads WHERE PROCESSLIST_ID = ?)
      """;

  /** An operator's shell command. */
  public interface Command {
    void run() throws IOException, InterruptedException;
  }

  @Override
  public Check check(AdminGrants grants, Collection<String> sinkUsers) throws SQLException {
    Check check = new Check("The fence will hold on the old side");
    grants.onDatabases("LOCK TABLES");
    grants.global("PROCESS");
    if (grants.has("SELECT") && !showsLocks(server)) {
      check.warn(
          "performance_schema does not show the metadata locks of %s. So any session that uses or"
              + " names one of the moved databases is taken for a writer while it waits for a"
              + " lock.",
          server.address());
    }
    return check;
  }

  @Override
  public void raise(Collection<String> sinkUsers)
      throws SQLException, IOException, InterruptedException {
    fence.run();
    server.lock(tables.stream(), "READ");
  }

  @Override
  public void requireHolds() throws SQLException, InterruptedException {
    List<Client> writers;
    try (AdminSession watcher = server.another()) {
      Thread.sleep(WATCH_MILLIS);
      writers = writers(watcher);
    }
    if (!writers.isEmpty()) {
      throw Failure.error(
          "After --fence-command, %s still tries to write to %s. Make that command stop every"
              + " writer before it ends.",
          writers.get(0), server.address());
    }
  }

  @Override
  public void lift() throws SQLException, IOException, InterruptedException {
    server.execute("UNLOCK TABLES");
    unfence.run();
  }

  @Override
  public void persist() {
    // How long the operator's fence lasts is up to its command.
  }

  /** Keeps the tables locked until no writer waits, since its write would be lost. */
  @Override
  public void leave(Progress progress) throws SQLException, InterruptedException {
    Set<Client> seen = new HashSet<>();
    try (AdminSession watcher = server.another()) {
      for (List<Client> writers = writers(watcher);
          !writers.isEmpty();
          writers = writers(watcher)) {
        for (Client writer : writers) {
          if (seen.add(writer)) {
            progress.note(
                (end(watcher, writer)
                        ? "Warning: ended %s, which tried to write to the old side. --fence-command"
                            + " does not stop it."
                        : "Warning: %s waits to write to the old side, and the admin may not end"
                            + " it. The tables there stay locked until you have ended it.")
                    .formatted(writer));
          }
        }
        Thread.sleep(WATCH_MILLIS);
      }
      server.execute("UNLOCK TABLES");
    }
  }

  @Override
  public void loosenFor(Collection<String> sinkUsers) {
    // The operator's fence stops only the application.
  }

  private static boolean showsLocks(AdminSession session) throws SQLException {
    return session.is(
        "EXISTS (SELECT 1 FROM performance_schema.setup_instruments"
            + " WHERE NAME = 'wait/lock/metadata/sql/mdl' AND ENABLED = 'YES')");
  }

  /** It takes a second session, since the one that holds the locks can read no other table. */
  private List<Client> writers(AdminSession watcher) throws SQLException {
    if (showsLocks(watcher)) {
      return Client.list(watcher, WAITING_FOR_OUR_LOCKS, server.id());
    }
    Set<Client> writers = new HashSet<>();
    for (String database : server.databases()) {
      writers.addAll(
          Client.list(
              watcher,
              "SELECT ID, USER, HOST FROM information_schema.PROCESSLIST WHERE STATE LIKE 'Waiting"
                  + " for table % lock' AND (DB = ? OR INSTR(INFO, ?))",
              database,
              database));
    }
    return List.copyOf(writers);
  }

  /** Returns whether the admin was allowed to end the session. */
  private static boolean end(AdminSession watcher, Client writer) {
    try {
      if (watcher.is(
          "EXISTS (SELECT 1 FROM information_schema.ROUTINES"
              + " WHERE ROUTINE_SCHEMA = 'mysql' AND ROUTINE_NAME = 'rds_kill')")) {
        Queries.execute(watcher.connection(), "CALL mysql.rds_kill(?)", writer.id());
      } else {
        Sessions.kill(watcher.connection(), writer.id());
      }
      return true;
    } catch (SQLException e) {
      return e.getErrorCode() == MysqlErrorNumbers.ER_NO_SUCH_THREAD;
    }
  }
}

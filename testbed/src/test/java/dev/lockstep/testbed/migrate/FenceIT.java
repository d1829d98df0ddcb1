package dev.lockstep.testbed.migrate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.lockstep.admin.Progress;
import dev.lockstep.admin.fence.CommandFence;
import dev.lockstep.admin.fence.Fence;
import dev.lockstep.admin.fence.Opening;
import dev.lockstep.admin.fence.ReadOnlyFence;
import dev.lockstep.admin.objects.AdminGrants;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.table.TableId;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class FenceIT {
  private static final List<String> SINK = List.of(Account.SINK.user());
  private static final List<String> PRIVILEGED = List.of("direct", "byrole", "root");
  private static final String WRITE = "INSERT INTO shop.t VALUES ()";

  private static MySqlServer server;

  private AdminSession admin = Admins.open(server, "root", "shop");
  private final List<Connection> sessions = new ArrayList<>();

  @BeforeAll
  static void startServer() {
    server = MySqlServer.start();
    server.script(
        "mysql",
        """
        CREATE DATABASE shop;
        CREATE TABLE shop.t (id INT AUTO_INCREMENT PRIMARY KEY);
        CREATE DATABASE other;
        CREATE TABLE other.t (id INT PRIMARY KEY);
        CREATE PROCEDURE shop.put() INSERT INTO shop.t VALUES ();
        CREATE ROLE mighty;
        CREATE USER direct, caller, modest;
        CREATE USER byrole DEFAULT ROLE mighty;
        GRANT ALL ON *.* TO direct, mighty;
        GRANT EXECUTE ON shop.* TO caller;
        GRANT SELECT, LOCK TABLES, PROCESS ON *.* TO modest;
        """);
  }

  @AfterAll
  static void stopServer() {
    server.close();
  }

  @AfterEach
  void open() throws SQLException {
    for (Connection session : sessions) {
      session.abort(Runnable::run);
    }
    admin.close();
    try (AdminSession fresh = Admins.open(server, "root")) {
      new Opening(fresh).open();
    }
  }

  private Connection logIn(String user) throws SQLException {
    Connection session = Admins.logIn(server, user, "");
    sessions.add(session);
    return session;
  }

  private static boolean succeeds(Connection session, String statement) {
    try {
      Queries.execute(session, statement);
      return true;
    } catch (SQLException e) {
      return false;
    }
  }

  private static CompletableFuture<Boolean> blocked(Connection session, String statement) {
    CompletableFuture<Boolean> result =
        CompletableFuture.supplyAsync(
            () -> succeeds(session, statement), task -> new Thread(task).start());
    String waiting =
        "SELECT 1 FROM information_schema.PROCESSLIST WHERE INFO = ? AND STATE LIKE 'Waiting for"
            + " table%'";
    await().atMost(Duration.ofMinutes(1)).until(() -> !server.column(waiting, statement).isEmpty());
    return result;
  }

  private static List<String> grants() {
    return server
        .column(
            "SELECT CONCAT(User, '@', QUOTE(Host)) FROM mysql.user WHERE User NOT LIKE 'mysql%'"
                + " ORDER BY 1")
        .stream()
        .flatMap(account -> server.column("SHOW GRANTS FOR " + account).stream())
        .toList();
  }

  private void requireOnlyTheSinkWrites() throws SQLException {
    for (String user : PRIVILEGED) {
      assertThatThrownBy(() -> Queries.execute(logIn(user), WRITE))
          .hasMessageContaining("read-only");
    }
    assertThatThrownBy(() -> Queries.execute(logIn("caller"), "CALL shop.put()"))
        .hasMessageContaining("read-only");
    try (Connection sink = server.connect(Account.SINK)) {
      Queries.execute(sink, WRITE);
    }
  }

  @Test
  void holdsForPrivilegedAccountsWhileASinkWritesAndAfterARestart() throws Exception {
    List<String> before = grants();
    List<Connection> pool = List.of(logIn("direct"), logIn("byrole"), logIn("root"));
    Fence fence = new ReadOnlyFence(admin);
    AdminGrants needed = new AdminGrants(admin);
    assertThat(fence.check(needed, SINK).problems()).isEmpty();
    assertThat(needed.problem()).isEmpty();
    String position = admin.position();

    fence.raise(SINK);
    fence.requireHolds();
    fence.persist();
    fence.loosenFor(SINK);
    fence.loosenFor(SINK);

    assertThat(pool).noneMatch(session -> succeeds(session, WRITE));
    assertThat(admin.position()).isEqualTo(position);
    requireOnlyTheSinkWrites();
    server.restart();
    requireOnlyTheSinkWrites();

    admin = Admins.open(server, "root", "shop");
    new Opening(admin).open();
    assertThat(grants()).isEqualTo(before);
    server.restart("--read-only");
    admin = Admins.open(server, "root", "shop");
    Queries.execute(logIn("caller"), "CALL shop.put()");
    assertThat(admin.is("@@read_only")).isFalse();
  }

  @Test
  void letsNoWriteThroughWhileItLoosensAServerThatWasFencedAlready() throws Exception {
    server.execute("SET GLOBAL super_read_only = ON");
    AtomicBoolean stop = new AtomicBoolean();
    CompletableFuture<Boolean> wrote = CompletableFuture.supplyAsync(() -> writesBefore(stop));
    try {
      new ReadOnlyFence(admin).loosenFor(SINK);
    } finally {
      stop.set(true);
    }

    assertThat(wrote.get()).isFalse();
    requireOnlyTheSinkWrites();
  }

  /** Tries as a pool does: on one session until that is ended, and then on a new one. */
  private static boolean writesBefore(AtomicBoolean stop) {
    boolean wrote = false;
    while (!stop.get() && !wrote) {
      try (Connection session = Admins.logIn(server, "direct", "")) {
        while (!stop.get() && !wrote && session.isValid(60)) {
          wrote = succeeds(session, WRITE);
        }
      } catch (SQLException endedAtLogin) {
        // The next session tries again.
      }
    }
    return wrote;
  }

  @Test
  void findsAnXaTransactionAtEachStageAndPutsAllBackWhenLifted() throws Exception {
    List<String> before = grants();
    Connection xa = logIn("direct");
    Queries.execute(xa, "XA START 'x'");
    Queries.execute(xa, WRITE);
    Fence fence = new ReadOnlyFence(admin);
    fence.raise(SINK);

    assertThatThrownBy(fence::requireHolds).hasMessageContaining("XA transaction");
    Queries.execute(xa, "XA END 'x'");
    Queries.execute(xa, "XA PREPARE 'x'");
    assertThatThrownBy(fence::requireHolds).hasMessageContaining("XA transaction");
    Queries.execute(xa, "XA COMMIT 'x'");
    assertThatThrownBy(fence::requireHolds).hasMessageContaining("behind its fence");

    fence.lift();
    assertThat(grants()).isEqualTo(before);
    Queries.execute(xa, WRITE);
  }

  @Test
  void aFenceByCommandEndsOnlyTheWritersOfItsTables() throws Exception {
    Connection holder = logIn("direct");
    Queries.execute(holder, "LOCK TABLES other.t WRITE");
    CompletableFuture<Boolean> stranger = blocked(logIn("direct"), "DELETE FROM other.t");
    Fence fence = raiseByCommand(admin);
    fence.requireHolds();

    CompletableFuture<Boolean> writer = blocked(logIn("direct"), WRITE);
    assertThatThrownBy(fence::requireHolds).hasMessageContaining("still tries to write");
    fence.leave(onNote(note -> {}));

    assertThat(writer.get()).isFalse();
    Queries.execute(holder, "UNLOCK TABLES");
    assertThat(stranger.get()).isTrue();
  }

  @Test
  void aFenceByCommandKeepsItsLockWhileAWriterThatItMayNotEndWaits() throws Exception {
    try (AdminSession modest = Admins.open(server, "modest", "shop")) {
      Fence fence = raiseByCommand(modest);
      Connection session = logIn("direct");
      String id = Queries.string(session, "SELECT CONNECTION_ID()");
      CompletableFuture<Boolean> writer = blocked(session, WRITE);

      fence.leave(
          onNote(
              note -> {
                assertThat(note).contains("connection " + id, "stay locked");
                server.execute("KILL " + id);
              }));

      assertThat(writer.get()).isFalse();
    }
  }

  private static Fence raiseByCommand(AdminSession session) throws Exception {
    Fence fence = new CommandFence(session, List.of(new TableId("shop", "t")), () -> {}, () -> {});
    fence.raise(List.of());
    return fence;
  }

  private static Progress onNote(Consumer<String> action) {
    return new Progress() {
      @Override
      public void working(String activity) {}

      @Override
      public void note(String message) {
        action.accept(message);
      }
    };
  }
}

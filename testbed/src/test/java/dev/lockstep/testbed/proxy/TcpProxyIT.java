package dev.lockstep.testbed.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
import java.net.SocketTimeoutException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class TcpProxyIT {
  @AutoClose private final TcpProxy proxy = TcpProxy.to(Shared.target().port());

  @Test
  void dropsTheAnswerToACommitThatTookEffect() throws Exception {
    String table = Shared.target().freshDatabase() + ".t";
    Shared.target().execute("CREATE TABLE " + table + " (id INT)");
    try (Connection connection = connect()) {
      connection.setAutoCommit(false);
      CompletableFuture<Void> dropped = proxy.dropNextCommitAnswer();
      connection.createStatement().execute("INSERT INTO " + table + " VALUES (1)");

      assertThatThrownBy(connection::commit).isInstanceOf(SQLException.class);

      assertThat(dropped).succeedsWithin(Duration.ofMinutes(1));
      assertThat(Shared.target().column("SELECT id FROM " + table)).containsExactly("1");
    }
  }

  @Test
  void cutsOverToAnotherServer() throws SQLException {
    proxy.delay(Duration.ofMillis(1));
    try (Connection before = connect()) {
      proxy.pointTo(Shared.source().port());
      assertThat(before.isValid(0)).isFalse();
    }
    try (Connection after = connect();
        ResultSet port = after.createStatement().executeQuery("SELECT @@port")) {
      assertThat(port.next()).isTrue();
      assertThat(port.getInt(1)).isEqualTo(Shared.source().port());
    }
  }

  @Test
  void answersNothingWhileStalled() throws SQLException {
    try (Connection waiting = connect();
        Connection impatient = connect()) {
      impatient.setNetworkTimeout(Runnable::run, 200);
      proxy.stall();
      assertThatThrownBy(() -> impatient.createStatement().execute("DO 1"))
          .hasRootCauseInstanceOf(SocketTimeoutException.class);
      proxy.flow();
      assertThat(waiting.isValid(0)).isTrue();
    }
  }

  private Connection connect() throws SQLException {
    return DriverManager.getConnection(
        MySqlServer.url(proxy.port()), Account.SINK.user(), Account.SINK.password());
  }
}

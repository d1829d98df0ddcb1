package dev.lockstep.testbed.sync;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.cli.Operator;
import dev.lockstep.testbed.kafka.SyncProcess;
import dev.lockstep.testbed.process.Directories;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Restarts {@code sync} after each kind of move. The database is {@code store} on one server. */
class SyncRolesSoak {
  private final MySqlServer first = MySqlServer.start();
  private final MySqlServer renamed = MySqlServer.start();
  private final MySqlServer follower = MySqlServer.start();
  private final List<String> typed =
      List.of(
          "--adopt",
          "--from=" + SyncProcess.url(first, Account.SOURCE, "shop"),
          "--to=" + SyncProcess.url(renamed, Account.SINK, "store"),
          "--to=" + SyncProcess.url(follower, Account.SINK, ""),
          "--set=target-1/checksum.on.mismatch=repair",
          "--set=target-2/column.exclude.list=shop\\.orders\\.secret");
  private final List<String> swapped =
      List.of(
          "--adopt",
          "--from=" + SyncProcess.url(renamed, Account.SOURCE, "store"),
          "--to=" + SyncProcess.url(first, Account.SINK, "shop"),
          "--to=" + SyncProcess.url(follower, Account.SINK, "shop"),
          "--set=checksum.on.mismatch=repair",
          "--set=target-2/column.exclude.list=store\\.orders\\.secret");

  private Path directory;
  private SyncProcess sync;
  private int orders;

  @BeforeEach
  void replicate() {
    Stream.of(first, renamed, follower)
        .forEach(each -> each.execute("GRANT CONNECTION_ADMIN ON *.* TO " + Account.SINK.user()));
    first.execute(
        "CREATE DATABASE shop", "CREATE TABLE shop.orders (id INT PRIMARY KEY, secret INT)");
    loseTheDirectory();
    restart(typed);
    requireFlow(first, renamed, follower);
    operator().run("wait", "--verified").exits(0);
  }

  @AfterEach
  void stopAll() {
    sync.close();
    System.out.println(sync.output());
    Stream.of(first, renamed, follower).forEach(MySqlServer::close);
  }

  @Test
  void afterACutoverAndAMoveBack() {
    operator().run("cutover", "--sink=target-1", "--reverse", "--yes").exits(0);
    sync.awaitOutput(renamed.port() + "): primary");
    for (List<String> command : List.of(typed, swapped)) {
      restart(command);
      requireFlow(renamed, first, follower);
    }
    loseTheDirectory();
    restart(typed);
    requireFlow(renamed, first);
    assertThat(sync.output()).contains("by the names on the primary");
    restart(swapped);
    requireFlow(renamed, first, follower);

    operator().run("wait", "--verified").exits(0);
    operator().run("cutover", "--sink=target-1-reverse", "--reverse", "--yes").exits(0);
    restart(Stream.concat(typed.stream(), Stream.of("--once")).toList());
    assertThat(sync.exitCode()).as(sync.output()).isZero();
  }

  @Test
  void afterAPromotion() {
    first.kill();
    operator().run("promote", "--sink=target-1", "--yes").exits(0);
    for (List<String> command : List.of(typed, swapped)) {
      restart(command);
      requireFlow(renamed, follower);
    }
    loseTheDirectory();
    restart(swapped);
    requireFlow(renamed, follower);

    first.restart();
    Writes unasked = Writes.fromNowOn(first);
    restart(swapped);
    sync.awaitOutput("not following; once it is up");
    requireFlow(renamed, follower);
    assertThat(unasked.tablesIn("shop")).isEmpty();
    operator().run("follow", "--sink=target-1-reverse", "--yes").exits(0);
    requireFlow(renamed, first, follower);
  }

  private Operator operator() {
    return Operator.ofSync(directory).asAdmin("root", "");
  }

  private void loseTheDirectory() {
    directory = Directories.fresh("roles").resolve("data");
  }

  private void restart(List<String> command) {
    if (sync != null) {
      sync.stop();
      System.out.println(sync.output());
    }
    sync = SyncProcess.start(directory, SyncProcess.PASSWORDS, command);
  }

  private String database(MySqlServer server) {
    return server.equals(renamed) ? "store" : "shop";
  }

  private void requireFlow(MySqlServer primary, MySqlServer... targets) {
    primary.execute("INSERT INTO %s.orders VALUES (%d, 7)".formatted(database(primary), ++orders));
    for (MySqlServer target : targets) {
      String count = "SELECT COUNT(*) FROM %s.orders".formatted(database(target));
      sync.await(
          () ->
              target.tables(database(target)).contains("orders")
                  && target.value(count).equals(Integer.toString(orders)));
    }
    assertThat(follower.column("SHOW COLUMNS FROM shop.orders")).containsExactly("id");
  }
}

package dev.lockstep.testbed.migrate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.apply.SakilaIT;
import dev.lockstep.testbed.cli.Operator;
import dev.lockstep.testbed.compare.Comparison;
import dev.lockstep.testbed.kafka.ConnectClient;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.workload.Application;
import dev.lockstep.testbed.workload.Numbers;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/**
 * Moves an application between two servers of this test's own, since a fence stops all of a
 * server's writers.
 */
class CutoverIT {
  private static final Pattern ADVICE = Pattern.compile("Run this on [\\d.]+:(\\d+): ([^;]+);");
  private static final String NUMBERS = "CREATE TABLE t (id INT PRIMARY KEY)";
  private static final String SCHEMA =
      """
      CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY, total INT);
      CREATE TABLE audit (id INT AUTO_INCREMENT PRIMARY KEY, order_id INT, step INT);
      CREATE TABLE ticks (id INT AUTO_INCREMENT PRIMARY KEY);
      CREATE TRIGGER second AFTER INSERT ON orders FOR EACH ROW INSERT INTO audit VALUES (NULL, NEW.id, @step + 1);
      CREATE TRIGGER zeroth AFTER INSERT ON orders FOR EACH ROW PRECEDES second SET @step = NEW.id;
      CREATE FUNCTION twice(n INT) RETURNS INT DETERMINISTIC RETURN 2 * n;
      CREATE VIEW doubled AS SELECT twice(total) total FROM orders;
      SET time_zone = '+02:00';
      CREATE EVENT tick ON SCHEDULE EVERY 1 SECOND DO INSERT INTO ticks VALUES (NULL);
      CREATE EVENT asleep ON SCHEDULE EVERY 1 SECOND DISABLE DO DELETE FROM orders;
      """;

  private static MySqlServer old;
  private static MySqlServer next;

  private final Pipeline pipeline = Pipeline.on(old, next);
  private final Operator operator = Operator.ofWorker(pipeline.worker()).asAdmin("root", "");
  private final String sink = pipeline.sink().connector().name();
  private final String database = pipeline.database();
  private final String copy = pipeline.sink().database();

  @BeforeAll
  static void startServers() {
    old = MySqlServer.start();
    next = MySqlServer.start();
    Application.createAccount(old);
    Application.createAccount(next);
  }

  @AfterAll
  static void stopServers() {
    old.close();
    next.close();
  }

  @AfterEach
  void reset() {
    pipeline.close();
    ConnectClient client = pipeline.worker().client();
    client
        .request("GET", "/connectors", null)
        .forEach(
            name -> {
              if (name.asText().startsWith(sink + "-reverse")) {
                client.delete(name.asText());
              }
            });
    for (MySqlServer server : List.of(old, next)) {
      server.execute(
          "SET GLOBAL read_only = OFF",
          "RESET PERSIST",
          "DROP DATABASE IF EXISTS " + database,
          "DROP DATABASE IF EXISTS " + copy,
          "DROP DATABASE IF EXISTS _lockstep",
          "DROP DATABASE IF EXISTS _other",
          "REVOKE CONNECTION_ADMIN ON *.* FROM " + Account.SINK.user());
    }
  }

  @Test
  void movesThereAndBackWithTheGrantsThatTheDryRunNames() throws IOException {
    Stream.of(old, next)
        .forEach(server -> server.execute("CREATE USER mover IDENTIFIED BY 'moving'"));
    operator.asAdmin("mover", "moving");
    try (Application application = start()) {
      assertThat(followAdvice(sink))
          .contains(
              "Release the sink",
              "GRANT CONNECTION_ADMIN ON *.* TO `lockstep_sink`",
              "SYSTEM_VARIABLES_ADMIN");
      assertThat(next.column("SELECT 1 FROM information_schema.views WHERE table_schema = ?", copy))
          .as("a dry run creates nothing")
          .isEmpty();
      assertThat(operator.run("cutover", "--sink", sink).exits(2).err()).contains("--yes");

      JsonNode there =
          operator
              .run(
                  "cutover",
                  "--sink",
                  sink,
                  "--reverse",
                  "--yes",
                  "--json",
                  "--switch-command",
                  application.switchCommand(copy))
              .exits(0)
              .json()
              .get(0);
      String reverse = there.get("reverse_sink").asText();
      application.awaitMore(20);
      awaitTick(next, copy);
      operator.run("wait", "--verified", "--sink", reverse).exits(0);
      assertThat(old.value("SELECT @@read_only")).isEqualTo("1");
      assertThat(enabledEvents(old, database)).isEmpty();
      assertThat(enabledEvents(next, copy)).containsExactly("tick");
      assertThat(pipeline.kafka().read(there.get("reverse_topic").asText()))
          .as("copied rows")
          .noneMatch(record -> new String(record.value(), UTF_8).contains("\"op\":\"range\""));
      assertThat(operator.run("cutover", "--sink", sink, "--yes").exits(0).out())
          .contains("finished earlier");

      followAdvice(reverse);
      String again =
          operator
              .run(
                  "cutover",
                  "--sink",
                  reverse,
                  "--reverse",
                  "--yes",
                  "--json",
                  "--switch-command",
                  application.switchCommand(database))
              .exits(0)
              .json()
              .get(0)
              .get("reverse_sink")
              .asText();
      application.awaitMore(20);
      awaitTick(old, database);
      application.stop();
      old.execute("ALTER EVENT " + database + ".tick DISABLE");
      operator.run("wait", "--verified", "--sink", again).exits(0);
      operator.run("verify", "--sink", again).exits(0);
      requireWhole(application, old, database);
      Comparison.of(old, database, next, copy).requireEqual();
    }
  }

  @Test
  void aRerunUndoesOrFinishesAfterAKillAtEachStep() throws SQLException {
    old.execute("GRANT CONNECTION_ADMIN ON *.* TO " + Account.SINK.user());
    try (Application application = start()) {
      String[] command = {
        "cutover",
        "--sink",
        sink,
        "--reverse",
        "--yes",
        "--switch-command",
        application.switchCommand(copy)
      };
      operator.runUntilKilledAt("The new side has the views", command).exits(Operator.KILLED);
      for (String step : List.of("Disabled", "Fenced", "The target has every", "Raised")) {
        operator.runUntilKilledAt(step, command).exits(Operator.KILLED);
        assertThat(operator.run(command).exits(1).err()).as(step).contains("All is undone");
        application.awaitMore(3);
        assertThat(enabledEvents(old, database)).containsExactly("tick");
        assertThat(enabledEvents(next, copy)).isEmpty();
      }
      operator.runUntilKilledAt("Released", command).exits(Operator.KILLED);
      assertThat(operator.run("cutover", "--sink", sink).exits(2).err())
          .contains("--switch-command");
      assertThat(operator.run("release", "--sink", sink, "--forget").exits(1).err())
          .contains("has not ended");
      for (String step :
          List.of(
              "Created",
              "The new side takes writes",
              "Enabled",
              "Dropped",
              "The old side follows")) {
        operator.runUntilKilledAt(step, command).exits(Operator.KILLED);
      }
      runIntoADeadlockOnAView(command).exits(0);
      application.awaitMore(10);
      awaitTick(next, copy);
      application.stop();
      next.execute("ALTER EVENT " + copy + ".tick DISABLE");
      operator.run("wait", "--verified", "--sink", sink + "-reverse").exits(0);
      requireWhole(application, next, copy);
      Comparison.of(old, database, next, copy).requireEqual();
      runIntoADeadlockOnTheState("release", "--sink", sink, "--forget").exits(0);
      pipeline.sinkConfig("existing.tables", "adopt").startSink();
      assertThat(pipeline.awaitSinkFailure()).contains("replication cycle");
      requireWhole(application, next, copy);
    }
  }

  @Test
  void aPausePastItsLimitIsUndone() throws SQLException {
    try (Application application = start();
        Connection blocker = next.connect();
        Connection locker = old.connect()) {
      String[] command = {"cutover", "--sink", sink, "--yes", "--max-pause", "2s"};
      Queries.execute(locker, "CREATE TABLE mysql.unrelated (n INT)");
      Queries.execute(locker, "LOCK TABLES mysql.unrelated WRITE");
      assertThat(operator.run(command).exits(5).err()).contains("All is undone");
      Queries.execute(locker, "DROP TABLE mysql.unrelated");
      Queries.execute(locker, "UNLOCK TABLES");
      application.awaitMore(3);

      blocker.setAutoCommit(false);
      Queries.execute(blocker, "SELECT 1 FROM " + copy + ".orders LIMIT 1");
      assertThat(operator.run(command).exits(5).err()).contains("transaction", "All is undone");
      blocker.rollback();
      application.awaitMore(3);

      assertThat(enabledEvents(old, database)).containsExactly("tick");
      pipeline.awaitCaughtUp();
      assertThat(
              operator
                  .run("cutover", "--sink", sink, "--yes", "--switch-command", "exit 9")
                  .exits(1)
                  .err())
          .contains("exit code 9", "past its point of no return");
      operator
          .run("cutover", "--sink", sink, "--switch-command", application.switchCommand(copy))
          .exits(0);
      application.awaitMore(10);
      application.stop();
      assertThat(old.value("SELECT @@super_read_only")).isEqualTo("1");
      requireWhole(application, next, copy);

      assertThat(operator.run("objects", "--apply", "--sink", sink).exits(4).err())
          .contains("was released");
      pipeline.sink().start();
      assertThat(pipeline.awaitSinkFailure()).contains("was released");
      requireWhole(application, next, copy);
    }
  }

  @Test
  void aUsersFenceMustStopEveryWriter() {
    try (Application application = start()) {
      String mysql = old.clientCommand() + " -N ";
      assertThat(
              operator
                  .run(
                      "cutover",
                      "--sink",
                      sink,
                      "--yes",
                      "--fence-command",
                      "true",
                      "--unfence-command",
                      "true")
                  .exits(1)
                  .err())
          .contains("still tries to write", "app@", "All is undone");
      application.awaitMore(3);
      String fence =
          mysql
              + "-e \"ALTER USER app ACCOUNT LOCK; SELECT CONCAT('KILL ', id, ';') FROM"
              + " information_schema.processlist WHERE user = 'app'\" | "
              + mysql;
      try {
        operator
            .run(
                "cutover",
                "--sink",
                sink,
                "--yes",
                "--fence-command",
                fence,
                "--unfence-command",
                "false",
                "--switch-command",
                application.switchCommand(copy))
            .exits(0);
      } finally {
        old.execute("ALTER USER app ACCOUNT UNLOCK");
      }
      application.awaitMore(10);
      application.stop();
      assertThat(old.value("SELECT @@read_only")).isEqualTo("0");
      requireWhole(application, next, copy);
    }
  }

  @Test
  void refusesWhatWouldLoseRowsOrFireTwice() {
    pipeline
        .sinkConfig("checksum.on.mismatch", "report")
        .sql(
            "CREATE TABLE t (id INT PRIMARY KEY)",
            "CREATE TABLE old_style (id INT) ENGINE=MyISAM",
            "CREATE DEFINER=nobody EVENT e ON SCHEDULE EVERY 1 DAY DO DO 1")
        .start()
        .sink()
        .awaitState("t", "verified");
    pipeline.targetSql(
        "INSERT INTO t VALUES (1)", "CREATE EVENT e ON SCHEDULE EVERY 1 DAY DO DO 1");
    operator.run("verify", "t", "--sink", sink).exits(3);
    assertThat(operator.run("cutover", "--sink", sink, "--yes").exits(3).out())
        .contains(
            "`t` is diverged, not verified",
            "`old_style` is not being replicated",
            "lacks account `nobody`@`%`",
            "would fire twice",
            "Nothing was changed");
    assertThat(old.value("SELECT @@read_only")).isEqualTo("0");
    old.execute("SET GLOBAL read_only = ON");
    assertThat(
            operator.run("cutover", "--sink", sink, "--dry-run", "--exclude", "e").exits(3).out())
        .contains("read-only already", "would go on firing");
  }

  @Test
  void refusesBesideAnotherSinkUntilOnePairHasAllTheTables(@TempDir Path directory)
      throws IOException {
    pipeline.sql(NUMBERS).start();
    try (Pipeline second = Pipeline.on(old, next)) {
      String other = second.sink().connector().name();
      second.sql(NUMBERS, "INSERT INTO t VALUES (1)").sinkConfig("state.database", "_other");
      second.start().awaitVerified();
      pipeline.awaitVerified();
      String release = "lockstep release --sink '" + other + "'";
      assertThat(operator.run("cutover", "--sink", sink, "--yes").exits(1).out())
          .contains(release, "existing.tables=adopt", "Nothing was changed");
      second.sink().connector().stop();
      assertThat(withFiles(directory).run("cutover", "--sink", sink, "--yes").exits(1).out())
          .contains(release);

      second.startSink();
      operator.run("release", "--sink", other, "--forget").exits(0);
      assertThat(operator.run("cutover", "--sink", sink, "--yes").exits(1).out())
          .as("a connector without state would take the tables when it is resumed")
          .contains("Sink '" + other + "'", "delete its connector");
      second.close();
      second.sql("INSERT INTO t VALUES (2)");
      String renames =
          "%s:%s,%s:%s".formatted(database, copy, second.database(), second.sink().database());
      pipeline
          .sourceConfig("database.include.list", database + "," + second.database())
          .sinkConfig("database.rename", renames)
          .sinkConfig("existing.tables", "adopt")
          .startSink()
          .startSource();
      pipeline.await(
          "the sink has both tables", () -> pipeline.sink().state().tables().size() == 2);
      operator.run("wait", "--sink", sink).exits(0);
      operator.run("cutover", "--sink", sink, "--yes").exits(0);
      assertThat(next.column("SELECT id FROM " + second.sink().database() + ".t"))
          .containsExactly("1", "2");
    }
  }

  @Test
  void judgesTheTargetByItsStoredStateAndNotByAConfig(@TempDir Path directory) throws IOException {
    Operator withoutFilter = withFiles(directory);
    Numbers.fill(old, pipeline.sql(NUMBERS).database() + ".t", 1_000, "n");
    pipeline.sinkConfig("row.filter", database + ".t: id <= 100").start().awaitVerified();
    assertThat(withoutFilter.run("cutover", "--sink", sink, "--yes").exits(1).out())
        .contains("lacks columns or rows");

    pipeline.sourceConnector().stop();
    pipeline.sinkConfig("row.filter", null).startSink();
    // The code is 3 once the restarted sink has marked the table as copying, and 1 until then.
    assertThat(
            withoutFilter
                .run("cutover", "--sink", sink, "--yes")
                .exitsWithOneOf(List.of(1, 3))
                .out())
        .as("no config has the filter, but the other rows have yet to come")
        .contains("lacks columns or rows", "Nothing was changed");

    pipeline.startSource();
    operator.run("wait", "--sink", sink).exits(0);
    withoutFilter.run("cutover", "--sink", sink, "--yes").exits(0);
    assertThat(next.value("SELECT COUNT(*) FROM " + copy + ".t")).isEqualTo("1000");
  }

  @Test
  void goesOnOnlyAfterACleanPassOfItsOwn() {
    pipeline.sourceConfig("checksum.interval.ms", 0).sinkConfig("checksum.on.mismatch", "repair");
    pipeline.sql(NUMBERS, "INSERT INTO t VALUES (1)").start().awaitCopied();
    operator.run("verify", "--sink", sink).exits(0);
    pipeline.sql("SET sql_log_bin = 0", "INSERT INTO t VALUES (2), (3)");
    assertThat(operator.run("cutover", "--sink", sink, "--yes").exits(3).err())
        .contains(copy + ".t differs", "still takes writes")
        .doesNotContain("Fenced");

    pipeline.awaitVerified().sql("CREATE TABLE never_verified (id INT PRIMARY KEY)");
    pipeline.sink().awaitState("never_verified", "copied");
    assertThat(operator.run("cutover", "--sink", sink, "--dry-run").exits(0).out())
        .contains("Checksum 2 tables", "compares no rows");
    operator.run("cutover", "--sink", sink, "--yes").exits(0);
    Comparison.of(old, database, next, copy).requireEqual();
  }

  @Test
  void tablesStayBehindOnlyIfTheyAreNamed() {
    String unused = pipeline.addDatabase("_unused");
    pipeline
        .sql(NUMBERS, "CREATE TABLE log (id INT)", "CREATE TABLE " + unused + ".notes (id INT)")
        .sinkConfig("table.include.list", ".*[.]t")
        .start()
        .sink()
        .awaitState("t", "verified");
    assertThat(operator.run("cutover", "--sink", sink, "--yes").exits(1).out())
        .contains("stay behind", database + ".log", unused + ".notes", "--leave-behind");
    String log = "--leave-behind=" + database + ".log";
    String notes = "--leave-behind=" + unused + ".notes";
    assertThat(operator.run("cutover", "--sink", sink, "--yes", log).exits(1).out())
        .contains("with --leave-behind '" + unused + ".notes'");
    operator.run("cutover", "--sink", sink, "--yes", log, notes).exits(0);
  }

  private Operator withFiles(Path directory) throws IOException {
    return Operator.withFiles(directory, pipeline.sourceConnector(), pipeline.sink().connector())
        .asAdmin("root", "");
  }

  @Test
  @EnabledIfSystemProperty(named = "sakila", matches = ".+")
  void movesSakilaThereAndBack() throws IOException {
    SakilaIT.load(pipeline);
    pipeline.start().awaitVerified();
    try (Application application =
        new Application(old, database, "INSERT INTO film (title, language_id) VALUES ('NEW', 1)")) {
      String current = sink;
      for (MySqlServer to : List.of(next, old)) {
        String name = to.equals(next) ? copy : database;
        followAdvice(current);
        JsonNode result =
            operator
                .run(
                    "cutover",
                    "--sink",
                    current,
                    "--reverse",
                    "--yes",
                    "--json",
                    "--switch-command",
                    application.switchCommand(name))
                .exits(0)
                .json()
                .get(0);
        current = result.get("reverse_sink").asText();
        System.out.println("Sakila's writes paused for " + result.get("pause_ms") + " ms");
        application.awaitMore(50);
        operator.run("wait", "--verified", "--sink", current).exits(0);
        application.requireAllIn(to, "SELECT film_id FROM " + name + ".film_text");
        to.execute(
            "USE " + name, "CALL film_in_stock(1, 1, @n)", "DO get_customer_balance(1, NOW())");
        to.column("SELECT table_name FROM information_schema.views WHERE table_schema = ?", name)
            .forEach(
                view ->
                    assertThat(to.query("SELECT * FROM %s.%s LIMIT 1".formatted(name, view)))
                        .hasSize(1));
      }
      application.stop();
      operator.run("verify", "--sink", current).exits(0);
      application.requireAllIn(old, "SELECT film_id FROM " + database + ".film");
      Comparison.of(old, database, next, copy).requireEqual();
    }
  }

  /**
   * Has the command read a view while DDL holds the view's table and goes on to lock the view, as a
   * sink's ALTER TABLE does. RENAME locks in the order of names, so {@code gate} stops it between
   * the two.
   */
  private Operator.Run runIntoADeadlockOnAView(String... command) throws SQLException {
    try (Connection ddl = next.connect();
        Connection gate = next.connect()) {
      for (String statement :
          List.of(
              "SET sql_log_bin = 0",
              "CREATE DATABASE _aside",
              "CREATE TABLE _aside.base (n INT)",
              "CREATE TABLE _aside.gate (n INT)",
              "CREATE VIEW " + copy + ".own AS SELECT n FROM _aside.base")) {
        Queries.execute(ddl, statement);
      }
      Queries.execute(gate, "LOCK TABLES _aside.gate READ");
      String rename =
          "RENAME TABLE _aside.base TO _aside.base2, _aside.gate TO _aside.gate2, %1$s.own TO %1$s.own2"
              .formatted(copy);
      FutureTask<Integer> renamed = new FutureTask<>(() -> Queries.update(ddl, rename));
      new Thread(renamed, "rename").start();
      awaitMetadataLockWait("RENAME TABLE");
      Operator.Run run = operator.run(command);
      awaitMetadataLockWait("SHOW CREATE VIEW");
      Queries.execute(gate, "UNLOCK TABLES");
      assertThat(renamed).succeedsWithin(Duration.ofMinutes(1));
      run.output();
      Queries.execute(ddl, "DROP VIEW " + copy + ".own2");
      Queries.execute(ddl, "DROP DATABASE _aside");
      return run;
    }
  }

  private void awaitMetadataLockWait(String statement) {
    pipeline.await(
        statement + " waits",
        () ->
            !next.column(
                    "SELECT id FROM information_schema.processlist WHERE info LIKE ? AND state ="
                        + " 'Waiting for table metadata lock'",
                    statement + "%")
                .isEmpty());
  }

  /** InnoDB picks the command as the victim, since the other transaction has written more rows. */
  private Operator.Run runIntoADeadlockOnTheState(String... command) throws SQLException {
    try (Connection other = next.connect()) {
      other.setAutoCommit(false);
      Queries.execute(
          other, "INSERT INTO %1$s.ticks VALUES ()".formatted(copy) + ",()".repeat(500));
      Queries.execute(other, "SELECT 1 FROM _lockstep.table_status FOR UPDATE");
      Operator.Run run = operator.run(command);
      pipeline.await(
          "the command waits for table_status",
          () -> !next.column("SELECT 1 FROM performance_schema.data_lock_waits").isEmpty());
      Queries.execute(other, "SELECT 1 FROM _lockstep.checkpoint FOR UPDATE");
      other.rollback();
      return run;
    }
  }

  private Application start() {
    old.script(database, SCHEMA);
    // Such a stream opens with a record that is older than any reverse pair.
    pipeline
        .sourceConfig("start.position", old.value("SELECT @@gtid_executed"))
        .start()
        .awaitVerified();
    Application application =
        new Application(old, database, "INSERT INTO orders (total) VALUES (21)");
    application.awaitMore(5);
    return application;
  }

  /**
   * Runs each statement that a dry run advises, until it has no more objection. Returns all that it
   * printed.
   */
  private String followAdvice(String name) {
    StringBuilder all = new StringBuilder();
    String[] command = {"cutover", "--sink", name, "--reverse", "--dry-run"};
    for (int round = 0; round < 3; round++) {
      String printed = operator.run(command).output();
      all.append(printed);
      ADVICE
          .matcher(printed)
          .results()
          .forEach(
              advice ->
                  (Integer.parseInt(advice.group(1)) == old.port() ? old : next)
                      .execute(advice.group(2)));
    }
    operator.run(command).exits(0);
    return all.toString();
  }

  private void awaitTick(MySqlServer server, String name) {
    String count = "SELECT COUNT(*) FROM " + name + ".ticks";
    String before = server.value(count);
    pipeline.await("the event fires", () -> !server.value(count).equals(before));
  }

  private static List<String> enabledEvents(MySqlServer server, String name) {
    return server.column(
        "SELECT event_name FROM information_schema.events WHERE event_schema = ? AND status ="
            + " 'ENABLED'",
        name);
  }

  private static void requireWhole(Application application, MySqlServer server, String name) {
    application.requireAllIn(server, "SELECT id FROM " + name + ".orders");
    assertThat(
            server.column(
                "SELECT order_id FROM " + name + ".audit WHERE step = order_id + 1 ORDER BY 1"))
        .as("each trigger fired once, in its order")
        .isEqualTo(server.column("SELECT id FROM " + name + ".orders ORDER BY 1"));
    assertThat(server.column("SELECT DISTINCT total FROM " + name + ".doubled"))
        .containsExactly("42");
    assertThat(
            server.column(
                "SELECT DISTINCT definer FROM information_schema.events WHERE event_schema = ?",
                name))
        .allMatch(definer -> definer.startsWith("root@"));
  }
}

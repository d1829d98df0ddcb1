package dev.lockstep.testbed.migrate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.mysql.Queries;
import dev.lockstep.testbed.cli.Operator;
import dev.lockstep.testbed.compare.Comparison;
import dev.lockstep.testbed.workload.Application;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A cut-over that is interrupted is undone or finished, and loses no write. */
class CutoverRecoveryIT extends CutoverFixture {
  @Test
  void aRerunUndoesOrFinishesAfterAKillAtEachStep(@TempDir Path directory)
      throws IOException, SQLException {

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
      runIntoADeadlockOnTheState(withFiles(directory), "release", "--sink", sink, "--forget")
          .exits(0);
      pipeline.close();
      pipeline.sourceConfig("start.position", null).sinkConfig("existing.tables", "adopt").start();
      assertThat(pipeline.awaitSinkFailure()).contains("replication cycle");
      requireWhole(application, next, copy);
    }
  }

  @Test
  void aPausePastItsLimitIsUndone(@TempDir Path directory) throws IOException, SQLException {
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

      assertThat(withFiles(directory).run("objects", "--apply", "--sink", sink).exits(4).err())
          .contains("was released");
      pipeline.close();
      pipeline.start();
      assertThat(pipeline.awaitSinkFailure()).contains("was released");
      requireWhole(application, next, copy);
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
  private Operator.Run runIntoADeadlockOnTheState(Operator by, String... command)
      throws SQLException {
    try (Connection other = next.connect()) {
      other.setAutoCommit(false);
      Queries.execute(
          other, "INSERT INTO %1$s.ticks VALUES ()".formatted(copy) + ",()".repeat(500));
      Queries.execute(other, "SELECT 1 FROM _lockstep.table_status FOR UPDATE");
      Operator.Run run = by.run(command);
      pipeline.await(
          "the command waits for table_status",
          () -> !next.column("SELECT 1 FROM performance_schema.data_lock_waits").isEmpty());
      Queries.execute(other, "SELECT 1 FROM _lockstep.checkpoint FOR UPDATE");
      other.rollback();
      return run;
    }
  }
}

package dev.lockstep.testbed.migrate;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.cli.Operator;
import dev.lockstep.testbed.process.Ports;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.workload.Application;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Promotes a target whose primary is dead, frozen, or still up. */
class PromoteIT extends CutoverFixture {
  @Test
  void afterAKillTheTargetGetsEveryWholeTransactionThoughTheCommandIsKilledAtEachStep()
      throws IOException, InterruptedException {
    next.execute(
        "GRANT CONNECTION_ADMIN ON *.* TO " + Account.SINK.user(), "SET PERSIST read_only = ON");
    pipeline.sourceConfig("rows.per.record", 1);
    try (Application application = start()) {
      assertThat(status(sink)).as("nothing is kept yet").doesNotContain("objects --apply");
      old.execute(
          "CREATE USER gone",
          "CREATE DEFINER = gone EVENT "
              + database
              + ".orphan ON SCHEDULE EVERY 1 DAY DISABLE DO DO 1");
      operator.run("objects", "--apply", "--sink", sink).output();
      next.execute("DROP USER gone");
      old.execute("CREATE VIEW " + database + ".later AS SELECT 1", "CREATE ROLE IF NOT EXISTS r");
      pipeline.awaitCaughtUp();
      pipeline.await("status knows", () -> status(sink).contains("accounts may be out of date"));
      assertThat(operator.run("status", "--sink", sink).exits(0).out())
          .contains("events is out of date", "lockstep objects --apply");

      pipeline.sink().connector().stop();
      application.awaitMore(20);

      List<Long> inKafka = awaitInKafka(application);
      pipeline.sourceConnector().stop();
      writeHalfATransaction();
      application.awaitMore(5);
      old.kill();
      try {
        pipeline.await("status advises", () -> status(sink).contains("lockstep promote --sink"));
        assertThat(operator.run("wait", "--sink", sink).exits(1).err()).contains("promote");
        assertThat(promote(sink, "--dry-run").exits(4).out())
            .contains("Resume it first", "--abandon-backlog", "events is out of date", ".orphan.");
        next.execute("CREATE USER gone");
        pipeline.worker().client().resume(sink);
        pipeline.await("it runs", () -> status(sink).contains(sink + ": RUNNING"));
        assertThat(promote(sink).exits(2).output()).contains("only if it is down", "--yes");

        Operator.Run overtaken =
            operator.runWatching(
                line -> {
                  if (line.startsWith("Raised")) {
                    // After a crash, MySQL itself would give the application an id again.
                    old.restart("--read-only");
                  }
                },
                "promote",
                "--sink",
                sink,
                "--yes");
        assertThat(overtaken.exits(1).err()).contains("has come back", "was not promoted");
        old.kill();
        pipeline.await(
            "it runs again", () -> status(sink).contains(sink + ": RUNNING, task RUNNING"));

        String[] command = {
          "promote",
          "--sink",
          sink,
          "--yes",
          "--json",
          "--switch-command",
          application.switchCommand(copy)
        };
        for (String step :
            List.of("Stopped", "Raised", "Released", "Created", "The new side takes", "Enabled")) {
          operator.runUntilKilledAt(step, command).exits(Operator.KILLED);
          assertThat(status(sink)).contains("A promotion of its target has not ended");
        }
        JsonNode result = operator.run(command).exits(0).json().get(0);

        // The application fails if it is given an id for the second time.
        application.awaitMore(20);
        application.stop();
        awaitTick(next, copy);
        assertThat(next.column("SELECT id FROM " + copy + ".orders"))
            .containsAll(inKafka.stream().map(String::valueOf).toList());
        assertThat(next.column("SELECT id FROM " + copy + ".ticks"))
            .contains("666666")
            .doesNotContain("777777");
        assertThat(
                next.column(
                    "SELECT order_id FROM " + copy + ".audit WHERE step = order_id + 1 ORDER BY 1"))
            .isEqualTo(next.column("SELECT id FROM " + copy + ".orders ORDER BY 1"));
        assertThat(enabledEvents(next, copy)).containsExactly("tick");
        assertThat(result.at("/complete/0/position").asText()).isNotEmpty();
        assertThat(
                operator
                    .run("status", "--sink", result.at("/rejoin_sinks/0").asText())
                    .exits(0)
                    .out())
            .contains("waits for the old primary")
            .doesNotContain("!");
      } finally {
        old.restart();
      }
    }
  }

  @Test
  void aPrimaryThatAnswersIsFencedAndReadToItsEnd() {
    try (Application application = start()) {
      String elsewhere = "source/database.port=" + Ports.free();
      pipeline.await(
          "the source's records show that its server is up",
          () ->
              promote(sink, "--dry-run", "--set", elsewhere)
                  .output()
                  .contains("still reads from the old primary"));
      old.execute("CREATE USER late");
      assertThat(promote(sink, "--dry-run").exits(0).out()).containsPattern("lacks: .*late@%");
      old.execute("DROP USER late");
      assertThat(promote(sink, "--yes", "--set", "sink/apply.delay.ms=60000").exits(7).out())
          .contains("is delayed");

      Operator.Run interrupted =
          operator.runWatching(
              line -> {
                if (line.startsWith("Raised")) {
                  Thread.currentThread().interrupt();
                }
              },
              "promote",
              "--sink",
              sink,
              "--yes");
      assertThat(interrupted.exits(1).err()).contains("The old primary takes writes again");
      application.awaitMore(5);
      pipeline.awaitCaughtUp();

      promote(sink, "--yes", "--switch-command", application.switchCommand(copy)).exits(0);

      application.awaitMore(20);
      application.stop();
      requireWhole(application, next, copy);
      assertThat(old.value("SELECT @@super_read_only")).isEqualTo("1");
    }
  }

  @Test
  void theOldSideOfACutoverTakesOverFromAFrozenNewOneAndNamesAFurtherTarget() throws IOException {
    Sink other = pipeline.addSink(Shared.target(), "_other");
    try (Application application = start()) {
      other.start().awaitVerified();
      String reverse =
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
              .get(0)
              .get("reverse_sink")
              .asText();
      application.awaitMore(20);
      application.stop();
      operator.run("wait", "--sink", reverse).exits(0);
      assertThat(operator.run("status", "--sink", reverse).exits(0).out()).doesNotContain("!", ">");

      pipeline.worker().client().stop(reverse);
      pipeline.await("it has stopped", () -> status(reverse).contains("STOPPED, task NONE"));
      next.execute("INSERT INTO " + copy + ".ticks VALUES (666666)");
      operator.run("wait", "--sink", other.connector().name()).exits(0);
      next.freeze();
      try {
        Operator.Run run = promote(reverse, "--yes", "--abandon-backlog").exits(0);
        assertThat(run.out())
            .contains(
                "may be only frozen",
                "Another target is further. Sink '" + other.connector().name())
            .doesNotContain("has kept nothing");
      } finally {
        next.kill();
        next.restart();
      }

      try (Application again =
          new Application(old, database, "INSERT INTO orders (total) VALUES (21)")) {
        again.awaitMore(5);
      }
      awaitTick(old, database);
      requireWhole(application, old, database);
    }
  }

  @Test
  void finishesACutoverWhoseOldSideDiedAfterItsRelease() {
    try (Application application = start()) {
      String switchCommand = application.switchCommand(copy);
      operator
          .runUntilKilledAt(
              "Released",
              "cutover",
              "--sink",
              sink,
              "--reverse",
              "--yes",
              "--switch-command",
              switchCommand)
          .exits(Operator.KILLED);
      assertThat(promote(sink, "--yes").exits(1).err()).contains("Run lockstep cutover");
      old.kill();
      try {
        assertThat(promote(sink, "--yes").exits(2).err()).contains("--switch-command");
        assertThat(promote(sink, "--yes", "--switch-command", switchCommand).exits(0).out())
            .contains("lockstep follow");
        assertThat(promote(sink, "--yes").exits(0).out()).contains("finished earlier");
      } finally {
        old.restart();
      }
      application.awaitMore(20);
      application.stop();
      awaitTick(next, copy);
      requireWhole(application, next, copy);
    }
  }

  private Operator.Run promote(String name, String... options) {
    return operator.run(
        Stream.concat(Stream.of("promote", "--sink", name), Stream.of(options))
            .toArray(String[]::new));
  }

  private String status(String name) {
    return operator.run("status", "--sink", name).output();
  }

  /** Returns the orders that are certain to be in the topic. */
  private List<Long> awaitInKafka(Application application) {
    List<Long> acknowledged = List.copyOf(application.acknowledged());
    old.script(database, "INSERT INTO ticks VALUES (666666)");
    pipeline.await(
        "the topic has them", () -> pipeline.records().toString().contains("\"id\":666666"));
    return acknowledged;
  }

  /** Appends the first record of a transaction, as a source does that dies before the second. */
  private void writeHalfATransaction() throws IOException, InterruptedException {
    List<JsonNode> records = pipeline.records();
    ObjectNode half =
        records.stream()
            .filter(record -> record.at("/after/id").asInt() == 666666)
            .map(ObjectNode.class::cast)
            .findAny()
            .orElseThrow()
            .deepCopy();
    half.put("seq", records.get(records.size() - 1).get("seq").asLong() + 1);
    half.put("txn", old.value("SELECT @@server_uuid") + ":99999999");
    half.putNull("pos");
    half.withObject("/after").put("id", 777777);
    pipeline.kafka().write(pipeline.topic(), half.toString());
  }
}

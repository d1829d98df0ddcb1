package dev.lockstep.testbed.migrate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.testbed.apply.SakilaIT;
import dev.lockstep.testbed.compare.Comparison;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.workload.Application;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Moves an application while it writes, and back again. */
class CutoverIT extends CutoverFixture {
  private static final Pattern ADVICE =
      Pattern.compile("Run this on [\\d.]+:(\\d+): (?:SET ROLE \\w+; )?([^;]+);");

  @Test
  void movesThereAndBackWithTheGrantsThatTheDryRunNames() throws IOException, SQLException {
    Stream.of(old, next)
        .forEach(server -> server.execute("CREATE USER mover IDENTIFIED BY 'moving'"));
    operator.asAdmin("mover", "moving");
    try (Application application = start()) {
      assertThat(followAdvice(sink)).contains("Release the sink", "SYSTEM_VARIABLES_ADMIN");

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
  void aWildcardMovesWhatItTakesAndTheWayBackTakesOnlyNewDatabases() throws IOException {
    pipeline.sourceConfig("database.include.list", "*").sql("CREATE TABLE t (id INT PRIMARY KEY)");
    pipeline.start().awaitCaughtUp();
    next.execute("CREATE DATABASE foreign_to_it");
    old.execute(
        "CREATE DATABASE unused",
        "CREATE DATABASE tenant",
        "CREATE TABLE tenant.t (id INT PRIMARY KEY)",
        "CREATE VIEW tenant.v AS SELECT id FROM tenant.t");
    operator.run("wait", "--verified", "--sink", sink).exits(0);

    List<JsonNode> moved =
        operator.run("cutover", "--sink", sink, "--reverse", "--yes", "--json").exits(0).json();

    next.execute(
        "CREATE TABLE foreign_to_it.t (id INT PRIMARY KEY)",
        "CREATE DATABASE later",
        "CREATE TABLE later.t (id INT PRIMARY KEY)",
        "INSERT INTO tenant.v VALUES (1)",
        "INSERT INTO later.t SELECT id FROM tenant.v");
    operator.run("wait", "--sink", moved.get(0).get("reverse_sink").asText()).exits(0);

    assertThat(old.column("SELECT id FROM later.t JOIN tenant.t USING (id)")).containsExactly("1");
    assertThat(old.column("SELECT DISTINCT table_schema FROM _lockstep.table_status"))
        .containsExactlyInAnyOrder(database, "tenant", "later");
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
  @EnabledIfSystemProperty(named = "sakila", matches = ".+")
  void movesSakilaThereAndBack() throws IOException, SQLException {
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
   * Runs each statement that a dry run advises, until it has no more objection. Returns all that it
   * printed.
   */
  private String followAdvice(String name) throws SQLException {
    StringBuilder all = new StringBuilder();
    String[] command = {"cutover", "--sink", name, "--reverse", "--dry-run"};
    for (int round = 0; round < 3; round++) {
      String printed = operator.run(command).output();
      all.append(printed);
      for (MatchResult advice : ADVICE.matcher(printed).results().toList()) {
        try (AdminSession admin =
            admin(Integer.parseInt(advice.group(1)) == old.port() ? old : next)) {
          admin.execute(advice.group(2));
        }
      }
    }
    operator.run(command).exits(0);
    return all.toString();
  }
}

package dev.lockstep.testbed.flow;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.process.Ports;
import dev.lockstep.testbed.shape.Expected;
import dev.lockstep.testbed.workload.Numbers;
import dev.lockstep.testbed.workload.Workload;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Needs Percona Toolkit on the PATH. Debian's is older than MySQL 8.4, so add {@code
 * -Dmysql.version=8.0.33}.
 */
@EnabledIfSystemProperty(named = "percona", matches = "true")
class PerconaToolkitIT {
  private static final int ROWS = 20_000;

  private static final String WORK =
      """
      CREATE PROCEDURE work(kind INT, n INT) BEGIN
        CASE kind
          WHEN 0 THEN UPDATE account SET balance = balance + 1 WHERE id = n;
          WHEN 1 THEN DELETE FROM account WHERE id = n;
          ELSE INSERT IGNORE INTO login (account) VALUES (n);
        END CASE;
      END
      """;

  @ParameterizedTest(name = "shadows in scope={0}")
  @ValueSource(booleans = {true, false})
  void theTargetFollowsAnOnlineSchemaChangeAndAChecksumUnderLoad(boolean shadowsInScope)
      throws IOException, InterruptedException {
    try (Pipeline pipeline = Pipeline.create()) {
      String database = pipeline.database();
      pipeline.sql(
          "CREATE TABLE account (id INT PRIMARY KEY, balance INT, KEY (balance))",
          "CREATE TABLE login (id INT PRIMARY KEY AUTO_INCREMENT, account INT, CONSTRAINT login_fk"
              + " FOREIGN KEY (account) REFERENCES account (id) ON DELETE CASCADE)");
      pipeline.sql(WORK);
      Numbers.fill(pipeline.source(), database + ".account", ROWS, "n, n");
      Numbers.fill(pipeline.source(), database + ".login", ROWS, "n, n");
      pipeline
          .sourceConfig("table.exclude.list", shadowsInScope ? "" : ".*\\._.*_(new|old)")
          .sourceConfig("checksum.interval.ms", 2000)
          .start()
          .awaitVerified();
      Sink shaped =
          pipeline
              .addSink(Shared.target(), "_shaped")
              .set("column.exclude.list", ".*\\.account\\.balance")
              .set("row.filter", database + ".login: account < 9000")
              .start();
      shaped.awaitVerified();
      try (Workload load =
          Workload.of(
              pipeline.source(),
              1,
              Duration.ofMillis(10),
              random ->
                  "CALL %s.work(%d, %d)"
                      .formatted(database, random.nextInt(3), 1 + random.nextInt(ROWS)))) {
        load.awaitMore(20);

        run(pipeline, "pt-online-schema-change", "login", "--execute", "--alter=ADD seen DATE");
        // With checks on, the tool fails on the orphans that deletes leave between its swap and its
        // new foreign key.
        run(
            pipeline,
            "pt-online-schema-change",
            "account",
            "--execute",
            "--alter=ADD note TEXT, DROP INDEX balance",
            "--alter-foreign-keys-method=rebuild_constraints",
            "--set-vars=foreign_key_checks=0");

        run(
            pipeline,
            "pt-table-checksum",
            "account",
            "--no-check-binlog-format",
            "--databases=" + database);
        run(
            pipeline,
            "pt-table-checksum",
            "account",
            "--no-check-binlog-format",
            "--databases=" + database);
        load.awaitMore(20);
      }
      pipeline.sink().awaitSameDefinitions();
      pipeline.awaitVerified().awaitEqual().sink().awaitVerifiedAgain();
      assertThat(pipeline.tableStatus()).containsOnlyKeys("account", "login");
      shaped.awaitCaughtUp();
      shaped.awaitVerifiedAgain();
      new Expected(pipeline, shaped, "none", "account < 9000").compare("login");
      new Expected(pipeline, shaped, "balance", "TRUE").compare("account");
    }
  }

  private static void run(Pipeline pipeline, String tool, String table, String... arguments)
      throws IOException, InterruptedException {
    List<String> command =
        new ArrayList<>(List.of(tool, "--no-version-check", "--recursion-method=none"));
    command.addAll(List.of(arguments));
    command.add(
        "h=%s,P=%d,u=root,D=%s,t=%s"
            .formatted(Ports.HOST, pipeline.source().port(), pipeline.database(), table));
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
  }
}

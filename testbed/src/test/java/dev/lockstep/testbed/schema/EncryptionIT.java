package dev.lockstep.testbed.schema;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.server.MySqlServer;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class EncryptionIT {
  private static final String SECRET =
      "CREATE TABLE secret (id INT PRIMARY KEY, v INT, KEY (v)) ENCRYPTION='y'";

  private static MySqlServer encrypting;

  @BeforeAll
  static void startServer() {
    encrypting = MySqlServer.start(MySqlServer.KEYRING);
  }

  @AfterAll
  static void stopServer() {
    encrypting.close();
  }

  @Test
  void copiedAdoptedAndLaterTablesAreEncryptedAsOnTheSource() {
    try (Pipeline pipeline = Pipeline.on(encrypting, encrypting)) {
      pipeline.sql(
          SECRET,
          "INSERT INTO secret VALUES (1, 1)",
          "CREATE TABLE plain (id INT PRIMARY KEY)",
          "CREATE TABLE adopted (id INT PRIMARY KEY) ENCRYPTION='Y'");
      encrypting.execute("CREATE DATABASE " + pipeline.sink().database());
      pipeline.targetSql("CREATE TABLE adopted (id INT PRIMARY KEY)").start().awaitEqual();
      assertThat(encrypted(pipeline)).containsExactly("adopted", "secret");
      assertThat(pipeline.sourceConnector().log())
          .anyMatch(line -> line.contains("encrypted on the source (2, such as"));

      pipeline.sql(
          "ALTER DATABASE DEFAULT ENCRYPTION='Y'", "CREATE TABLE later (id INT PRIMARY KEY)");
      pipeline.await("the new table is encrypted", () -> encrypted(pipeline).contains("later"));
      pipeline.awaitEqual();
    }
  }

  @Test
  void aTargetWithoutAKeyringIsRefusedUntilTheUserAcceptsThat() {
    try (Pipeline pipeline = Pipeline.on(encrypting, Shared.target())) {
      pipeline.sql(
          SECRET, "INSERT INTO secret VALUES (1, 1)", "CREATE TABLE t (id INT PRIMARY KEY)");
      assertThat(pipeline.start().awaitSinkFailure())
          .contains("ENCRYPTION='Y'", "`secret`", "allow.unencrypted=true");
      assertThat(Shared.target().column("SHOW DATABASES"))
          .doesNotContain(pipeline.sink().database());

      pipeline
          .sinkConfig("table.exclude.list", ".*\\.secret")
          .sink()
          .expectOnly("t")
          .start()
          .awaitEqual();
      pipeline.sql("ALTER TABLE t ENCRYPTION='Y'", "INSERT INTO t VALUES (1)");
      assertThat(pipeline.awaitSinkFailure()).contains("`t`", "allow.unencrypted=true");

      pipeline
          .sinkConfig("allow.unencrypted", true)
          .sinkConfig("table.exclude.list", null)
          .sink()
          .expectOnly("t", "secret")
          .start()
          .awaitEqual();
      assertThat(encrypted(pipeline)).isEmpty();
    }
  }

  private static List<String> encrypted(Pipeline pipeline) {
    Sink sink = pipeline.sink();
    return sink.target()
        .column(
            "SELECT SUBSTRING_INDEX(name, '/', -1) FROM information_schema.innodb_tablespaces WHERE"
                + " encryption = 'Y' AND SUBSTRING_INDEX(name, '/', 1) = ? ORDER BY 1",
            sink.database());
  }
}

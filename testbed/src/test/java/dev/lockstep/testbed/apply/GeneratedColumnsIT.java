package dev.lockstep.testbed.apply;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Expressions whose outcome depends on the session that writes the row. */
class GeneratedColumnsIT {
  private static final String DAY = "day DATE AS (DATE(at)) STORED NOT NULL";

  private final Pipeline pipeline = Pipeline.create();

  @AfterEach
  void stop() {
    pipeline.close();
  }

  private Pipeline in(String zone, String... statements) {
    for (String statement : statements) {
      pipeline.sql("SET time_zone = '" + zone + "'", statement);
    }
    return pipeline;
  }

  private static String insert(int firstId) {
    return """
    INSERT INTO t (id, at) WITH RECURSIVE hours (n) AS
      (SELECT 0 UNION ALL SELECT n + 1 FROM hours WHERE n < 13)
    SELECT %d + n, '2024-03-31 09:30:00' + INTERVAL n HOUR FROM hours
    """
        .formatted(firstId);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        DAY + ", PRIMARY KEY (id)",
        DAY + ", PRIMARY KEY (day, id)",
        "clock TIME AS (TIME(at)), m INT AS (MINUTE(clock)) STORED, PRIMARY KEY (id)",
        "PRIMARY KEY (id), CHECK (HOUR(at) >= 9)"
      })
  void rowsWrittenInSeveralTimeZonesArriveAsTheyAre(String clauses) {
    pipeline.sql("CREATE TABLE t (id INT, at TIMESTAMP(3) NULL, " + clauses + ")");
    in("-08:00", insert(100));
    in("+05:45", insert(200)).start().awaitVerified().awaitEqual();
    in("+13:00", insert(300), "INSERT INTO t (id, at) VALUES (1, '1970-01-01 13:00:01')");
    in("-08:00", "UPDATE t SET at = at + INTERVAL 1 SECOND WHERE id < 200 AND id > 1");
    in("+00:00", insert(400), "DELETE FROM t WHERE id % 5 = 0").awaitEqual();
  }

  @Test
  void aCascadeLeavesThemAlone() {
    pipeline.sql(
        "CREATE TABLE p (id INT PRIMARY KEY) SELECT 1 AS id",
        "CREATE TABLE t (id INT PRIMARY KEY, at TIMESTAMP NULL, up INT DEFAULT 1, "
            + DAY
            + ", FOREIGN KEY (up) REFERENCES p (id) ON UPDATE CASCADE ON DELETE SET NULL)");
    in("-08:00", insert(100)).start().awaitVerified();
    pipeline.sql("UPDATE p SET id = 2").awaitEqual();
    pipeline.sql("DELETE FROM p").awaitEqual();
  }

  @Test
  void aValueThatTheTargetComputesOtherwiseStopsTheSink() {
    pipeline.sql("CREATE TABLE t (id INT PRIMARY KEY, third DECIMAL(30, 25) AS (id / 3) STORED)");
    pipeline.sql("INSERT INTO t (id) VALUES (1)").start().awaitVerified();
    pipeline.sql("SET div_precision_increment = 30", "FLUSH TABLES t");
    pipeline.sql("SET div_precision_increment = 30", "INSERT INTO t (id) VALUES (2)");
    assertThat(pipeline.awaitSinkFailure())
        .contains("(`id` = 2)", "`third`", "div_precision_increment");
    assertThat(
            pipeline.sink().target().column("SELECT id FROM " + pipeline.sink().database() + ".t"))
        .containsExactly("1");
  }
}

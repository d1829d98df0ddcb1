package dev.lockstep.testbed.crash;

import static org.assertj.core.api.SoftAssertions.assertSoftly;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.proxy.TcpProxy;
import dev.lockstep.testbed.workload.Numbers;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A worker falls silent without closing its connections, and no other takes its place. */
class DeadWorkerIT {
  @Test
  void itsSessionsLetGoOfTheirTablesWhateverTheyWereDoing() {
    try (Victim idle = new Victim("idle in a snapshot");
        Victim writing = new Victim("blocked writing a result");
        Victim scanning = new Victim("running a long statement")) {
      idle.pipeline.sql("CREATE TABLE t (n INT)", "INSERT INTO t VALUES (1)");
      idle.pipeline.sourceConfig("checksum.interval.ms", 1).startSource();
      idle.pipeline.await("it is read", () -> !idle.pipeline.records("checksum").isEmpty());
      idle.link.delay(Duration.ofMillis(50));
      idle.dieWhen("processlist_command = 'Sleep'");

      writing.fill("n INT", "LONGTEXT AS (REPEAT(n, 100000))");
      writing.link.stallAfter(2 << 20);
      writing.pipeline.startSource().await("the result is stuck", writing.link::isStalled);

      // A key on a prefix gives no order, so the server sends nothing until it has read every row.
      scanning.fill(
          "n VARCHAR(20), PRIMARY KEY (n(10))", "CHAR(64) AS (SHA2(REPEAT(n, 900000), 256))");
      scanning.pipeline.startSource();
      scanning.dieWhen("processlist_time > 4");

      assertSoftly(
          softly -> {
            for (Victim victim : List.of(idle, writing, scanning)) {
              softly
                  .assertThatCode(
                      () -> victim.pipeline.sql("SET lock_wait_timeout = 15", "DROP TABLE t"))
                  .as(victim.state)
                  .doesNotThrowAnyException();
            }
          });
    }
  }

  /** A source connector whose link to its server can fall silent. */
  private static final class Victim implements AutoCloseable {
    final String state;
    final Pipeline pipeline = Pipeline.create();
    final TcpProxy link = TcpProxy.to(pipeline.source().port());

    Victim(String state) {
      this.state = state;
      pipeline.sourceConfig("database.port", link.port());
    }

    void fill(String columns, String computed) {
      pipeline.sql("CREATE TABLE t (" + columns + ")");
      Numbers.fill(pipeline.source(), pipeline.database() + ".t", 20_000, "n");
      pipeline.sql("ALTER TABLE t ADD computed " + computed);
    }

    /** Leaves the link silent at a moment when such a session holds the table's lock. */
    void dieWhen(String session) {
      pipeline.await(
          "a session is " + state,
          () -> {
            if (holdsLock(session)) {
              link.stall();
              if (holdsLock(session)) {
                return true;
              }
              link.flow();
            }
            return false;
          });
    }

    private boolean holdsLock(String session) {
      return !pipeline
          .source()
          .column(
              "SELECT 1 FROM performance_schema.metadata_locks JOIN performance_schema.threads"
                  + " ON thread_id = owner_thread_id WHERE object_schema = ? AND "
                  + session,
              pipeline.database())
          .isEmpty();
    }

    @Override
    public void close() {
      link.close();
      pipeline.close();
    }
  }
}

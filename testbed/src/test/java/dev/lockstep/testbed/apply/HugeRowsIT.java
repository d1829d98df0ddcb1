package dev.lockstep.testbed.apply;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.kafka.ConnectWorker;
import dev.lockstep.testbed.kafka.Jvm;
import dev.lockstep.testbed.server.MySqlServer;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** {@code -Dheap=SIZE} tries another heap for the worker, which runs both connectors. */
class HugeRowsIT {
  private static final String HUGE = "REPEAT(RANDOM_BYTES(1024), 64 * 1024)";

  @Test
  void carriesA64MegabyteValueUnderDefaultLimitsAndNamesThePacketLimit() {
    MySqlServer target = Shared.target();
    Jvm jvm = Jvm.quick(System.getProperty("heap", "1g"));
    try (ConnectWorker worker = ConnectWorker.start(Shared.kafka(), jvm, Map.of());
        Pipeline pipeline = Pipeline.on(Shared.source(), target, Shared.kafka(), worker)) {
      pipeline.sql(
          "CREATE TABLE t (id INT PRIMARY KEY, n INT, v LONGBLOB)",
          "INSERT INTO t VALUES (1, 0, " + HUGE + ")");
      pipeline.withoutTls().start().awaitVerified();
      pipeline.sql("UPDATE t SET n = 1, v = " + HUGE).awaitEqual();
      assertThat(target.value("SELECT LENGTH(v) FROM " + pipeline.sink().database() + ".t"))
          .isEqualTo(Integer.toString(64 << 20));

      target.execute("SET GLOBAL max_allowed_packet = 1048576");
      try {
        pipeline.startSink().sql("INSERT INTO t VALUES (2, 0, REPEAT('x', 2000000))");
        assertThat(pipeline.awaitSinkFailure()).contains("max_allowed_packet", "`t`");
      } finally {
        target.execute("SET GLOBAL max_allowed_packet = DEFAULT");
      }
      pipeline.startSink().awaitEqual();
    }
  }
}

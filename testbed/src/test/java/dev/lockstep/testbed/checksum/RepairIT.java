package dev.lockstep.testbed.checksum;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.state.StateRow;
import dev.lockstep.testbed.workload.Numbers;
import dev.lockstep.testbed.workload.Workload;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class RepairIT {
  @Test
  void onePassFindsEveryKindOfDamageAndEachIsRepairedUnderLoad() throws Exception {
    List<DamagedTable> tables = DamagedTable.all();
    try (Pipeline pipeline = Pipeline.create()) {
      tables.forEach(table -> table.create(pipeline));
      pipeline.sinkConfig("checksum.on.mismatch", "repair").start().awaitVerified();

      try (Workload load =
          Workload.of(
              pipeline.source(),
              1,
              Duration.ofMillis(2),
              r -> tables.get(r.nextInt(tables.size())).write(pipeline.database(), r))) {
        load.awaitMore(50);
        pipeline.targetSql(tables.stream().map(DamagedTable::damageSql).toArray(String[]::new));
        // The source's own next pass is an hour away.
        Operator.requestPass(pipeline);
        for (DamagedTable table : tables) {
          StateRow status =
              Operator.awaitStatus(
                  pipeline, pipeline.sink(), table.name(), Operator.verifiedAfter(1));
          assertThat(status.number("mismatches")).as(table.name()).isPositive();
          assertThat(status.number("repairs")).as(table.name()).isOne();
        }
      }

      pipeline.awaitEqual();
      assertThat(Operator.metric(pipeline, pipeline.sink().connector(), "repairs-total"))
          .isEqualTo(tables.size());
    }
  }

  /**
   * The deletes hit the range under repair, so some fall between the chunk's read and its write.
   */
  @Test
  void repairNeverBringsBackARowThatTheSourceHasDeleted() throws Exception {
    try (Pipeline pipeline = Pipeline.create()) {
      String table = pipeline.database() + ".queue";
      pipeline.sql("CREATE TABLE queue (id INT PRIMARY KEY)");
      Numbers.fill(pipeline.source(), table, 20_000, "n");
      pipeline.sinkConfig("checksum.on.mismatch", "repair").start().awaitVerified();

      String deleteFirst = "DELETE FROM " + table + " ORDER BY id LIMIT 1";
      try (Workload deletes = Workload.of(pipeline.source(), 1, Duration.ZERO, r -> deleteFirst)) {
        for (int round = 1; round <= 3; round++) {
          deletes.awaitMore(1);
          pipeline.targetSql("INSERT INTO queue VALUES (-1)");
          Operator.requestPass(pipeline);
          StateRow status =
              Operator.awaitStatus(
                  pipeline, pipeline.sink(), "queue", Operator.verifiedAfter(round));
          assertThat(status.number("repairs")).isEqualTo(round);
        }
      }
      pipeline.awaitEqual();
    }
  }
}

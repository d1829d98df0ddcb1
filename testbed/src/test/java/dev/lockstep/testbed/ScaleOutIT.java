package dev.lockstep.testbed;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.kafka.ConnectWorker;
import dev.lockstep.testbed.workload.Numbers;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Several connectors over disjoint tables, on several workers. */
class ScaleOutIT {

  @Test
  void twoPairsOfConnectorsShareOneDatabaseOverTwoWorkers() {
    try (ConnectWorker first = ConnectWorker.start(Shared.kafka());
        ConnectWorker second = first.startPeer();
        Pipeline orders = Pipeline.on(Shared.source(), Shared.target(), Shared.kafka(), first);
        Pipeline events = Pipeline.on(Shared.source(), Shared.target(), Shared.kafka(), first)) {
      String database = orders.database();
      for (String table : List.of("orders", "events")) {
        orders.sql("CREATE TABLE " + table + " (id INT PRIMARY KEY, n INT)");
        Numbers.fill(orders.source(), database + "." + table, 5_000, "n, n");
      }
      orders.sourceConfig("table.include.list", database + "\\.orders").start();
      events
          .sourceConfig("database.include.list", database)
          .sourceConfig("table.exclude.list", database + "\\.orders")
          .sinkConfig("database.rename", database + ":" + orders.sink().database())
          .start();
      orders.sql("UPDATE orders SET n = -n", "DELETE FROM events WHERE id % 3 = 0");

      for (Pipeline pipeline : List.of(orders, events)) {
        pipeline.await(
            "its one table is verified",
            () ->
                pipeline.sink().state().tables().stream()
                    .map(table -> table.text("state"))
                    .toList()
                    .equals(List.of("verified")));
        pipeline.awaitCaughtUp();
      }

      assertThat(orders.sink().compare(database).requireEqual().tables()).isEqualTo(2);
      assertThat(
              Stream.of(orders, events)
                  .flatMap(p -> Stream.of(p.sourceConnector(), p.sink().connector()))
                  .map(connector -> connector.status().taskWorker()))
          .contains(first.id(), second.id());
    }
  }
}

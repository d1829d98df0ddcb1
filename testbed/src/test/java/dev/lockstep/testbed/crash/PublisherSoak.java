package dev.lockstep.testbed.crash;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.testbed.Publisher;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/** A publisher in Connect's exactly-once mode, through the faults of a {@link Rig}. */
class PublisherSoak {
  /**
   * A reset source leaves a gap, at which a publisher stops. The others take long, and concern no
   * publisher.
   */
  private static final Set<Fault> LEFT_OUT =
      Set.of(Fault.RESET_SOURCE, Fault.SILENCE_SOURCE, Fault.SILENCE_TARGET);

  @Test
  void publishesEachChangeOnceAndInOrder() {
    try (Rig rig = new Rig(1, Map.of("exactly.once.source.support", "enabled"), true)) {
      rig.addWorker();
      Publisher publisher =
          Publisher.of(rig.pipeline.start(), "pub")
              .set("value.converter", "org.apache.kafka.connect.json.JsonConverter")
              .set("column.exclude.list", ".*\\.pad")
              .start();
      rig.awaitRecovery();
      for (Fault fault : EnumSet.complementOf(EnumSet.copyOf(LEFT_OUT))) {
        fault.strike(rig);
        rig.awaitRecovery();
      }
      rig.finish();
      rig.pipeline.sql("CREATE TABLE last (id INT PRIMARY KEY)", "INSERT INTO last VALUES (1)");
      publisher.await("last", 1);

      for (String table : List.of("ledger", "checking", "savings", "bulk")) {
        Map<Long, JsonNode> rows = replay(publisher.events(table));
        String ids = "SELECT id FROM " + rig.pipeline.database() + "." + table + " ORDER BY id";
        assertThat(rows.keySet().stream().map(String::valueOf).toList())
            .isEqualTo(rig.source.column(ids));
      }
      assertThat(publisher.events("bulk"))
          .filteredOn(event -> event.op().equals("u"))
          .hasSize(15_000);
    }
  }

  /**
   * Each event must find its row as the one before left it, which a lost or repeated change would
   * not.
   */
  private static Map<Long, JsonNode> replay(List<Publisher.Event> events) {
    Map<Long, JsonNode> rows = new TreeMap<>();
    for (Publisher.Event event : events) {
      JsonNode known = rows.put(event.at("/after/id").asLong(), event.at("/after"));
      if (known != null) {
        assertThat(known)
            .as("before %s", event)
            .isEqualTo(event.at(event.op().equals("r") ? "/after" : "/before"));
      }
    }
    return rows;
  }
}

package dev.lockstep.testbed.values;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.Refusal;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.values.LoggedChanges.Change;
import dev.lockstep.testbed.values.LoggedChanges.Event;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class RowEventsIT {
  private final MySqlServer server = Shared.source();
  private final String database = server.freshDatabase();
  private final LoggedChanges log = new LoggedChanges(server);

  @BeforeEach
  void createTable() {
    server.script(
        database,
        "SET sql_log_bin = OFF; CREATE TABLE t (id INT PRIMARY KEY, b BLOB, j JSON); INSERT INTO t"
            + " VALUES (1, 'b', '[1]');");
  }

  private void assertRefusedBeforeAnyRow(String script, String setting) throws IOException {
    server.script(database, script);
    List<Event> events = log.events(database);
    List<Change> changes = new ArrayList<>();
    assertThatThrownBy(() -> log.decode(events.get(events.size() - 1), changes::add))
        .isInstanceOf(Refusal.class)
        .hasMessageContainingAll(setting, "`" + database + "`.`t`");
    assertThat(changes).isEmpty();
  }

  @Test
  void refusesAnImageThatLacksAColumn() throws IOException {
    assertRefusedBeforeAnyRow("SET binlog_row_image = MINIMAL; DELETE FROM t;", "binlog_row_image");
    assertRefusedBeforeAnyRow(
        "SET binlog_row_image = NOBLOB; INSERT INTO t (id) VALUES (2);", "binlog_row_image");
  }

  @Test
  void refusesATableMapWithoutFullMetadata() throws IOException {
    try {
      assertRefusedBeforeAnyRow(
          "SET GLOBAL binlog_row_metadata = MINIMAL; DELETE FROM t;", "binlog_row_metadata");
    } finally {
      server.execute("SET GLOBAL binlog_row_metadata = FULL");
    }
  }

  @Test
  void aChangeCascadesUnlessChecksWereOffOrTheServerLogsCascades() throws IOException {
    server.script(database, "UPDATE t SET id = 2; SET foreign_key_checks = OFF; DELETE FROM t;");
    assertThat(log.read(database))
        .extracting(Change::cascades)
        .containsExactly(server.value("SELECT VERSION()").startsWith("8."), false);
  }

  @Test
  void damagedTableMapsAndRowsAreReadOrRefusedAndNothingElse() throws IOException {
    RandomTables tables = new RandomTables(7, server);
    for (int i = 0; i < 12; i++) {
      RandomTables.Table table = tables.keyed("r" + i);
      server.execute(
          RandomTables.SESSION,
          "USE " + database,
          table.create(),
          table.insert(4),
          table.insert(4),
          table.update());
    }
    List<Event> events = log.events(database);
    Random random = new Random(7);
    int rounds = 10_000;
    int refused = 0;
    for (int i = 0; i < rounds; i++) {
      Event event = events.get(random.nextInt(events.size()));
      try {
        log.decode(
            random.nextBoolean()
                ? new Event(event.type(), damaged(event.tableMap(), random), event.rows())
                : new Event(event.type(), event.tableMap(), damaged(event.rows(), random)),
            change -> {});
      } catch (Refusal expected) {
        refused++;
      }
    }
    assertThat(refused).isBetween(rounds / 10, rounds * 9 / 10);
  }

  private static ByteBuffer damaged(ByteBuffer original, Random random) {
    byte[] bytes =
        new byte
            [random.nextInt(10) == 0
                ? random.nextInt(1, original.remaining())
                : original.remaining()];
    original.duplicate().get(bytes);
    for (int left = random.nextInt(1, 4); left > 0; left--) {
      bytes[random.nextInt(bytes.length)] =
          (byte) (random.nextBoolean() ? random.nextInt() : random.nextInt(-5, 20));
    }
    return ByteBuffer.wrap(bytes);
  }
}

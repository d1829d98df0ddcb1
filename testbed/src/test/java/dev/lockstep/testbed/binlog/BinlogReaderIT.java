package dev.lockstep.testbed.binlog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.position.Position;
import dev.lockstep.source.binlog.event.Boundary;
import dev.lockstep.source.server.SourceServer;
import dev.lockstep.testbed.server.MySqlServer;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BinlogReaderIT {
  private static MySqlServer server;
  private static Endpoint endpoint;

  @BeforeAll
  static void start() {
    server = MySqlServer.start("--net-write-timeout=1");
    endpoint = Reading.endpoint(server, "database.ssl.mode", "disabled");
    server.execute(
        "CREATE DATABASE d",
        "CREATE TABLE d.t (id INT AUTO_INCREMENT PRIMARY KEY, j JSON, b LONGBLOB)",
        "CREATE TABLE d.other LIKE d.t",
        "CREATE TABLE d.xa (id INT)");
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @BeforeEach
  void emptyTheTable() {
    server.execute("DELETE FROM d.t", "FLUSH BINARY LOGS");
  }

  @ParameterizedTest
  @CsvSource({"true,OFF", "true,ON", "false,OFF", "false,ON"})
  void passesOnWholeGroupsAndResumesFromEachBoundary(boolean byGtid, String compression) {
    server.execute("INSERT INTO d.other () VALUES ()");
    Position from = Reading.now(endpoint, byGtid);
    long before = Reading.ask(endpoint, SourceServer::nowMillis);
    server.execute(
        "SET binlog_transaction_compression = "
            + compression
            + ", binlog_rows_query_log_events = ON",
        "BEGIN",
        "INSERT INTO d.t (b) VALUES (REPEAT('a', 400000)), ('b')",
        "SAVEPOINT s",
        "DELETE FROM d.t WHERE b = 'b'",
        "UPDATE d.t SET j = '1'",
        "COMMIT",
        "INSERT INTO d.other () VALUES ()",
        "FLUSH BINARY LOGS",
        "CREATE TABLE d.copy AS SELECT id FROM d.t",
        "DROP TABLE d.copy",
        "INSERT INTO d.xa VALUES (1)",
        "SET gtid_next = '" + UUID.randomUUID() + ":5'",
        "BEGIN",
        "COMMIT");

    try (Reading all = new Reading(endpoint, from)) {
      assertThat(all.toEnd().position()).isEqualTo(Reading.now(endpoint, byGtid));
      assertThat(String.join(" ", all.calls))
          .isEqualTo(
              "begin insert insert delete update commit begin commit begin CREATE insert commit"
                  + " begin DROP commit begin insert commit begin commit");
      assertThat(all.layouts.get(3)).isSameAs(all.layouts.get(0));
      assertThat(all.commitTimes).allMatch(time -> time >= before && time < before + 60_000);
      assertThat(all.boundaries.stream().map(Boundary::file).toList()).isSorted();
      for (int i = 0; i < all.commits.size(); i++) {
        Position boundary = all.commits.get(i).position();
        List<Position> later = all.ids.stream().skip(i + 1).toList();
        assertThat(all.ids.stream().filter(id -> !boundary.contains(id)).toList()).isEqualTo(later);
        try (Reading rest = new Reading(endpoint, boundary)) {
          assertThat(rest.toEnd()).isEqualTo(all.last());
          assertThat(rest.ids).isEqualTo(later);
        }
      }
    }
  }

  @Test
  void readsAndResumesTaggedGtids() {
    assumeFalse(server.value("SELECT VERSION()").startsWith("8.0"), "Tags came with MySQL 8.3");
    Position from = Reading.now(endpoint, true);
    String tagged = "fffefd80-7f00-4000-8000-0123456789ab:nightly_1:70000000000";
    server.execute("SET gtid_next = '" + tagged + "'", "INSERT INTO d.t () VALUES ()");
    server.execute("SET gtid_next = 'AUTOMATIC:t'", "INSERT INTO d.t () VALUES ()");
    try (Reading first = new Reading(endpoint, from)) {
      assertThat(first.toEnd().position())
          .hasToString(server.value("SELECT @@gtid_executed").replace("\n", ""));
      assertThat(first.ids.get(0)).hasToString(tagged);
      assertThat(first.commitTimes)
          .allMatch(t -> Math.abs(System.currentTimeMillis() - t) < 60_000);
      try (Reading second = new Reading(endpoint, first.commits.get(0).position())) {
        second.toEnd();
        assertThat(second.ids).containsExactly(first.ids.get(1));
      }
    }
  }

  @Test
  void followsChecksumsGoingOffAndOnAndReadsEventsLargerThanAPacket() {
    try (Reading reading = new Reading(endpoint, Reading.now(endpoint, true))) {
      server.execute("SET GLOBAL binlog_checksum = NONE", "INSERT INTO d.t () VALUES ()");
      try (Reading midFile = new Reading(endpoint, Reading.now(endpoint, false))) {
        Reading.until(() -> midFile.caughtUp);
        server.execute(
            "SET GLOBAL binlog_checksum = CRC32",
            "INSERT INTO d.t (b) VALUES (REPEAT('x', 17000000))",
            "TRUNCATE d.t");
        assertThat(midFile.toEnd().file()).isEqualTo(reading.toEnd().file());
      }
      assertThat(reading.calls).filteredOn("insert"::equals).hasSize(2);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "true,  OFF, XA PREPARE 'x';XA COMMIT 'x'",
    "false, ON,  XA PREPARE 'x';XA COMMIT 'x'",
    "true,  ON,  XA PREPARE 'x';XA ROLLBACK 'x'",
    "false, OFF, XA PREPARE 'x';XA ROLLBACK 'x'",
    "true,  ON,  XA COMMIT 'x' ONE PHASE",
    "false, OFF, XA COMMIT 'x' ONE PHASE"
  })
  void refusesXaBeforeAnyRowOfItsGroup(boolean byGtid, String compression, String ending) {
    Position from = Reading.now(endpoint, byGtid);
    server.execute("INSERT INTO d.t () VALUES ()");
    Position beforeXa = Reading.now(endpoint, byGtid);
    String xa = "/* c */ xa begin 'x';INSERT INTO d.t () VALUES ();XA END 'x';" + ending;
    server.execute(("SET binlog_transaction_compression = " + compression + ";" + xa).split(";"));

    try (Reading reading = new Reading(endpoint, from)) {
      assertRefused(
          reading, "XA transaction", "'" + beforeXa + "'", "reset the connector's offsets");
      assertThat(reading.calls).containsExactly("begin", "insert", "commit");
      assertThat(reading.last().position()).isEqualTo(beforeXa);
    }
  }

  @ParameterizedTest
  @CsvSource({"true,COMMIT", "false,COMMIT", "true,ROLLBACK", "false,ROLLBACK"})
  void refusesTheEndOfAnXaTransactionPreparedEarlier(boolean byGtid, String ending) {
    server.execute("XA START 'y'", "INSERT INTO d.t () VALUES ()", "XA END 'y'", "XA PREPARE 'y'");
    Position from = Reading.now(endpoint, byGtid);
    server.execute("XA " + ending + " 'y'");
    try (Reading reading = new Reading(endpoint, from)) {
      assertRefused(reading, "XA transaction");
      assertThat(reading.calls).isEmpty();
    }
  }

  @ParameterizedTest
  @CsvSource({"binlog_row_value_options,PARTIAL_JSON", "binlog_row_image,MINIMAL"})
  void refusesLossyLoggingOnCapturedTablesOnly(String setting, String value) {
    server.execute(
        "INSERT INTO d.t (j) VALUES ('[1, 2]')", "INSERT INTO d.other (j) VALUES ('[1, 2]')");
    Position from = Reading.now(endpoint, true);
    server.execute(
        "SET " + setting + " = " + value,
        "UPDATE d.other SET j = JSON_SET(j, '$[0]', 3)",
        "UPDATE d.t SET j = JSON_SET(j, '$[0]', 3)");
    try (Reading reading = new Reading(endpoint, from)) {
      assertRefused(reading, setting, "`d`.`t`", "stopped at position");
      assertThat(reading.calls).containsExactly("begin", "commit", "begin");
    }
  }

  @Test
  void passesOnStatementFormatDml() {
    try (Reading reading = new Reading(endpoint, Reading.now(endpoint, true))) {
      server.execute(
          "SET binlog_format = STATEMENT, @v = 1", "INSERT INTO d.t (b) VALUES (@v + RAND())");
      reading.toEnd();
      assertThat(reading.calls).containsExactly("begin", "INSERT", "commit");
    }
  }

  @Test
  void refusesAChangedByteInTheFile() throws IOException {
    Position from = Reading.now(endpoint, true);
    server.execute("INSERT INTO d.t (b) VALUES (REPEAT('x', 1000))");
    FilePosition end = Reading.ask(endpoint, SourceServer::end);
    try (RandomAccessFile file =
        new RandomAccessFile(server.dataDirectory().resolve(end.file()).toFile(), "rw")) {
      file.seek(end.offset() - 500);
      file.write('y');
    }
    try (Reading reading = new Reading(endpoint, from)) {
      assertRefused(reading, "CRC32", end.file());
      assertThat(reading.calls).containsExactly("begin");
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 100_000})
  void refusesAStartThatIsNoBoundary(int pastTheId) {
    try (Reading first = new Reading(endpoint, Reading.now(endpoint, false))) {
      server.execute("INSERT INTO d.t () VALUES ()");
      first.toEnd();
      FilePosition id = (FilePosition) first.ids.get(0);
      FilePosition start = new FilePosition(id.file(), id.offset() + pastTheId);
      try (Reading second = new Reading(endpoint, start)) {
        assertRefused(second, start.toString());
        assertThat(second.calls).isEmpty();
      }
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void refusesAPurgedPosition(boolean byGtid) {
    Position from = Reading.now(endpoint, byGtid);
    server.execute("INSERT INTO d.t () VALUES ()", "FLUSH BINARY LOGS");
    String current = Reading.ask(endpoint, SourceServer::end).file();
    // The server keeps a file for as long as an earlier test's dump thread has it open.
    Reading.until(
        () -> {
          server.execute("PURGE BINARY LOGS TO '" + current + "'");
          return server.column("SHOW BINARY LOGS").size() == 1;
        });
    try (Reading reading = new Reading(endpoint, from)) {
      assertRefused(reading, "purged", "force=true", from.toString());
    }
  }

  @Test
  void refusesAnotherServer() {
    String other = UUID.randomUUID().toString();
    try (Reading reading = new Reading(endpoint, other, Reading.now(endpoint, false))) {
      assertRefused(reading, other, server.value("SELECT @@server_uuid"));
      assertThat(reading.boundaries).isEmpty();
    }
  }

  @Test
  void returnsWhenClosedAndFailsWhenCutOff() {
    Position from = Reading.now(endpoint, true);
    try (Reading cut = new Reading(endpoint, from)) {
      Reading closed = new Reading(endpoint, from);
      closed.toEnd();
      closed.close();
      assertThat(closed.failure()).isNull();

      cut.toEnd();
      server.restart();
      assertThat(cut.failure()).isInstanceOf(IOException.class);
    }
    try (Reading again = new Reading(endpoint, from)) {
      assertThat(again.toEnd().position()).isEqualTo(from);
    }
  }

  @Test
  void outlastsTheServersWriteTimeoutWhileTheListenerBlocks() {
    try (Reading reading = new Reading(endpoint, Reading.now(endpoint, true))) {
      reading.toEnd();
      String dump =
          server.value(
              "SELECT MAX(ID) FROM information_schema.PROCESSLIST WHERE COMMAND LIKE 'Binlog%'");
      String stuck =
          "SELECT 1 FROM information_schema.PROCESSLIST WHERE ID = ? AND STATE = 'Sending to"
              + " client'";
      reading.listenerLock.lock();
      try {
        server.execute(
            "INSERT INTO d.other (b) VALUES (REPEAT('x', 50000000))", "TRUNCATE d.other");
        await().during(Duration.ofSeconds(3)).until(() -> !server.column(stuck, dump).isEmpty());
      } finally {
        reading.listenerLock.unlock();
      }
      reading.toEnd();
      assertThat(reading.calls).containsExactly("begin", "commit", "begin", "TRUNCATE", "commit");
    }
  }

  @Test
  void failsWhenTheServerFallsSilent() throws Exception {
    try (Reading reading = new Reading(endpoint, Reading.now(endpoint, true))) {
      reading.toEnd();
      signal("STOP");
      try {
        assertThat(reading.failure()).isInstanceOf(SocketTimeoutException.class);
      } finally {
        signal("CONT");
      }
    }
  }

  private static void signal(String name) throws Exception {
    Process kill = new ProcessBuilder("sh", "-c", "kill -" + name + " " + server.pid()).start();
    assertThat(kill.waitFor()).isZero();
  }

  private static void assertRefused(Reading reading, String... words) {
    assertThat(reading.failure()).isInstanceOf(Refusal.class).hasMessageContainingAll(words);
  }
}

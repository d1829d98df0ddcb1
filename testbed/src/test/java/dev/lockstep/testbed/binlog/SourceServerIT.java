package dev.lockstep.testbed.binlog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Problem;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.ServerChecks;
import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.position.GtidSet;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.source.binlog.event.Boundary;
import dev.lockstep.source.server.ResumeCheck;
import dev.lockstep.source.server.SourceChecks;
import dev.lockstep.source.server.SourceServer;
import dev.lockstep.testbed.server.MySqlServer;
import java.sql.Connection;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SourceServerIT {
  private static final String INSERT = "INSERT INTO d.t () VALUES ()";
  private static final String OTHER_UUID = UUID.randomUUID().toString();

  private static MySqlServer server;
  private static Endpoint endpoint;
  private static String uuid;
  private static String reset;

  @BeforeAll
  static void start() {
    server = MySqlServer.start("--binlog-ignore-db=hidden");
    endpoint = Reading.endpoint(server, "database.ssl.mode", "disabled");
    uuid = server.value("SELECT @@server_uuid");
    boolean old = server.value("SELECT VERSION()").startsWith("8.0");
    reset = old ? "RESET MASTER" : "RESET BINARY LOGS AND GTIDS";
    server.execute("CREATE DATABASE d", "CREATE TABLE d.t (id INT AUTO_INCREMENT PRIMARY KEY)");
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @Test
  void followsAnotherServerOnlyByGtidAndOnlyIfItHasThemAll() {
    Boundary byFile = readToEnd(false);
    assertRefused(OTHER_UUID, byFile, OTHER_UUID, uuid);

    Boundary byGtid =
        new Boundary(Reading.now(endpoint, true), new FilePosition("x.9", 4), 1, List.of());
    assertThatCode(() -> verify(OTHER_UUID, byGtid)).doesNotThrowAnyException();
    Position ahead = byGtid.position().union(GtidSet.parse(OTHER_UUID + ":1-3"));
    assertRefused(
        OTHER_UUID,
        new Boundary(ahead, byGtid.file(), 1, List.of()),
        "GTIDs " + OTHER_UUID + ":1-3,");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void refusesAResetBinlogEvenOnceItHasGrownPastThePosition(boolean byGtid) {
    server.execute(reset, INSERT);
    Boundary stored = readToEnd(byGtid);
    verify(uuid, stored);
    Reading.until(() -> System.currentTimeMillis() / 1000 > stored.fileCreated());

    server.execute(reset);
    assertRefused(uuid, stored, "reset");
    server.execute(INSERT, INSERT);
    assertRefused(uuid, stored, "reset", "was begun at");
    server.execute(reset + " TO 50", INSERT, INSERT);
    assertRefused(uuid, stored);
  }

  @ParameterizedTest
  @CsvSource({"true, DO 0", "true, FLUSH BINARY LOGS", "false, FLUSH BINARY LOGS"})
  void stopsAReaderWhoseBinlogIsResetUnderIt(boolean byGtid, String next) {
    server.execute(reset, INSERT, INSERT);
    try (Reading reading = new Reading(endpoint, Reading.now(endpoint, byGtid))) {
      reading.toEnd();
      server.execute(reset, next, INSERT);
      assertThat(reading.failure()).isInstanceOf(Refusal.class).hasMessageContaining("was reset");
      assertThat(reading.calls).isEmpty();
    }
  }

  @Test
  void stopsAReaderOfALaterFileWhenTheBinlogIsReset() {
    server.execute(reset, "FLUSH BINARY LOGS", INSERT);
    try (Reading reading = new Reading(endpoint, Reading.now(endpoint, true))) {
      reading.toEnd();
      server.execute(reset, INSERT);
      assertThat(reading.failure()).isInstanceOf(Refusal.class).hasMessageContaining("reset");
    }
  }

  @Test
  void resumesAcrossRotations() {
    Boundary byGtid = readToEnd(true);
    Boundary byFile = readToEnd(false);
    for (String next : List.of("DO 0", INSERT)) {
      server.execute(next, "FLUSH BINARY LOGS", "FLUSH BINARY LOGS");
      assertThatCode(() -> verify(uuid, byGtid)).doesNotThrowAnyException();
      assertThatCode(() -> verify(uuid, byFile)).doesNotThrowAnyException();
    }
  }

  @Test
  void refusesAPurgeOnlyOfWhatIsStillNeeded() {
    Boundary behind = readToEnd(true);
    Boundary byFile = readToEnd(false);
    server.execute(INSERT);
    Boundary caughtUp = readToEnd(true);
    server.execute("FLUSH BINARY LOGS");
    String current = Reading.ask(endpoint, SourceServer::end).file();
    Reading.until(
        () -> {
          server.execute("PURGE BINARY LOGS TO '" + current + "'");
          return Reading.ask(endpoint, SourceServer::files).size() == 1;
        });

    verify(uuid, caughtUp);
    GtidSet needed = ((GtidSet) caughtUp.position()).minus((GtidSet) behind.position());
    assertRefused(uuid, behind, "GTIDs " + needed + " are still needed");
    assertRefused(uuid, byFile, "purged", "binlog_expire_logs_seconds");
  }

  @Test
  void survivesGtidsGoingOnButNotOff() {
    Boundary byGtid = readToEnd(true);
    setGtidMode("ON_PERMISSIVE", "OFF_PERMISSIVE", "OFF");
    Position from = Reading.now(endpoint, false);
    Boundary stored;
    try (Reading anonymous = new Reading(endpoint, from)) {
      assertRefused(uuid, byGtid, "gtid_mode");
      server.execute(INSERT);
      stored = anonymous.toEnd();
      assertThat(anonymous.calls).containsExactly("begin", "insert", "commit");
    } finally {
      setGtidMode("OFF_PERMISSIVE", "ON_PERMISSIVE", "ON");
    }
    server.execute(INSERT);
    verify(uuid, stored);
    try (Reading resumed = new Reading(endpoint, stored.position());
        Reading unread = new Reading(endpoint, from)) {
      assertThat(resumed.toEnd().position()).isInstanceOf(FilePosition.class);
      assertThat(resumed.calls).containsExactly("begin", "insert", "commit");
      assertThat(unread.failure()).hasMessageContaining("ON_PERMISSIVE");
    }
    assertRefused(uuid, byGtid, "without a GTID");
  }

  @Test
  void aMarkByFileWaitsForACommitThatIsLoggedButNotVisible() throws Exception {
    assertMarkCoversOnlyVisibleRows(server);
  }

  @Test
  void aMarkByFileHoldsOnAReplicaWhichMustLogItsUpdates() throws Exception {
    server.execute(reset);
    try (MySqlServer replica = MySqlServer.start()) {
      replica.execute(
          "CREATE DATABASE d",
          "CREATE TABLE d.t (id INT PRIMARY KEY)",
          "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_USER = 'root',"
              + " SOURCE_AUTO_POSITION = 1, SOURCE_PORT = "
              + server.port(),
          "START REPLICA");
      assertMarkCoversOnlyVisibleRows(replica);

      replica.restart("--log-replica-updates=OFF", "--performance-schema=OFF", "--gtid-mode=OFF");
      assertThat(problems(Reading.endpoint(replica), "d"))
          .satisfiesExactly(
              p -> assertThat(p.message()).contains("SET PERSIST_ONLY log_replica_updates = ON;"),
              p -> assertThat(p.message()).contains("performance_schema=ON"));
    }
  }

  private static void assertMarkCoversOnlyVisibleRows(MySqlServer marked) throws Exception {
    Endpoint at = Reading.endpoint(marked);
    String count = "SELECT COUNT(*) FROM d.t";
    long rows = Long.parseLong(marked.value(count));
    marked.execute("SET GLOBAL binlog_group_commit_sync_delay = 1000000");
    try (Connection connection = at.connect()) {
      SourceServer source = new SourceServer(connection);
      FilePosition before = source.end();
      GtidSet executed = source.executed();
      CompletableFuture<Void> write = CompletableFuture.runAsync(() -> server.execute(INSERT));
      Reading.until(() -> !source.end().equals(before));
      assertThat(source.logged()).isNotEqualTo(executed);

      Position mark = source.visibleMark(false);

      assertThat(Queries.string(connection, count)).isEqualTo(Long.toString(rows + 1));
      assertThat(mark).isEqualTo(source.end());
      write.get();
    } finally {
      marked.execute("SET GLOBAL binlog_group_commit_sync_delay = 0");
    }
  }

  @Test
  void refusesAMarkByFileWhenLocksAreNotShown() {
    String set =
        "UPDATE performance_schema.setup_instruments SET ENABLED = '%s' WHERE NAME LIKE '%%/mdl'";
    server.execute(set.formatted("NO"));
    try {
      assertThatThrownBy(() -> Reading.now(endpoint, false))
          .isInstanceOf(Refusal.class)
          .hasMessageContaining("wait/lock/metadata/sql/mdl");
    } finally {
      server.execute(set.formatted("YES"));
    }
  }

  @Test
  void eachPreflightProblemCarriesTheStatementThatMendsIt() {
    server.execute(
        "CREATE USER newcomer",
        "SET GLOBAL binlog_format = MIXED, GLOBAL binlog_row_image = NOBLOB",
        "SET GLOBAL binlog_row_metadata = MINIMAL, GLOBAL binlog_row_value_options = PARTIAL_JSON");
    Endpoint newcomer =
        Reading.endpoint(server, "database.user", "newcomer", "database.password", "");

    List<Problem> problems = problems(newcomer, "d");
    problems.forEach(p -> server.execute(p.message().substring(p.message().lastIndexOf(": ") + 2)));

    assertThat(problems).filteredOn(p -> p.key().equals("database.hostname")).hasSize(4);
    assertThat(problems).filteredOn(p -> p.key().equals("database.user")).hasSize(3);
    assertThat(problems(newcomer, "d")).isEmpty();
    assertThat(problems(endpoint, "hidden"))
        .extracting(Problem::key)
        .containsExactly("database.include.list");
  }

  private static List<Problem> problems(Endpoint at, String database) {
    TableFilter scope = new TableFilter(List.of(database), List.of(), List.of());
    return ServerChecks.check(at, connection -> SourceChecks.run(connection, scope));
  }

  private static void setGtidMode(String... steps) {
    for (String mode : steps) {
      server.execute("SET GLOBAL gtid_mode = " + mode);
    }
  }

  private static Boundary readToEnd(boolean byGtid) {
    try (Reading reading = new Reading(endpoint, Reading.now(endpoint, byGtid))) {
      return reading.toEnd();
    }
  }

  private static void verify(String storedUuid, Boundary stored) {
    Reading.ask(
        endpoint,
        source -> {
          new ResumeCheck(endpoint, source, storedUuid, stored.position())
              .verify(stored.file(), stored.fileCreated());
          return stored;
        });
  }

  private static void assertRefused(String storedUuid, Boundary stored, String... words) {
    assertThatThrownBy(() -> verify(storedUuid, stored))
        .isInstanceOf(Refusal.class)
        .hasMessageContaining("force=true")
        .satisfies(e -> assertThat(words).allMatch(String.valueOf(e.getMessage())::contains));
  }
}

package dev.lockstep.testbed.migrate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.testbed.Advice;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Publisher;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.cli.Operator;
import dev.lockstep.testbed.kafka.ConnectClient;
import dev.lockstep.testbed.server.MySqlServer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import org.junit.jupiter.api.Test;

/** What becomes of the other targets, the publishers and the old primary once the primary moves. */
class FollowIT {
  private static final String USERS =
      "CREATE TABLE users (id INT PRIMARY KEY, tenant INT, email VARCHAR(40), card VARCHAR(40))";

  private final ConnectClient connect = Shared.worker().client();
  private final Operator operator = Operator.ofWorker(Shared.worker()).asAdmin("root", "");

  @Test
  void aTopicWithAFailoverToAReplicaThatWasBehindTakesNewSinksAndRepointedOnes() {
    try (Pipeline pipeline = Pipeline.create()) {
      String database = pipeline.database();
      MySqlServer replica = Shared.target();
      String table = "CREATE TABLE t (id INT PRIMARY KEY, v INT)";
      replica.execute("CREATE DATABASE " + database);
      replica.script(
          database, table + "; INSERT INTO t VALUES (1, 1), (3, 3); ALTER TABLE t ADD later INT");
      pipeline.sql(table, "INSERT INTO t VALUES (1, 1), (2, 2)", "ALTER TABLE t ADD lost INT");
      pipeline.sql(
          "CREATE TABLE only_here (id INT PRIMARY KEY)", "INSERT INTO only_here VALUES (7)");
      pipeline.start().awaitEqual();
      String sink = pipeline.sink().connector().name();
      assertThat(follow(sink).exits(0).out()).contains("already");

      pipeline.sourceConnector().stop();
      connect.resetOffsets(pipeline.sourceConnector().name());
      pipeline.useSource(replica);
      pipeline.sink().connector().expectFailure();
      pipeline.sourceConfig("database.port", replica.port()).startSource();
      assertThat(pipeline.awaitSinkFailure()).contains("lockstep follow --sink '" + sink + "'");

      Sink fresh = pipeline.addSink(Shared.target(), "_fresh").expectOnly("t").start();
      operator.run("follow", "--sink", sink, "--dry-run").exits(0);
      assertThat(pipeline.sink().connector().status().failure()).isPresent();
      follow(sink).exits(0);
      pipeline.awaitVerified();
      String copy = pipeline.sink().database();
      assertThat(replica.column("SELECT CONCAT_WS(',', id, later, lost) FROM " + copy + ".t"))
          .containsExactly("1", "3");
      assertThat(replica.column("SELECT id FROM " + copy + ".only_here")).containsExactly("7");
      assertThat(Advice.savedIds(pipeline.sink())).containsExactly("2");
      fresh.awaitEqual();
    }
  }

  @Test
  void followersKeepWhatTheyWithholdThroughACutoverAndAPromotionBack() throws Exception {
    try (MySqlServer old = MySqlServer.start();
        MySqlServer next = MySqlServer.start();
        Pipeline pipeline = Pipeline.on(old, next).withoutTls()) {
      String database = pipeline.database();
      try {
        moveThereAndBack(pipeline, old, next);
      } finally {
        connect.connectors().stream()
            .filter(name -> name.startsWith(database))
            .forEach(connect::delete);
      }
    }
  }

  private void moveThereAndBack(Pipeline pipeline, MySqlServer old, MySqlServer next)
      throws Exception {
    String database = pipeline.database();
    String moved = pipeline.sink().database();
    String sink = pipeline.sink().connector().name();
    pipeline.sql(
        USERS,
        "CREATE TRIGGER lower BEFORE INSERT ON users FOR EACH ROW SET NEW.card = LOWER(NEW.card)",
        "INSERT INTO users VALUES (1, 7, 'a@x', 'c1'), (2, 8, 'b@x', 'c2')");
    // The reports have a source of their own, which keeps the cards out of Kafka.
    Map<String, String> config = new HashMap<>(pipeline.sourceConnector().config());
    String masked = database + "-masked";
    config.putAll(Map.of("topic", masked, "column.exclude.list", database + "\\.users\\.card"));
    pipeline.addConnector(masked, config).start();
    pipeline.start().awaitVerified();
    Sink reports =
        pipeline
            .addSink(Shared.target(), "_reports")
            .set("topics", masked)
            .set("column.exclude.list", database + "\\.users\\.email")
            .set("row.filter", database + ".users: tenant = 7")
            .start();
    Sink delayed = pipeline.addSink(Shared.target(), "_delayed").start();
    Publisher publisher =
        Publisher.of(pipeline, "pub")
            .set("column.exclude.list", database + "\\.users\\.email")
            .start();
    publisher.await("users", 2);
    reports.awaitVerified();
    delayed.awaitVerified();
    delayed.connector().reconfigure("apply.delay.ms", 3_600_000);
    pipeline.sql(
        "ALTER TABLE users RENAME COLUMN email TO contact",
        "ALTER TABLE users RENAME COLUMN card TO pan",
        "DROP TRIGGER lower",
        "CREATE TRIGGER lower BEFORE INSERT ON users FOR EACH ROW SET NEW.pan = LOWER(NEW.pan)",
        "INSERT INTO users VALUES (3, 7, 'c@x', 'c3')");
    pipeline.awaitVerified().awaitCaughtUp();

    String[] cutover = {"cutover", "--sink", sink, "--reverse", "--yes", "--max-pause=60s"};
    operator.runUntilKilledAt("Repointed", cutover).exits(Operator.KILLED);
    assertThat(operator.run(cutover).exits(0).output()).contains("it is delayed");
    next.execute("INSERT INTO " + moved + ".users VALUES (4, 7, 'd@x', 'c4'), (5, 8, 'e@x', 'c5')");
    requireReports(pipeline, reports, "1", "3", "4");
    assertThat(events(publisher, database, 3)).containsExactly("r 1", "r 2", "c 3");
    assertThat(events(publisher, moved, 2)).containsExactly("c 4", "c 5");
    assertThat(topics()).contains(pipeline.topic()).doesNotContain(masked);

    String late = delayed.connector().name();
    assertThat(follow(late).output()).contains("is delayed", "Nothing was changed");
    assertThat(ids(Shared.target(), delayed.database())).containsExactly("1", "2");
    delayed.connector().reconfigure("apply.delay.ms", 0);
    follow(late).exits(0);
    awaitIds(pipeline, Shared.target(), delayed.database(), "1", "2", "3", "4", "5");
    assertThat(topics()).doesNotContain(pipeline.topic(), pipeline.topic() + ".requests");
    assertThat(connect.connectors())
        .doesNotContain(sink, pipeline.sourceConnector().name(), masked);
    operator.run("wait", "--verified", "--sink", sink + "-reverse").exits(0);

    connect.stop(sink + "-reverse-source");
    connect.stop(masked + "-reverse");
    pipeline.await(
        "the sources have stopped",
        () ->
            List.of(sink + "-reverse-source", masked + "-reverse").stream()
                .allMatch(
                    name ->
                        connect
                            .request("GET", "/connectors/" + name + "/status", null)
                            .path("tasks")
                            .isEmpty()));
    next.execute("INSERT INTO " + moved + ".users VALUES (6, 7, 'lost@x', 'c6')");
    next.kill();
    operator.run("promote", "--sink", sink + "-reverse", "--yes").exits(0);
    old.execute("UPDATE " + database + ".users SET tenant = 7 WHERE id = 2");
    requireReports(pipeline, reports, "1", "2", "3", "4");
    assertThat(events(publisher, database, 4)).containsExactly("r 1", "r 2", "c 3", "u 2");

    next.restart();
    follow(sink).exits(0);
    operator.run("wait", "--verified", "--sink", sink).exits(0);
    assertThat(ids(next, moved)).containsExactly("1", "2", "3", "4", "5");
    assertThat(Advice.savedIds(pipeline.sink())).containsExactly("6");
    assertThatThrownBy(() -> next.execute("DELETE FROM " + moved + ".users"))
        .hasMessageContaining("read-only");
    assertThat(connect.connectors().stream().filter(name -> name.startsWith(database)))
        .contains(sink, pipeline.sourceConnector().name(), masked)
        .noneMatch(name -> name.contains("reverse"));
    assertThat(Shared.kafka().read(masked))
        .noneMatch(each -> new String(each.value(), UTF_8).contains("\"c4\""));
  }

  private Operator.Run follow(String sink) {
    return operator.run("follow", "--sink", sink, "--yes");
  }

  private static void requireReports(Pipeline pipeline, Sink reports, String... ids) {
    awaitIds(pipeline, reports.target(), reports.database(), ids);
    assertThat(reports.target().query("SELECT * FROM " + reports.database() + ".users").get(0))
        .containsOnlyKeys("id", "tenant");
  }

  private static void awaitIds(
      Pipeline pipeline, MySqlServer server, String database, String... ids) {
    pipeline.await(
        database + " holds " + List.of(ids), () -> ids(server, database).equals(List.of(ids)));
  }

  private static List<String> ids(MySqlServer server, String database) {
    return server.column("SELECT id FROM " + database + ".users ORDER BY id");
  }

  /** Each event's operation and key. None may show an address. */
  private static List<String> events(Publisher publisher, String database, int count) {
    String topic = publisher.prefix() + "." + database + ".users";
    publisher
        .pipeline()
        .await(
            topic + " has its events", () -> Publisher.read(Shared.kafka(), topic).size() >= count);
    List<Publisher.Event> events = Publisher.read(Shared.kafka(), topic);
    assertThat(events.toString()).doesNotContain("@x");
    return events.stream().map(event -> event.op() + " " + event.at("/after/id")).toList();
  }

  private static Set<String> topics() throws ExecutionException, InterruptedException {
    return Shared.kafka().admin().listTopics().names().get();
  }
}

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
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * The other targets, a publisher and the old primary, through a cut-over that renames the database
 * and a promotion back.
 */
class FollowersIT {
  private static final String USERS =
      "CREATE TABLE users (id INT PRIMARY KEY, tenant INT, email VARCHAR(40), card VARCHAR(40))";

  private final ConnectClient connect = Shared.worker().client();
  private final Operator operator = Operator.ofWorker(Shared.worker()).asAdmin("root", "");
  private final MySqlServer old = MySqlServer.start();
  private final MySqlServer next = MySqlServer.start();
  private final Pipeline pipeline = Pipeline.on(old, next).withoutTls();
  private final String database = pipeline.database();
  private final String moved = pipeline.sink().database();
  private final String sink = pipeline.sink().connector().name();
  private final String masked = database + "-masked";
  private final Sink reports = pipeline.addSink(Shared.target(), "_reports");
  private final Sink delayed = pipeline.addSink(Shared.target(), "_delayed");
  private final Publisher publisher = Publisher.of(pipeline, "pub");

  @AfterEach
  void close() {
    try (old;
        next) {
      ownConnectors().forEach(connect::delete);
    }
  }

  @Test
  void followersKeepWhatTheyWithholdAndMissNothing() throws Exception {
    startWithColumnsInDoubt();
    cutOver();
    repointTheDelayedSink();
    loseTheNewPrimary();
    promoteTheOldOne();
    rejoin();
  }

  private void startWithColumnsInDoubt() {
    pipeline.sql(
        USERS,
        "CREATE TRIGGER lower BEFORE INSERT ON users FOR EACH ROW SET NEW.card = LOWER(NEW.card)",
        "INSERT INTO users VALUES (1, 7, 'a@x', 'c1'), (2, 8, 'b@x', 'c2')");
    // The reports have a source of their own, which keeps the cards out of Kafka.
    Map<String, String> config = new HashMap<>(pipeline.sourceConnector().config());
    config.putAll(Map.of("topic", masked, "column.exclude.list", database + "\\.users\\.card"));
    pipeline.addConnector(masked, config).start();
    pipeline.start().awaitVerified();
    reports
        .set("topics", masked)
        .set("column.exclude.list", database + "\\.users\\.email")
        .set("row.filter", database + ".users: tenant = 7")
        .start();
    delayed.start();
    publisher.set("column.exclude.list", database + "\\.users\\.email").start();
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
  }

  private void cutOver() throws Exception {
    String[] cutover = {"cutover", "--sink", sink, "--reverse", "--yes", "--max-pause=60s"};
    operator.runUntilKilledAt("Repointed", cutover).exits(Operator.KILLED);
    assertThat(operator.run(cutover).exits(0).output())
        .contains("it is delayed")
        .doesNotContain("No event takes");
    next.execute("INSERT INTO " + moved + ".users VALUES (4, 7, 'd@x', 'c4'), (5, 8, 'e@x', 'c5')");
    requireReports("1", "3", "4");
    assertThat(events(database, 3)).containsExactly("r 1", "r 2", "c 3");
    assertThat(events(moved, 2)).containsExactly("c 4", "c 5");
    assertThat(topics()).contains(pipeline.topic()).doesNotContain(masked);
  }

  private void repointTheDelayedSink() throws Exception {
    String late = delayed.connector().name();
    assertThat(follow(late).output()).contains("is delayed", "Nothing was changed");
    assertThat(ids(Shared.target(), delayed.database())).containsExactly("1", "2");
    delayed.connector().reconfigure("apply.delay.ms", 200);
    pipeline.await("the backlog is applied", () -> follow(late).exitCode() == 0);
    awaitIds(Shared.target(), delayed.database(), "1", "2", "3", "4", "5");
    assertThat(topics()).doesNotContain(pipeline.topic(), pipeline.topic() + ".requests");
    assertThat(connect.connectors())
        .doesNotContain(sink, pipeline.sourceConnector().name(), masked);
    operator.run("wait", "--verified", "--sink", sink + "-reverse").exits(0);

    assertThat(Shared.kafka().read(pipeline.topic() + ".reverse"))
        .as("no table is copied")
        .noneMatch(each -> new String(each.value(), UTF_8).contains("\"op\":\"range\""));
  }

  private void loseTheNewPrimary() {
    // The publisher misses the promotion, and the promoted target misses the last commit.
    publisher.connector().stop();
    connect.stop(sink + "-reverse");
    String status = "/connectors/" + sink + "-reverse/status";
    pipeline.await(
        "the way back has stopped",
        () -> connect.request("GET", status, null).path("tasks").isEmpty());
    next.execute("INSERT INTO " + moved + ".users VALUES (6, 7, 'lost@x', 'c6')");
    requireReports("1", "3", "4", "6");
    awaitIds(Shared.target(), delayed.database(), "1", "2", "3", "4", "5", "6");
    next.kill();
  }

  private void promoteTheOldOne() throws Exception {
    operator.run("promote", "--sink", sink + "-reverse", "--yes", "--abandon-backlog").exits(0);
    old.execute("UPDATE " + database + ".users SET tenant = 7 WHERE id = 2");
    requireReports("1", "2", "3", "4");
    assertThat(Advice.savedIds(reports)).contains("6");
    assertThat(follow(publisher.connector().name()).exits(0).err()).contains("No event takes");
    assertThat(follow(delayed.connector().name()).exits(0).err()).contains("Kept the topic");
    assertThat(topics()).contains(pipeline.topic() + ".reverse");
    assertThat(events(moved, 3)).containsExactly("c 4", "c 5", "c 6");
    assertThat(events(database, 4)).containsExactly("r 1", "r 2", "c 3", "u 2");
  }

  private void rejoin() {
    next.restart("--super-read-only");
    follow(sink).exits(0);
    operator.run("wait", "--verified", "--sink", sink).exits(0);
    assertThat(ids(next, moved)).containsExactly("1", "2", "3", "4", "5");
    assertThat(Advice.savedIds(pipeline.sink())).containsExactly("6");
    assertThatThrownBy(() -> next.execute("DELETE FROM " + moved + ".users"))
        .hasMessageContaining("read-only");
    assertThat(ownConnectors())
        .contains(sink, pipeline.sourceConnector().name(), masked)
        .noneMatch(name -> name.contains("reverse"));
  }

  private List<String> ownConnectors() {
    return connect.connectors().stream()
        .filter(name -> name.startsWith(database + "_") || name.startsWith(database + "-"))
        .toList();
  }

  private Operator.Run follow(String sink) {
    return operator.run("follow", "--sink", sink, "--yes");
  }

  private void requireReports(String... ids) {
    awaitIds(reports.target(), reports.database(), ids);
    assertThat(reports.target().query("SELECT * FROM " + reports.database() + ".users").get(0))
        .containsOnlyKeys("id", "tenant");
  }

  private void awaitIds(MySqlServer server, String database, String... ids) {
    pipeline.await(
        database + " holds " + List.of(ids), () -> ids(server, database).equals(List.of(ids)));
  }

  private static List<String> ids(MySqlServer server, String database) {
    return server.column("SELECT id FROM " + database + ".users ORDER BY id");
  }

  /** Each event's operation and key. None may show an address. */
  private List<String> events(String named, int count) {
    String topic = publisher.prefix() + "." + named + ".users";
    pipeline.await(
        topic + " has its events", () -> Publisher.read(Shared.kafka(), topic).size() >= count);
    List<Publisher.Event> events = Publisher.read(Shared.kafka(), topic);
    assertThat(events.toString()).doesNotContain("@x");
    return events.stream().map(event -> event.op() + " " + event.at("/after/id")).toList();
  }

  private static Set<String> topics() throws ExecutionException, InterruptedException {
    return Shared.kafka().admin().listTopics().names().get();
  }
}

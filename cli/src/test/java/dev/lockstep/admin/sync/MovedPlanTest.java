package dev.lockstep.admin.sync;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.config.Predecessor;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.shape.Shape;
import dev.lockstep.common.stream.TopicExtent;
import dev.lockstep.common.table.ColumnFilter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The plans after the application has gone from db1 to a. The target b has followed it. */
class MovedPlanTest extends PlannerFixture {
  private static final String REVERSE = TOPIC + ".reverse";
  private static final String NEW_SOURCE = "target-1-reverse-source";
  private static final String WAY_BACK = "target-1-reverse";

  private KeptSecrets kept;

  private static Server login(String user, String host) {
    return new Server(
        Map.of(
            "database.hostname",
            host,
            "database.user",
            user,
            "database.password",
            user + "-secret"));
  }

  @Override
  Server target(String host) {
    return login("writer", host);
  }

  /** Each plan is that of a new process. */
  @Override
  SyncPlan plan(String... targets) {
    kept = new KeptSecrets();
    secrets = kept;
    return super.plan(targets);
  }

  @BeforeEach
  void runWithAStandingAdopt() {
    source = login("reader", "db1");
    adopt = true;
    settings.put("target-1/max.connections", "4");
    run("a", "b");
  }

  private void release() {
    host("a").released = true;
    host("a").movedTo = true;
    host("a").filled = true;
    host("db1").filled = true;
  }

  private void derive(String name, String from, Map<String, String> changes) {
    Map<String, String> config = new HashMap<>(connectors.get(from));
    config.putAll(changes);
    config.put("name", name);
    connectors.put(name, config);
    health.put(name, STOPPED);
  }

  private void startSuccessor(String name, String old, String host, String topic, int moves) {
    String oldTopic = connectors.get(old).get("topic");
    Map<String, String> changes =
        new HashMap<>(new Predecessor(old, oldTopic, "id", moves, "", false, "", "").settings());
    changes.putAll(Map.of("database.hostname", host, "topic", topic, "first.copy", "on_request"));
    changes.putAll(
        Map.of("start.position", "binlog.000001:4", "table.exclude.list", "shop\\.left"));
    derive(name, old, changes);
    origin = new Deployment.Origin(host(host).uuid, Position.parse(host(host).uuid + ":1-5"));
    extent = new TopicExtent("move-" + moves, 0, 100);
  }

  private void feed(String host, String sink, String from, String primary, String topic) {
    derive(
        sink,
        from,
        Map.of("database.hostname", host, "topics", topic, "existing.tables", "rejoin"));
    Host fed = new Host();
    fed.uuid = host(host).uuid;
    fed.sink = sink;
    fed.topic = topic;
    fed.topicId = extent.topicId();
    fed.sourceTime = host(primary).sourceTime + 1;
    fed.position = host(primary).uuid + ":1-5";
    hosts.put(host, fed);
  }

  private void handOver() {
    release();
    startSuccessor(NEW_SOURCE, "source", "a", REVERSE, 1);
    feed("b", "target-2", "target-2", "a", REVERSE);
  }

  private void clearAway() {
    connectors.keySet().removeAll(List.of("source", "target-1"));
  }

  private void cutOver() {
    handOver();
    feed("db1", WAY_BACK, "target-1", "a", REVERSE);
    clearAway();
  }

  private void promote() {
    handOver();
    derive(
        WAY_BACK,
        "target-1",
        Map.of("database.hostname", "db1", "topics", REVERSE, "rejoin.pending", "true"));
    clearAway();
    host("db1").down = true;
  }

  private void swap() {
    source = login("reader", "a");
    settings.clear();
  }

  private static List<String> where(SyncPlan plan) {
    return plan.running().stream()
        .map(
            it ->
                "%s %s@%s"
                    .formatted(
                        it.name(),
                        it.config().get("database.user"),
                        it.config().get("database.hostname")))
        .toList();
  }

  private String passwordOf(String connector) {
    return kept.values.get(connectors.get(connector).get("database.password"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"none", "db1", "a", "b"})
  void theSameCommandChangesNothingWhicheverServerIsDown(String down) {
    cutOver();
    host(down).down = true;

    assertThat(steps("a", "b"))
        .containsExactly(
            NEW_SOURCE + " NONE STORED", WAY_BACK + " NONE STORED", "target-2 NONE STORED");
    assertThat(plan("a", "b").notes().get(0)).startsWith("a:3306 has become the primary");
  }

  @ParameterizedTest
  @ValueSource(strings = {"none", "db1", "a"})
  void aSwappedCommandFillsThePlaceholdersThatTheMoveHasCopied(String down) {
    settings.clear();
    run("a", "b");
    cutOver();
    swap();
    host(down).down = true;

    assertThat(steps("db1", "b"))
        .containsExactly(
            NEW_SOURCE + " NONE STORED", WAY_BACK + " NONE STORED", "target-2 NONE STORED");
    assertThat(passwordOf(NEW_SOURCE)).isEqualTo("reader-secret");
    assertThat(passwordOf(WAY_BACK)).isEqualTo("writer-secret");
  }

  @Test
  void aChangedSourceKeepsWhatTheMoveGaveIt() {
    cutOver();
    swap();
    settings.put("column.exclude.list", "shop\\.users\\.password");

    assertThat(plan("db1", "b").source.config())
        .containsKey("column.exclude.list")
        .containsAllEntriesOf(connectors.get(NEW_SOURCE));
    reset.add("source");
    assertThat(plan("db1", "b").source.config()).doesNotContainKey("start.position");
  }

  @Test
  void aFilterReachesAFollowerUnlessItsNamesHaveChanged() {
    cutOver();
    settings.put("row.filter", "shop.users: id = 1");
    assertThat(steps("a", "b")).contains(WAY_BACK + " NONE STORED", "target-2 CONFIGURE STORED");

    derive(
        "target-2",
        "target-2",
        Map.of("database.rename", "copy:shop", "row.filter", "copy.users: id = 1"));
    assertThat(steps("a", "b")).contains("target-2 NONE STORED");
    assertThat(plan("a", "b").notes())
        .anyMatch(note -> note.startsWith("target-2 keeps its row.filter"));
  }

  @Test
  void aLostDirectoryKeepsThePrimaryAndTheWayBack() {
    cutOver();
    loseTheDirectory();
    List<String> expected =
        List.of(NEW_SOURCE + " reader@a", WAY_BACK + " writer@db1", "target-2 writer@b");

    assertThat(where(plan("a", "b"))).isEqualTo(expected);
    assertThat(steps("a", "b")).contains(WAY_BACK + " CONFIGURE REJOIN");
    assertThat(plan("a", "b").sinks).allMatch(sink -> REVERSE.equals(sink.config().get("topics")));
    swap();
    assertThat(where(plan("db1", "b"))).isEqualTo(expected);
  }

  @Test
  void aFilterInTheOldNamesIsNotTrustedAfterALostDirectory() {
    cutOver();
    loseTheDirectory();
    host("b").selection = "[{},{\"copy\":\"shop\"}]";
    host("b").shape = Shape.parse(ColumnFilter.NONE, "copy.users: id = 1").signature();
    Restrictions.SHAPE.forEach(key -> settings.put("target-2/" + key, ""));
    settings.put("target-2/row.filter", "shop.users: id = 1");

    assertThat(where(plan("a", "b")))
        .containsExactly(NEW_SOURCE + " reader@a", WAY_BACK + " writer@db1");
  }

  @Test
  void aLostDirectoryAndADeadPrimaryStartNothing() {
    cutOver();
    loseTheDirectory();
    host("a").down = true;

    refusal("a", "b").hasMessageContaining("Cannot read a:3306");
  }

  @Test
  void thePrimaryCannotBeLeftOut() {
    cutOver();

    refusal("b").hasMessageContaining("db1:3306 is no longer the primary");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theOldPrimaryWaitsForFollowAfterAPromotion(boolean down) {
    promote();
    host("db1").down = down;
    List<String> expected =
        List.of(NEW_SOURCE + " NONE STORED", "target-2 NONE STORED", WAY_BACK + " stops");

    assertThat(steps("a", "b")).isEqualTo(expected);
    swap();
    assertThat(steps("db1", "b")).isEqualTo(expected);
    assertThat(passwordOf(WAY_BACK)).isEqualTo("writer-secret");
  }

  @Test
  void theOldPrimarysSinkIsMadeAgainAfterALostDirectoryAndStillWaitsForFollow() {
    promote();
    loseTheDirectory();
    List<String> expected = List.of(NEW_SOURCE + " reader@a", "target-2 writer@b");
    assertThat(where(plan("a", "b"))).isEqualTo(expected);
    swap();
    assertThat(where(plan("db1", "b"))).isEqualTo(expected);

    host("db1").down = false;
    assertThat(where(plan("db1", "b"))).isEqualTo(expected);
    assertThat(plan("db1", "b").resting.get(0).toCreate())
        .containsEntry("name", WAY_BACK)
        .containsEntry("rejoin.pending", "true");
  }

  @Test
  void nothingRunsAfterACutoverWithoutAWayBackOrAFollower() {
    release();
    loseTheDirectory();

    assertThat(steps("a")).isEmpty();
  }

  @Test
  void aMoveThatWasInterruptedIsLeftToItsRerun() {
    release();
    assertThat(steps("a", "b")).containsExactly("target-2 NONE STORED", "target-1 stops");
    assertThat(plan("a", "b").notes()).anyMatch(note -> note.contains("has not ended"));
    Server typed = source;
    swap();
    assertThat(steps("db1", "b")).containsExactly("target-2 NONE STORED", "target-1 stops");
    assertThat(passwordOf("target-1")).isEqualTo("writer-secret");

    source = typed;
    handOver();
    assertThat(steps("a", "b"))
        .containsExactly(NEW_SOURCE + " NONE STORED", "target-2 NONE STORED", "target-1 stops");
  }

  @Test
  void aDelayedFollowerWorksTheOldStreamOff() {
    release();
    startSuccessor(NEW_SOURCE, "source", "a", REVERSE, 1);
    derive("target-2", "target-2", Map.of("apply.delay.ms", "60000"));
    connectors.remove("target-1");

    settings.put("target-2/apply.delay.ms", "60000");
    assertThat(steps("a", "b"))
        .containsExactly(NEW_SOURCE + " NONE STORED", "target-2 NONE STORED");
    settings.put("target-2/apply.delay.ms", "0");
    assertThat(plan("a", "b").sinks.get(0).config())
        .containsEntry("apply.delay.ms", "0")
        .containsEntry("topics", TOPIC);
  }

  @Test
  void aFollowerThatIsHalfRepointedHoldsNoOtherUp() {
    Host stale = host("b");
    cutOver();
    hosts.put("b", stale);

    assertThat(steps("a", "b")).contains(WAY_BACK + " NONE STORED", "target-2 stops");
  }

  @Test
  void theFirstCommandFitsAgainAfterAMoveBack() {
    cutOver();
    host("db1").released = true;
    host("db1").movedTo = true;
    startSuccessor("source", NEW_SOURCE, "db1", TOPIC, 2);
    feed("a", "target-1", WAY_BACK, "db1", TOPIC);
    feed("b", "target-2", "target-2", "db1", TOPIC);
    connectors.remove(WAY_BACK);

    assertThat(steps("a", "b"))
        .containsExactly("source NONE STORED", "target-1 NONE STORED", "target-2 NONE STORED");
    assertThat(plan("a", "b").notes()).isEmpty();
    loseTheDirectory();
    assertThat(where(plan("a", "b")))
        .containsExactly("source reader@db1", "target-1 writer@a", "target-2 writer@b");
  }

  @Test
  void aStaleJournalDoesNotUndoAPromotionBack() {
    cutOver();
    startSuccessor("source", NEW_SOURCE, "db1", TOPIC, 2);
    derive(
        "target-1",
        WAY_BACK,
        Map.of("database.hostname", "a", "topics", TOPIC, "rejoin.pending", "true"));
    feed("b", "target-2", "target-2", "db1", TOPIC);
    connectors.keySet().removeAll(List.of(WAY_BACK, NEW_SOURCE));
    host("db1").down = true;

    assertThat(where(plan("a", "b"))).containsExactly("source reader@db1", "target-2 writer@b");
  }

  @Test
  void aSwappedCommandWithoutAMoveIsRefused() {
    swap();

    refusal("db1", "b").hasMessageContaining("a:3306 is another server");
  }
}

package dev.lockstep.admin.sync;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.admin.connect.Health;
import dev.lockstep.common.shape.Shape;
import dev.lockstep.common.stream.TopicExtent;
import dev.lockstep.common.table.ColumnFilter;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PlannerTest extends PlannerFixture {
  private static String firstCopy(SyncPlan plan) {
    return plan.source.config().get("first.copy");
  }

  @Test
  void theSameCommandChangesNothingInWhateverOrderItNamesTheTargets() {
    assertThat(steps("a", "b"))
        .containsExactly(
            "source CONFIGURE FRESH", "target-1 CONFIGURE FRESH", "target-2 CONFIGURE FRESH");
    assertThat(firstCopy(plan("a", "b"))).isNull();
    run("a", "b");

    assertThat(steps("b", "a"))
        .containsExactly("source NONE STORED", "target-2 NONE STORED", "target-1 NONE STORED");
    assertThat(plan("b", "a").notes()).isEmpty();
  }

  @Test
  void aTargetThatHasStoredNothingYetKeepsItsNameByItsAddress() {
    run("a", "b");
    host("b").sink = null;

    assertThat(steps("b")).contains("target-2 NONE FRESH");
  }

  @Test
  void aTargetKeepsItsNameAtANewAddressWhichAnotherHasTakenOver() {
    run("a");
    hosts.put("moved", hosts.remove("a"));
    host("a").uuid = "new";

    assertThat(steps("a", "moved"))
        .containsExactly(
            "source NONE STORED", "target-2 CONFIGURE FRESH", "target-1 CONFIGURE STORED");
  }

  @Test
  void aTargetThatIsLeftOutIsNamedAndStoppedAndKeepsItsName() {
    run("a", "b");

    assertThat(steps("b", "c")).contains("target-1 stops", "target-3 CONFIGURE FRESH");
    assertThat(plan("b").notes())
        .singleElement()
        .asString()
        .startsWith("target-1 (a:3306) is left");
    run("b");
    assertThat(steps("a", "b")).contains("target-1 NONE STORED");
  }

  @Test
  void aTargetThatTheTopicWasTrimmedPastRejoinsAndTheSourceChangesOnlyOnce() {
    run("a");
    extent = new TopicExtent("id", 51, 100);

    assertThat(steps("a")).containsExactly("source CONFIGURE STORED", "target-1 RESTART REJOIN");
    run("a");
    assertThat(firstCopy(plan("a"))).isEqualTo("on_request");
    assertThat(steps("a")).containsExactly("source NONE STORED", "target-1 NONE STORED");
  }

  @Test
  void onlyWhatHasChangedOrFailedIsRestarted() {
    run("a", "b", "c");
    settings.put("target-2/row.filter", "shop.users: id = 1");
    health.put("target-3", new Health("RUNNING", "FAILED", "No."));

    assertThat(steps("a", "b", "c"))
        .containsExactly(
            "source NONE STORED",
            "target-1 NONE STORED",
            "target-2 CONFIGURE STORED",
            "target-3 RESTART STORED");
  }

  @Test
  void aRotatedPasswordIsNamedAndNeverShown() {
    run("a");
    Map<String, String> rotated = new HashMap<>(source.settings());
    rotated.put("database.password", "${secret:rotated}");
    source = new Server(rotated);
    settings.put("kafka.sasl.jaas.config", "password=secret;");
    settings.put("sink/kafka.ssl.keystore.key", "a secret key");
    settings.put("sink/kafka.sasl.oauthbearer.client.credentials.client.secret", "a secret word");
    settings.put("sink/database.password", "${file:/run/db:key}");

    SyncPlan plan = plan("a");

    assertThat(plan.notes())
        .contains("source changes in database.password, kafka.sasl.jaas.config.");
    assertThat(plan.json())
        .doesNotContain("secret-of", "secret:", "=secret", "a secret")
        .contains("${env:LOCKSTEP_SOURCE_DATABASE_PASSWORD}", "${file:/run/db:key}");
  }

  @Test
  void afterALostDirectoryTheTargetsTellTheirNamesAndRejoin() {
    run("a", "b");
    loseTheDirectory();

    assertThat(steps("c", "b"))
        .containsExactly(
            "source CONFIGURE FRESH", "target-1 CONFIGURE FRESH", "target-2 CONFIGURE REJOIN");
    assertThat(firstCopy(plan("b"))).isEqualTo("on_request");
  }

  @Test
  void aTargetThatIsAheadOfTheSourceJoinsOnlyByAReset() {
    run("a");
    loseTheDirectory();
    host("a").position = UUID + ":1-10";
    adopt = true;

    refusal("a").hasMessageContainingAll("has transactions that the source", "--reset target-1");
    reset.add("target-1");
    assertThat(steps("a")).contains("target-1 CONFIGURE RESET");
  }

  @Test
  void refusesServersThatAreOne() {
    host("alias").uuid = host("a").uuid;
    host("self").uuid = UUID;

    refusal("a", "alias", "self")
        .hasMessageContainingAll(
            "a:3306 and alias:3306 are one server", "self:3306 is the source's own server");
    settings.put("database.rename", "shop:copy");
    assertThat(steps("self")).contains("target-1 CONFIGURE FRESH");
  }

  @Test
  void refusesATargetAndItsClone() {
    run("a");
    host("clone").sink = "target-1";

    refusal("a", "clone").hasMessageContaining("both hold the state of target-1");
  }

  @Test
  void refusesAnotherSourceServer() {
    run("a");
    host("db9").uuid = OTHER_UUID;
    source = server("db9");

    refusal("a").hasMessageContaining("db9:3306 is another server");
    reset.add("source");
    refusal("a").hasMessageContaining("has transactions that the source");
    reset.clear();
    loseTheDirectory();
    refusal("a").hasMessageContaining("the sink target-1 of another stream owns `shop`.`users`");
  }

  @Test
  void rowsAreRefusedUnlessTheyAreAdoptedOrNotWritten() {
    host("a").filled = true;
    refusal("a").hasMessageContainingAll("already has rows in `shop`.`users`", "--adopt");

    settings.put("target-1/table.exclude.list", "shop\\.users");
    assertThat(firstCopy(plan("a"))).isNull();
    settings.clear();
    adopt = true;
    assertThat(firstCopy(plan("a"))).isEqualTo("on_request");
  }

  @Test
  void aTargetThatAnotherLiveSyncWritesIsNotTakenOver() {
    run("a");
    host("a").live = true;
    health.replaceAll((name, state) -> STOPPED);
    assertThat(steps("a")).as("a killed worker's sessions").contains("target-1 NONE STORED");

    extent = new TopicExtent("another", 0, 100);
    adopt = true;
    refusal("a").hasMessageContaining("is being written by target-1 of another sync");
  }

  @Test
  void aReleasedTargetStaysReleasedAndTheWayBackIsLeftAlone() {
    run("a", "b");
    connectors.put("target-1-reverse", Map.of("connector.class", "LockstepSink", "topics", "back"));
    host("a").released = true;
    host("a").filled = true;
    adopt = true;

    assertThat(steps("a", "b"))
        .containsExactly("source NONE STORED", "target-2 CONFIGURE STORED", "target-1 stops");
    assertThat(steps("a")).containsExactly("target-1 stops", "target-2 stops", "source stops");
    loseTheDirectory();
    assertThat(steps("a")).isEmpty();
  }

  @Test
  void aRestrictionIsLiftedOnlyInSoManyWords() {
    settings.put("column.exclude.list", "shop\\.users\\.password");
    settings.put("row.filter", "shop.users: name = 'x'");
    settings.put("max.connections", "4");
    run("a");
    settings.clear();

    refusal("a")
        .hasMessageContainingAll(
            "--set 'source/column.exclude.list=shop\\.users\\.password'",
            "--set 'target-1/row.filter=shop.users: name = '\\''x'\\'''")
        .hasMessageNotContaining("max.connections");
    settings.putAll(Map.of("column.exclude.list", "", "row.filter", ""));
    assertThat(plan("a").sinks.get(0).config()).doesNotContainKeys("row.filter", "max.connections");
  }

  @Test
  void theTargetRemembersItsRestrictionsWhenTheDirectoryIsLost() {
    String filter = "shop.users: id = 1";
    Host host = host("a");
    host.sink = "target-1";
    host.scope = new TableFilter(List.of("shop"), List.of(), List.of("shop\\.logs"));
    host.selection =
        "[{\"include\":[\"shop\\\\..*\"],\"exclude\":[]},{\"shop\":\"copy\"}]{`shop`.`a`=`x`.`b`}";
    host.shape = Shape.parse(ColumnFilter.NONE, filter).signature();

    refusal("a")
        .hasMessageContainingAll(
            "'source/table.exclude.list=shop\\.logs'",
            "'target-1/table.include.list=shop\\..*'",
            "'target-1/database.rename=shop:copy'",
            "'target-1/table.rename=`shop`.`a`:`x`.`b`'",
            "has taken only some columns or rows");
    Stream.of("table.exclude.list", "sink/table.include.list", "database.rename", "table.rename")
        .forEach(key -> settings.put(key, ""));
    settings.put("row.filter", filter);
    assertThat(steps("a")).contains("target-1 CONFIGURE REJOIN");
  }

  @ParameterizedTest
  @CsvSource({"apply.delay.ms, 60000", "ddl.approval, destructive", "checksum.on.mismatch, fail"})
  void theTargetRemembersItsSafeguardsWhenTheDirectoryIsLost(String key, String value) {
    host("a").sink = "target-1";
    host("a").safeguards = Map.of(key, value);
    refusal("a").hasMessageContaining("--set 'target-1/%s=%s'", key, value);

    settings.put("target-1/" + key, "");
    assertThat(steps("a")).contains("target-1 CONFIGURE REJOIN");
  }

  @ParameterizedTest
  @CsvSource({"apply.delay.ms, 0", "ddl.approval, None", "checksum.on.mismatch, repair"})
  void aSafeguardThatWasAtItsDefaultMayBeLeftOut(String key, String value) {
    settings.put("target-1/" + key, value);
    run("a");
    settings.remove("target-1/" + key);

    assertThat(steps("a")).contains("target-1 CONFIGURE STORED");
  }

  @Test
  void aStandingAdoptDoesNotTakeAForgottenTargetAgain() {
    adopt = true;
    host("a").filled = true;
    run("a", "b");
    host("a").sink = null;
    host("a").forgotten = true;

    assertThat(steps("a", "b"))
        .containsExactly("source NONE STORED", "target-2 NONE STORED", "target-1 stops");
    assertThat(plan("a", "b").notes()).singleElement().asString().contains("--reset target-1");
    reset.add("target-1");
    assertThat(steps("a", "b")).contains("target-1 CONFIGURE FRESH");

    reset.clear();
    loseTheDirectory();
    assertThat(steps("a", "b")).noneMatch(step -> step.startsWith("target-1"));
  }

  @Test
  void aResetActsOnceUntilItIsLeftOutOrNumberedAnew() {
    run("a");
    reset.addAll(List.of("source", "target-1"));
    assertThat(steps("a")).containsExactly("source CONFIGURE RESET", "target-1 CONFIGURE RESET");
    run("a");
    assertThat(steps("a")).containsExactly("source NONE STORED", "target-1 NONE STORED");
    assertThat(plan("a").notes()).hasSize(2).allMatch(note -> note.contains("has acted"));

    reset.set(1, "target-1:2");
    assertThat(steps("a")).containsExactly("source NONE STORED", "target-1 CONFIGURE RESET");

    reset.clear();
    host("a").down = true;
    assertThat(steps("a")).containsExactly("source CONFIGURE STORED", "target-1 NONE STORED");
    run("a");
    reset.add("source");
    assertThat(steps("a")).contains("source CONFIGURE RESET");
  }

  @Test
  void aDelayedTargetThatTheTopicWasTrimmedPastStaysAsItIsAndHoldsNoOtherUp() {
    settings.put("target-1/apply.delay.ms", "3600000");
    run("delayed", "b");
    extent = new TopicExtent("id", 51, 100);

    assertThat(steps("delayed", "b")).contains("target-1 stops", "target-2 RESTART REJOIN");
    assertThat(plan("delayed", "b").notes().get(0))
        .contains("kept in the past", "--reset target-1");
  }

  @Test
  void startsWhileTheSourceIsDownSoThatATargetCanBePromoted() {
    run("a", "trimmed");
    host("db1").down = true;
    host("trimmed").topicId = "another";

    assertThat(steps("a", "trimmed", "new"))
        .containsExactly("source NONE STORED", "target-1 NONE STORED", "target-2 stops");
    loseTheDirectory();
    refusal("a").hasMessageContaining("Cannot read db1:3306");
  }

  @Test
  void aSourceWithANumberGetsItsOwnColumnListInTheSurvey() {
    settings.put("source-2/column.exclude.list", "shop\\.users\\.password");
    SyncOptions options = new SyncOptions(source, databases, List.of(), settings, false, reset);

    assertThat(Survey.sourceConfig(Configs.typed(options, Map.of(), secrets)))
        .containsKey("column.exclude.list");
  }

  @Test
  void aColumnThatALostSourceMayHaveWithheldMustBeDecided() {
    String pattern = "shop\\.(users|staff)\\.password";
    ColumnFilter lists = new ColumnFilter(List.of(pattern), List.of());
    host("a").sink = "target-1";
    host("a").scope = new TableFilter(List.of("shop"), List.of(), List.of(), lists);
    settings.put("column.exclude.list", pattern);
    columns =
        Map.of(
            USERS,
            List.of("id", "pw"),
            new TableId("shop", "staff"),
            List.of("id", "password"),
            new TableId("shop", "backup"),
            List.of("id", "password"));

    refusal("a").hasMessageContaining("lacks shop.backup.password, shop.users.pw, which may");
    settings.put("column.exclude.list", "shop\\..*\\.password");
    settings.put("column.include.list", "shop\\.users\\..*, shop\\.users\\.pw");
    assertThat(steps("a")).contains("target-1 CONFIGURE REJOIN");
  }

  @Test
  void aTargetThatReturnsToANewSourceStillRemembersWhatWasWithheld() {
    run("new");
    host("old").sink = "target-2";
    ColumnFilter lists = new ColumnFilter(List.of("shop\\.users\\.password"), List.of());
    host("old").scope = new TableFilter(List.of("shop"), List.of(), List.of(), lists);

    refusal("new", "old").hasMessageContaining("source has run with column.exclude.list");
    settings.put("column.exclude.list", lists.exclude().get(0));
    columns = Map.of(USERS, List.of("id", "pw"));
    refusal("new", "old").hasMessageContaining("lacks shop.users.pw");
  }

  @Test
  void aTargetThatIsKeptInThePastRejoinsOnlyByAReset() {
    run("rescue", "delayed", "stopping");
    loseTheDirectory();
    host("rescue").rescue = true;
    settings.put("target-2/apply.delay.ms", "60000");
    settings.put("target-3/stop.before.offset", "70");

    refusal("rescue", "delayed", "stopping")
        .hasMessageContainingAll("--reset target-1", "--reset target-2", "--reset target-3");
    reset.addAll(List.of("target-1", "target-2", "target-3"));
    assertThat(steps("rescue", "delayed", "stopping")).contains("target-1 CONFIGURE RESET");
  }

  @Test
  void aRescueWhoseConnectorIsGoneKeepsItsStopPoint() {
    run("a");
    connectors.remove("target-1");
    host("a").rescue = true;

    refusal("a").hasMessageContaining("has run with a stop point");
  }

  @Test
  void aNamesakeFromAnotherSetUpDoesNotGetARunningSink() {
    run("theirs");
    extent = new TopicExtent("another", 0, 100);
    host("mine").sink = "target-1";

    refusal("mine").hasMessageContaining("this one's target-1 writes to theirs:3306");
  }

  @Test
  void allDatabasesAreTakenInPlaceOfSomeOnlyByAStar() {
    run("a");
    databases = List.of();

    refusal("a").hasMessageContaining("has run with the databases shop");
    loseTheDirectory();
    refusal("a").hasMessageContaining("has run with the databases shop");
    databases = List.of("*");
    assertThat(steps("a")).contains("source CONFIGURE FRESH");
  }

  @Test
  void anOperatorsPauseStays() {
    run("a");
    health.put("target-1", new Health("PAUSED", "PAUSED", null));

    assertThat(plan("a").sinks.get(0).paused()).isTrue();
    assertThat(plan("a").notes()).singleElement().asString().contains("target-1 was paused");
  }

  @Test
  void aMistypedNameIsRefused() {
    settings.put("target-7/row.filter", "shop.users: id = 1");
    reset.add("targte-1");

    refusal("a").hasMessageContainingAll("--set names target-7", "--reset takes source");
  }

  @Test
  void aTargetThatIsDownHoldsNoOtherUpIfItIsKnown() {
    run("a", "b");
    host("a").down = true;
    host("c").down = true;

    assertThat(steps("a", "b")).contains("target-1 NONE STORED", "target-2 NONE STORED");
    refusal("b", "c").hasMessageContaining("Cannot read c:3306");
  }

  @Test
  void otherPeoplesConnectorsAreNeverTouched() {
    run("a");
    refusal("b").hasMessageContaining("A sync already runs on the topic lockstep.sync");

    settings.put("topic", "mine");
    origin = null;
    extent = null;
    assertThat(steps("b")).containsExactly("source-2 CONFIGURE FRESH", "target-2 CONFIGURE FRESH");
    refusal("a").hasMessageContaining("does not read the topic mine");
    connectors.put("theirs", Map.of("connector.class", "LockstepSource", "topic", "mine"));
    refusal("b").hasMessageContaining("theirs, which sync did not create");
  }
}

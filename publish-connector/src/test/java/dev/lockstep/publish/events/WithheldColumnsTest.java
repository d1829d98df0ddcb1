package dev.lockstep.publish.events;

import static dev.lockstep.publish.events.Topic.table;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.value.Row;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The publisher's own column lists, while the schema moves under them. */
class WithheldColumnsTest {
  private static final String EXCLUDE = "column.exclude.list";
  private static final String INCLUDE = "column.include.list";
  private static final String ID = "`id` bigint NOT NULL";
  private static final String PASSWORD = "`password` bigint DEFAULT NULL";
  private static final String PW = "`pw` bigint DEFAULT NULL";
  private static final TableDefinition USERS = table("users", ID, PASSWORD);
  private static final TableDefinition RENAMED = table("users", ID, PW);
  private static final TableDefinition COMPUTING =
      table("users", ID, PASSWORD, "`hint` bigint GENERATED ALWAYS AS ((`password` + 1)) STORED");
  private static final long SECRET = 777;

  private final Topic topic = new Topic();
  private final Tasks tasks = new Tasks(topic).set(EXCLUDE, "shop\\.users\\.password");

  private static Row user(long id) {
    return new Row(id, SECRET);
  }

  private Topic.Run afterCopy() {
    Topic.Run run = topic.run(1).catalog(USERS).chunk(USERS, null, null, user(1));
    assertThat(tasks.run()).containsExactly("users r {id=1}");
    return run;
  }

  /** The events after the first, which a restart from any of them gives again. */
  private List<String> later() {
    List<String> whole = tasks.run();
    for (int kept = 1; kept < whole.size(); kept++) {
      tasks.published.subList(kept, whole.size()).clear();
      assertThat(tasks.run()).as("after %d events", kept).isEqualTo(whole);
    }
    return whole.subList(1, whole.size());
  }

  private static Topic.Run insert(Topic.Run run, TableDefinition table, Row row) {
    return run.layout(table).commit(table, null, row);
  }

  @ParameterizedTest
  @ValueSource(strings = {EXCLUDE, INCLUDE})
  void anOnlineSchemaChangeShowsNothingInItsShadowTable(String list) {
    if (list.equals(INCLUDE)) {
      tasks.set(EXCLUDE, "").set(INCLUDE, "shop\\.users\\.id");
    }
    Topic.Run run = afterCopy().ddl("CREATE TABLE _users_new LIKE users");
    insert(run, table("_users_new", ID, PASSWORD), user(1))
        .ddl("ALTER TABLE _users_new RENAME COLUMN password TO pw");
    insert(run, table("_users_new", ID, PW), user(2))
        .ddl("RENAME TABLE users TO _users_old, _users_new TO users");
    insert(run, RENAMED, user(3)).catalog(RENAMED);

    assertThat(later())
        .containsExactly("_users_new c {id=1}", "_users_new c {id=2}", "users c {id=3}");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "CREATE TABLE other LIKE users",
        "CREATE TABLE `other` (`id` bigint NOT NULL, `password` bigint) START TRANSACTION",
        "RENAME TABLE users TO other"
      })
  void aTableThatGetsTheColumnShowsNothing(String ddl) {
    TableDefinition other = table("other", ID, PASSWORD);
    insert(afterCopy().ddl(ddl), other, user(2)).catalog(other).commit(other, null, user(3));

    assertThat(later()).containsExactly("other c {id=2}", "other c {id=3}");
  }

  @Test
  void aRenamedColumnStaysWithheldUntilASettingTakesIt() {
    Topic.Run run = afterCopy().ddl("ALTER TABLE users RENAME COLUMN password TO pw");
    insert(run, RENAMED, user(2)).catalog(RENAMED).commit(RENAMED, null, user(3));
    assertThat(later()).containsExactly("users c {id=2}", "users c {id=3}");

    run.catalog(RENAMED).commit(RENAMED, null, user(4));

    assertThat(tasks.set(INCLUDE, "shop\\.users\\..*, shop\\.users\\.pw").run())
        .endsWith("users c {id=4,pw=777}");
  }

  @Test
  void aColumnThatIsRenamedWithoutAStatementStaysWithheld() {
    insert(afterCopy(), RENAMED, user(2)).catalog(RENAMED);

    assertThat(later()).containsExactly("users c {id=2}");
  }

  @ParameterizedTest
  @ValueSource(strings = {"users", "people"})
  void aRenameInAGapShowsNothingAfterTheOffsetsAreReset(String name) {
    afterCopy();
    TableDefinition now = table(name, ID, PW);
    topic.records.clear();
    tasks.published.clear();
    topic.new Run("second", 9).catalog(now).chunk(now, null, null, user(1));

    assertThat(tasks.run()).containsExactly(name + " r {id=1}");
  }

  @Test
  void aColumnThatCameUnderTheListsInAGapDoesNotStopThePublisherAfterAReset() {
    tasks.set(EXCLUDE, "shop\\.users\\.(password|pw)");
    TableDefinition before = table("users", ID, PASSWORD, "`note` bigint DEFAULT NULL");
    TableDefinition now = table("users", ID, PASSWORD, PW);
    Row row = new Row(1L, SECRET, 5L);
    topic.run(1).catalog(before).chunk(before, null, null, row);
    assertThat(tasks.run()).containsExactly("users r {id=1,note=5}");
    topic.records.clear();
    tasks.published.clear();
    topic.new Run("second", 9).commit(now, null, row).catalog(now).chunk(now, null, null, row);

    assertThat(tasks.run()).containsExactly("users r {id=1}");
  }

  @Test
  void aColumnThatIsComputedFromItLaterIsWithheld() {
    Topic.Run run = afterCopy().ddl("ALTER TABLE users ADD hint BIGINT AS (password + 1) STORED");
    insert(run, COMPUTING, new Row(2L, SECRET, SECRET + 1));

    assertThat(later()).containsExactly("users c {id=2}");
  }

  @ParameterizedTest
  @ValueSource(strings = {"initial", "no_data"})
  void aColumnThatWasAlwaysComputedFromItIsWithheld(String snapshots) {
    Row row = new Row(1L, SECRET, SECRET + 1);
    insert(topic.run(1), COMPUTING, row).catalog(COMPUTING).chunk(COMPUTING, null, null, row);

    assertThat(tasks.set("snapshot.mode", snapshots).run())
        .singleElement()
        .asString()
        .endsWith(" {id=1}");
  }

  @Test
  void aListThatIsAddedLaterCoversComputedColumnsAtOnce() {
    Row row = new Row(1L, SECRET, SECRET + 1);
    Topic.Run run = topic.run(1).catalog(COMPUTING).chunk(COMPUTING, null, null);
    run.commit(COMPUTING, null, row);
    tasks.set(EXCLUDE, "").run();
    run.commit(COMPUTING, row, row);

    assertThat(tasks.set(EXCLUDE, "shop.users.password").run()).hasSize(1);
    assertThat(tasks.request.catalog()).isTrue();
    run.catalog(COMPUTING);
    assertThat(later()).containsExactly("users u {id=1}");
  }

  @ParameterizedTest
  @ValueSource(strings = {"initial", "no_data"})
  void refusesAMistypedPatternBeforeAnyEvent(String snapshots) {
    insert(topic.run(1), USERS, user(1)).catalog(USERS).chunk(USERS, null, null, user(1));
    tasks.set("snapshot.mode", snapshots).set(EXCLUDE, "shop\\.users\\.pasword");

    assertThatThrownBy(tasks::run).hasMessageContainingAll("pasword", "matches no column");
    assertThat(tasks.published).isEmpty();
  }

  @Test
  void aPatternWhoseColumnIsDroppedIsNoError() {
    TableDefinition bare = table("users", ID);
    Topic.Run run = afterCopy().ddl("ALTER TABLE users DROP password");
    insert(run, bare, new Row(2L)).catalog(bare).commit(bare, null, new Row(3L));
    assertThat(later()).hasSize(2);

    run.catalog(bare).commit(bare, null, new Row(4L));

    assertThat(tasks.set("table.exclude.list", "shop\\.other").run()).endsWith("users c {id=4}");
  }

  @Test
  void aPatternForAColumnThatTheBacklogAddsIsNoError() {
    TableDefinition bare = table("users", ID);
    Topic.Run run = topic.run(1).catalog(bare).chunk(bare, null, null, new Row(1L));
    insert(run.ddl("ALTER TABLE users ADD password BIGINT"), USERS, user(2)).catalog(USERS);

    assertThat(later()).containsExactly("users c {id=2}");
  }

  @Test
  void refusesToReplayAColumnUnderItsNameFromBeforeTheList() {
    topic
        .run(1)
        .catalog(RENAMED)
        .chunk(RENAMED, null, null, user(1))
        .ddl("ALTER TABLE users RENAME COLUMN pw TO password")
        .catalog(USERS);

    assertThatThrownBy(tasks::run).hasMessageContainingAll("`shop`.`users`", "earlier name");
    assertThat(tasks.set(EXCLUDE, "shop\\.users\\.(password|pw)").run())
        .containsExactly("users r {id=1}");
  }

  @Test
  void refusesToWithholdAColumnOfTheKey() {
    topic.run(1).catalog(USERS).chunk(USERS, null, null, user(1));

    assertThatThrownBy(tasks.set(EXCLUDE, "shop.users.id")::run)
        .hasMessageContainingAll("`id`", "key");
    assertThatThrownBy(tasks.set(EXCLUDE, "").set(INCLUDE, "shop.users.password")::run)
        .hasMessageContainingAll("`id`", "key");
    assertThat(tasks.published).isEmpty();
  }

  @Test
  void stopsWhenAWithheldColumnBecomesTheKey() {
    TableDefinition keyed = table("users", "`was` bigint NOT NULL", ID);
    TableDefinition rekeyed = table("users", ID, "`was` bigint NOT NULL");
    Topic.Run run =
        afterCopy()
            .ddl("ALTER TABLE users RENAME COLUMN id TO was, RENAME COLUMN password TO id")
            .catalog(keyed)
            .ddl("ALTER TABLE users DROP PRIMARY KEY, MODIFY id BIGINT PRIMARY KEY FIRST");
    insert(run, rekeyed, new Row(SECRET, 2L)).catalog(rekeyed);

    assertThatThrownBy(tasks::run).hasMessageContainingAll("`id`", "key", "may hold the values");
    assertThat(tasks.published).hasSize(1);
  }

  @Test
  void anIncludeListLeavesOtherTablesWhole() {
    TableDefinition orders = table("orders", ID, "`v` bigint DEFAULT NULL");
    topic.run(1).catalog(USERS, orders).chunk(USERS, null, null, user(1));
    insert(topic.run(1), orders, new Row(1L, 5L));

    assertThat(tasks.set(EXCLUDE, "").set(INCLUDE, "SHOP.users.id").run())
        .containsExactly("users r {id=1}", "orders c {id=1,v=5}");
  }

  @Test
  void anUpgradeDoesNotShowTheTablesThatAnIncludeListUsedToHide() {
    TableDefinition orders = table("orders", ID, "`v` bigint DEFAULT NULL");
    Topic.Run run = topic.run(1).catalog(USERS, orders).chunk(USERS, null, null, user(1));
    tasks.set(EXCLUDE, "").run();
    tasks.forgetSelection();
    insert(run, orders, new Row(1L, 5L)).catalog(USERS, orders);

    assertThatThrownBy(tasks.set(INCLUDE, "shop.users.id")::run)
        .hasMessageContainingAll("`shop`.`orders`", "Before the upgrade");
    assertThat(tasks.set(INCLUDE, "shop.users.id, shop.orders.id").run())
        .endsWith("orders c {id=1}");
  }

  @Test
  void anExcludedTablesShadowIsExcludedToo() {
    TableDefinition shadow = table("_users_gho", ID, PASSWORD);
    insert(topic.run(1).catalog(USERS).ddl("CREATE TABLE _users_gho LIKE users"), shadow, user(1));

    assertThat(tasks.set(EXCLUDE, "").set("table.exclude.list", "SHOP\\.Users").run()).isEmpty();
  }
}

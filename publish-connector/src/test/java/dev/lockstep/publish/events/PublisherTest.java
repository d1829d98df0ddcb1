package dev.lockstep.publish.events;

import static dev.lockstep.publish.events.Topic.table;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.Messages;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.Buckets;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.KeySignature;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.value.Row;
import dev.lockstep.publish.offset.PublishOffset;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PublisherTest {
  private static final String ID = "`id` bigint NOT NULL";
  private static final TableDefinition T = table("t", ID, "`v` bigint DEFAULT NULL");
  private static final TableDefinition WIDER =
      table("t", ID, "`v` bigint DEFAULT NULL", "`w` bigint NOT NULL DEFAULT '7'");
  private static final TableDefinition A_THEN_B = table("t", ID, "`v` enum('a','b') DEFAULT NULL");
  private static final TableDefinition B_THEN_A = table("t", ID, "`v` enum('b','a') DEFAULT NULL");

  private final Topic topic = new Topic();
  private final Tasks tasks = new Tasks(topic);

  private static Row row(long... values) {
    return new Row(LongStream.of(values).boxed().toArray());
  }

  /** A run in which the table is announced, and copied while it is empty. */
  private Topic.Run afterCopy() {
    return topic.run(1).catalog(T).chunk(T, null, null);
  }

  @ParameterizedTest
  @ValueSource(longs = {0, Long.MAX_VALUE})
  void publishesNothingOfATransactionThatNeverEnds(long maxHeldBytes) {
    tasks.maxHeldBytes = maxHeldBytes;
    afterCopy().commit(T, null, row(1, 0)).part(T, null, row(2, 0)).part(T, null, row(3, 0));
    assertThat(tasks.run()).containsExactly("t c {id=1,v=0}");

    topic.run(2).part(T, null, row(4, 0)).commit(T, null, row(5, 0));

    assertThat(tasks.run()).containsExactly("t c {id=1,v=0}", "t c {id=4,v=0}", "t c {id=5,v=0}");
  }

  @ParameterizedTest
  @ValueSource(longs = {0, Long.MAX_VALUE})
  void publishesOnceWhatAStaleRunAndAProducerRepeat(long maxHeldBytes) {
    tasks.maxHeldBytes = maxHeldBytes;
    Topic.Run stale = afterCopy().commit(T, null, row(1, 0));
    topic.records.add(topic.records.get(topic.records.size() - 1));
    Topic.Run fresh = topic.run(1).commit(T, null, row(1, 0));
    stale.part(T, null, row(2, 0));
    fresh.part(T, null, row(2, 0)).commit(T, null, row(3, 0));
    stale.commit(T, null, row(3, 0));

    assertThat(tasks.run()).containsExactly("t c {id=1,v=0}", "t c {id=2,v=0}", "t c {id=3,v=0}");
  }

  @Test
  void takesOnlyTheChunksThatContinueItsCopy() {
    Topic.Run run =
        topic
            .run(1)
            .catalog(T)
            .chunk(T, 5L, null, row(6, 1))
            .range(T, null, null, new Buckets(4, List.of(1)), true, row(1, 2))
            .range(T, null, 2L, null, false, row(1, 3))
            .chunk(T, null, 2L, row(1, 0), row(2, 0))
            .chunk(T, null, 3L, row(1, 4));
    assertThat(tasks.run()).containsExactly("t r {id=1,v=0}", "t r {id=2,v=0}");
    assertThat(tasks.request.needs())
        .containsExactly(
            new Request.Need(
                Request.Kind.COPY, T.id(), new KeyRange(row(2), null), KeySignature.of(T)));

    run.chunk(T, 2L, null, row(3, 0))
        .add(new Message.Recopy(List.of(T.id()), "a-sink"))
        .chunk(T, null, null, row(1, 5));

    assertThat(tasks.run()).hasSize(3).endsWith("t r {id=3,v=0}");
    assertThat(tasks.request).isNull();
    run.add(new Message.Recopy(List.of(T.id()), "publisher")).chunk(T, null, null, row(1, 6));
    assertThat(tasks.run()).hasSize(4).endsWith("t r {id=1,v=6}");
  }

  @Test
  void takesTheWholeTableInTheMiddleOfItsCopy() {
    topic
        .run(1)
        .catalog(T)
        .chunk(T, null, 1L, row(1, 0))
        .chunk(T, null, null, row(1, 0), row(2, 0));

    assertThat(tasks.run()).containsExactly("t r {id=1,v=0}", "t r {id=1,v=0}", "t r {id=2,v=0}");
    assertThat(tasks.request).isNull();
  }

  @Test
  void aSecondCopyKeepsItsProgressOverASchemaRecord() {
    afterCopy()
        .add(new Message.Recopy(List.of(T.id()), "publisher"))
        .chunk(T, null, 1L, row(1, 0))
        .catalog(T)
        .chunk(T, 1L, null, row(2, 0));

    assertThat(tasks.run()).containsExactly("t r {id=1,v=0}", "t r {id=2,v=0}");
  }

  @Test
  void passesOverAChunkThatLeftOutAChangeFromBeforeItFollowedTheTable() {
    topic
        .run(1)
        .beginRead()
        .commit(T, row(1, 0), row(1, 1))
        .catalog(T)
        .chunk(T, null, null, row(2, 0))
        .chunk(T, null, null, row(1, 1), row(2, 0));

    assertThat(tasks.run()).containsExactly("t r {id=1,v=1}", "t r {id=2,v=0}");
  }

  @Test
  void passesOverAChunkBetweenDdlAndItsSchemaRecord() {
    topic
        .run(1)
        .catalog(A_THEN_B)
        .ddl("ALTER TABLE t MODIFY v ENUM('b','a')")
        .chunk(B_THEN_A, null, null, row(1, 1))
        .catalog(B_THEN_A)
        .chunk(B_THEN_A, null, null, row(1, 1));

    assertThat(tasks.run()).containsExactly("t r {id=1,v=b}");
  }

  @Test
  void startsACopyOverWhereItsBoundMayMeanOtherRows() {
    Topic.Run run = topic.run(1).catalog(T).chunk(T, null, 1L, row(1, 0));
    run.ddl("ALTER TABLE t MODIFY id BIGINT NOT NULL").catalog(T);
    tasks.run();
    assertThat(tasks.request.needs()).map(Request.Need::keys).containsExactly(KeyRange.ALL);

    run.chunk(T, null, 1L, row(1, 0))
        .catalog(table("t", "`id` bigint unsigned NOT NULL", "`v` bigint DEFAULT NULL"));
    tasks.run();
    assertThat(tasks.request.needs()).map(Request.Need::keys).containsExactly(KeyRange.ALL);
  }

  @Test
  void aSkippedChangeStillGivesTheRowThatAChunkLeavesOut() {
    topic
        .run(1)
        .catalog(T)
        .commit(T, row(1, 0), row(1, 1))
        .chunk(T, null, null, row(2, 0))
        .commit(T, row(1, 1), row(1, 2));

    assertThat(tasks.set("skipped.operations", "u").run())
        .containsExactly("t r {id=1,v=1}", "t r {id=2,v=0}");
  }

  @Test
  void aTableThatIsSetAsideFromTheStartStopsNoOther() {
    TableDefinition aside = table("aside", ID);
    Message catalog =
        new Message.Schemas(
            List.of(Messages.described(T, 0)),
            true,
            Topic.SCOPE,
            true,
            List.of(new Message.Schemas.SetAside(aside.id(), "It is MyISAM.")),
            false,
            null,
            List.of(),
            Map.of());
    topic.run(1).add(catalog).commit(aside, null, row(1)).add(catalog).commit(T, null, row(1, 0));

    assertThat(tasks.run()).containsExactly("t c {id=1,v=0}");
  }

  @Test
  void forgetsTheCopyOfATableThatIsRenamedOutOfTheStream() {
    topic.run(1).catalog(T).ddl("RENAME TABLE t TO elsewhere.t");

    tasks.run();

    assertThat(tasks.request).isNull();
  }

  @Test
  void leavesAKeylessTablesChangesToItsCopy() {
    TableDefinition bag = table("bag", "`v` bigint DEFAULT NULL");
    topic
        .run(1)
        .catalog(bag)
        .commit(bag, null, row(1))
        .chunk(bag, null, null, row(1))
        .commit(bag, null, row(2));

    assertThat(tasks.run()).containsExactly("bag r {v=1}", "bag c {v=2}");
  }

  @Test
  void withoutASnapshotPublishesChangesThatComeBeforeTheCatalog() {
    topic.run(1).layout(T).commit(T, null, row(1, 0)).catalog(T).chunk(T, null, null, row(1, 0));

    assertThat(tasks.set("snapshot.mode", "NO_DATA").run()).containsExactly("t c {id=1,v=0}");
    assertThat(tasks.request).isNull();
  }

  @Test
  void copiesATableThatTheListsTakeInLater() {
    TableDefinition other = table("other", ID);
    Topic.Run run =
        topic
            .run(1)
            .catalog(T, other)
            .chunk(other, null, null, row(1))
            .chunk(T, null, null, row(1, 0));
    assertThat(tasks.set("table.include.list", "SHOP\\.t, ").run())
        .containsExactly("t r {id=1,v=0}");

    tasks.set("table.include.list", "").run();
    assertThat(tasks.request.catalog()).isTrue();
    run.catalog(T, other).chunk(T, null, null, row(1, 0)).chunk(other, null, null, row(1));

    assertThat(tasks.run()).containsExactly("t r {id=1,v=0}", "other r {id=1}");
  }

  @Test
  void anOnlineSchemaChangeCostsNoCopy() {
    afterCopy()
        .ddl("RENAME TABLE t TO _t_del, _t_gho TO t")
        .layout(WIDER)
        .commit(WIDER, null, row(1, 0, 7))
        .catalog(WIDER)
        .chunk(WIDER, null, null, row(1, 0, 7));

    assertThat(tasks.set("table.include.list", "shop\\.t").run())
        .containsExactly("t c {id=1,v=0,w=7}");
  }

  @Test
  void takesNotNullAndDefaultsFromTheSchemaRecordThatFollowsTheChanges() {
    afterCopy()
        .ddl("ALTER TABLE t ADD w BIGINT NOT NULL DEFAULT 7")
        .layout(WIDER)
        .commit(WIDER, null, row(1, 0, 7))
        .catalog(WIDER);

    tasks.run();

    assertThat(tasks.published.get(0).valueSchema().field("after").schema().field("w").schema())
        .isEqualTo(SchemaBuilder.int64().defaultValue(7L).build());
  }

  @Test
  void publishesANullThatALaterDefinitionForbids() {
    afterCopy()
        .ddl("ALTER TABLE t ADD w BIGINT")
        .layout(WIDER)
        .commit(WIDER, null, new Row(1L, 0L, null))
        .ddl("ALTER TABLE t MODIFY w BIGINT NOT NULL DEFAULT 7")
        .catalog(WIDER);

    assertThat(tasks.run()).containsExactly("t c {id=1,v=0}");
  }

  @Test
  void waitsForASilentSourceOnlyOnce() {
    Topic.Run run = afterCopy();
    for (int i = 0; i < 200; i++) {
      TableDefinition created = table("t" + i, ID);
      run.ddl("CREATE TABLE t" + i + " (id BIGINT PRIMARY KEY)")
          .layout(created)
          .commit(created, null, row(1));
    }
    tasks.polls = 400;

    assertThat(tasks.run()).hasSize(200);
  }

  @Test
  void goesOnByTheLayoutWhenTheSourceFallsSilent() {
    afterCopy()
        .ddl("ALTER TABLE t ADD w BIGINT NOT NULL")
        .layout(WIDER)
        .commit(WIDER, null, row(1, 0, 7));

    assertThat(tasks.run()).containsExactly("t c {id=1,v=0,w=7}");
  }

  @Test
  void readsAStreamWithoutLayoutsOnlyWhereTheLabelsAreCertain() {
    Topic.Run run =
        afterCopy()
            .ddl("ALTER TABLE t MODIFY v ENUM('a','b')")
            .commit(A_THEN_B, null, row(1, 1))
            .catalog(A_THEN_B);
    assertThat(tasks.run()).containsExactly("t c {id=1,v=a}");

    run.ddl("ALTER TABLE t MODIFY v ENUM('b','a')")
        .commit(B_THEN_A, null, row(2, 1))
        .ddl("ALTER TABLE t MODIFY v ENUM('a','b')")
        .catalog(A_THEN_B);

    assertThatThrownBy(tasks::run)
        .hasMessageContaining("does not say which columns `shop`.`t` had");
    assertThat(tasks.events()).hasSize(1);
  }

  @Test
  void stopsAtAGap() {
    afterCopy().commit(T, null, row(1, 0)).commit(T, null, row(2, 0)).commit(T, null, row(3, 0));
    topic.records.remove(topic.records.size() - 2);

    assertThatThrownBy(tasks::run).hasMessageContainingAll("has a gap", "start.from=latest");
    assertThat(tasks.events()).containsExactly("t c {id=1,v=0}");
  }

  @Test
  void followsANewStreamOnlyIfNothingLiesBetween() {
    afterCopy().commit(T, null, row(1, 0));
    topic.new Run("second", 2).commit(T, null, row(2, 0));
    topic.new Run("third", 4).commit(T, null, row(4, 0));

    assertThatThrownBy(tasks::run).hasMessageContaining("began a new stream");
    assertThat(tasks.events()).containsExactly("t c {id=1,v=0}", "t c {id=2,v=0}");
  }

  @Test
  void stopsAtANewStreamFromAServerThatLacksWhatWasPublished() {
    afterCopy().commit(T, null, row(1, 0));
    topic.new Run("restored", 1, 1).commit(T, null, row(2, 0)).commit(T, null, row(3, 0));

    assertThatThrownBy(tasks::run).hasMessageContaining("start.from=latest");
    assertThat(tasks.events()).containsExactly("t c {id=1,v=0}");
  }

  @Test
  void stopsAtChangesThatTheSourceCouldNotReadUnlessToldToCopyAgain() {
    afterCopy().commit(T, null, row(1, 0)).unreadable(T).chunk(T, null, null, row(1, 1));

    assertThatThrownBy(tasks::run)
        .hasMessageContainingAll("`shop`.`t`", "event.processing.failure.handling.mode=warn");
    assertThat(tasks.set("event.processing.failure.handling.mode", "warn").run())
        .containsExactly("t c {id=1,v=0}", "t r {id=1,v=1}");
  }

  @Test
  void ignoresTheTablesThatAnEarlierTaskSavedPastItsStoredOffset() {
    TableDefinition other = table("other", ID);
    topic
        .run(1)
        .catalog(T, other)
        .commit(T, null, row(1, 0))
        .chunk(T, null, null)
        .commit(T, null, row(2, 0))
        .commit(other, null, row(3))
        .ddl("DROP TABLE other")
        .commit(T, null, row(4, 0));
    List<String> whole = tasks.run();
    assertThat(whole).contains("other c {id=3}");

    for (int kept = 1; kept <= 2; kept++) {
      tasks.published.subList(kept, whole.size()).clear();
      assertThat(tasks.run()).isEqualTo(whole);
    }
  }

  @Test
  void refusesTwoTablesInOneTopic() {
    TableDefinition spaced = table("a b", ID);
    TableDefinition plain = table("a_b", ID);
    topic.run(1).catalog(spaced, plain).commit(spaced, null, row(1)).commit(plain, null, row(2));

    assertThatThrownBy(tasks::run).hasMessageContaining("would share topic 'p.shop.a_b'");
    assertThatThrownBy(tasks::run).hasMessageContaining("would share topic");
    assertThat(tasks.events()).containsExactly("a_b c {id=1}");
  }

  @ParameterizedTest
  @ValueSource(longs = {0, Long.MAX_VALUE})
  void aRestartFromAnyEventsOffsetGivesExactlyTheRest(long maxHeldBytes) {
    tasks.maxHeldBytes = maxHeldBytes;
    tasks.set("provide.transaction.metadata", "true").set("skipped.operations", "none");
    Topic.Run stale =
        topic
            .run(1)
            .catalog(T)
            .chunk(T, null, 2L, row(1, 0), row(2, 0))
            .part(T, row(1, 0), row(9, 0))
            .commit(T, row(2, 0), null);
    Topic.Run run = topic.run(2);
    stale.part(T, null, row(4, 0));
    run.part(T, null, row(4, 0))
        .commit(T, row(4, 0), row(4, 1))
        .chunk(T, 2L, null, row(4, 1), row(9, 0));
    run.ddl("TRUNCATE t")
        .ddl("ALTER TABLE t ADD w BIGINT NOT NULL DEFAULT 7")
        .layout(WIDER)
        .commit(WIDER, null, row(5, 0, 7))
        .catalog(WIDER);
    List<String> whole = tasks.run();
    assertThat(whole)
        .containsExactly(
            "t r {id=1,v=0}",
            "t r {id=2,v=0}",
            "BEGIN null",
            "t d {id=1,v=0} #1",
            "t tombstone",
            "t c {id=9,v=0} #2",
            "t d {id=2,v=0} #3",
            "t tombstone",
            "END 3",
            "BEGIN null",
            "t c {id=4,v=0} #1",
            "t u {id=4,v=1} #2",
            "END 2",
            "t r {id=4,v=1}",
            "t r {id=9,v=0}",
            "t t null",
            "BEGIN null",
            "t c {id=5,v=0,w=7} #1",
            "END 1");

    assertThat(tasks.published.subList(2, 9))
        .map(record -> PublishOffset.decode(record.sourceOffset()).event())
        .as("numbers that stored offsets depend on")
        .containsExactly(5L, 6L, 7L, 8L, 11L, 12L, 14L);
    for (int kept = 1; kept <= whole.size(); kept++) {
      tasks.published.subList(kept, whole.size()).clear();
      assertThat(tasks.run()).as("after %d events", kept).isEqualTo(whole);
    }
  }
}

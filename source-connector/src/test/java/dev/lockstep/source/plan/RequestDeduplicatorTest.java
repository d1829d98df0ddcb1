package dev.lockstep.source.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.table.Buckets;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.value.Row;
import dev.lockstep.source.offset.Cursor;
import dev.lockstep.source.plan.TableScan.Kind;
import dev.lockstep.source.plan.TableScan.Purpose;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import org.junit.jupiter.api.Test;

class RequestDeduplicatorTest {
  private static final Cursor WITHOUT_SUMMARY = new Cursor(Cursor.Pass.NONE, List.of(), false, 0);

  private RequestDeduplicator deduplicator =
      new RequestDeduplicator(100, WITHOUT_SUMMARY.withAnswers(Map.of()));

  @Test
  void withoutASummaryAnEarlierRunMayHoldAnyWholeScanButNoRepair() {
    deduplicator = new RequestDeduplicator(100, WITHOUT_SUMMARY);

    assertThat(deduplicator.shouldServe(copy("orders", null), 100)).isFalse();
    assertThat(deduplicator.shouldServeCatalog(100)).isFalse();
    assertThat(deduplicator.shouldServe(copy("orders", null), 101)).isTrue();
    assertThat(deduplicator.shouldServeCatalog(101)).isTrue();
    assertThat(deduplicator.shouldServe(repair("delayed", 10, null), 50)).isTrue();
  }

  @Test
  void ignoresASinkUntilItHasReadTheLatestAnswer() {
    ScanSpec copy = copy("orders", null);
    LongConsumer earlier = deduplicator.chunk(scan(copy), null);
    LongConsumer latest = deduplicator.chunk(scan(copy), new Row(5L));
    earlier.accept(150);
    assertThat(deduplicator.shouldServe(copy, 160)).as("not yet in Kafka").isFalse();

    latest.accept(200);
    assertThat(deduplicator.shouldServe(copy("orders", new Row(5L)), 200)).isFalse();
    assertThat(deduplicator.shouldServe(copy, 201)).isTrue();
    assertThat(deduplicator.shouldServe(copy("users", null), 160)).isTrue();
    ScanSpec checksum = ScanSpec.whole(copy.table(), Kind.CHECKSUM, Purpose.REQUEST);
    assertThat(deduplicator.shouldServe(checksum, 160)).isTrue();
  }

  @Test
  void aRepairAnswersOnlyRequestsForItsOwnKeysAndBuckets() {
    Buckets third = new Buckets(8, List.of(3));
    written(repair("busy", 10, third), 200);

    assertThat(deduplicator.shouldServe(repair("delayed", 10, third), 150)).isFalse();
    assertThat(deduplicator.shouldServe(repair("delayed", 20, third), 150)).isTrue();
    assertThat(deduplicator.shouldServe(repair("delayed", 10, new Buckets(8, List.of(4))), 150))
        .isTrue();
    assertThat(deduplicator.shouldServe(repair("delayed", 10, null), 150)).isTrue();
    assertThat(deduplicator.shouldServe(copy("orders", null), 150)).isTrue();
  }

  @Test
  void aScanThatStartsOverStillAnswersItsRequest() {
    TableScan rest = scan(copy("orders", new Row(5L)));
    rest.startOver();
    deduplicator.chunk(rest, null).accept(200);

    assertThat(deduplicator.shouldServe(copy("orders", new Row(5L)), 150)).isFalse();
    assertThat(deduplicator.shouldServe(copy("orders", null), 150)).isFalse();
  }

  @Test
  void restartsNeitherRepeatAnAnswerNorMakeOneUp() {
    written(copy("orders", null), 200);
    written(repair("busy", 10, null), 300);
    restartAt(400);
    restartAt(500);

    assertThat(deduplicator.shouldServe(copy("orders", null), 150)).isFalse();
    assertThat(deduplicator.shouldServe(repair("busy", 10, null), 250)).isFalse();
    assertThat(deduplicator.shouldServe(copy("orders", null), 250)).isTrue();
    assertThat(deduplicator.shouldServe(copy("users", null), 150)).isTrue();
    assertThat(deduplicator.shouldServe(repair("delayed", 20, null), 150)).isTrue();
  }

  @Test
  void anAnswerThatWasNotAcknowledgedEndsBeforeTheNextRunAndNoLater() {
    deduplicator.chunk(scan(copy("orders", null)), null);
    restartAt(400);
    restartAt(500);

    assertThat(deduplicator.shouldServe(copy("orders", null), 400)).isFalse();
    assertThat(deduplicator.shouldServe(copy("orders", null), 401)).isTrue();
  }

  @Test
  void theSummaryStaysSmallAndForgetsNoCopy() {
    for (int i = 0; i < 100; i++) {
      written(copy("t" + i, null), 200 + i);
    }
    assertThat(deduplicator.addSummaryTo(WITHOUT_SUMMARY).answers()).hasSizeLessThan(20);
    restartAt(400);

    for (int i = 0; i < 100; i++) {
      assertThat(deduplicator.shouldServe(copy("t" + i, null), 200 + i)).isFalse();
      assertThat(deduplicator.shouldServe(copy("t" + i, null), 300)).isTrue();
    }
  }

  private void restartAt(long topicEnd) {
    deduplicator = new RequestDeduplicator(topicEnd, deduplicator.addSummaryTo(WITHOUT_SUMMARY));
  }

  private void written(ScanSpec spec, long offset) {
    deduplicator.chunk(scan(spec), spec.span().after()).accept(offset);
  }

  private static TableScan scan(ScanSpec spec) {
    return new TableScan(spec, InstantSource.system());
  }

  private static ScanSpec copy(String table, Row after) {
    return new ScanSpec(
        Tables.id(table), Kind.COPY, Purpose.REQUEST, new KeyRange(after, null), "", null, "new");
  }

  private static ScanSpec repair(String sink, long after, Buckets buckets) {
    KeyRange keys = new KeyRange(new Row(after), new Row(after + 10));
    return new ScanSpec(Tables.id("orders"), Kind.COPY, Purpose.REPAIR, keys, "", buckets, sink);
  }
}

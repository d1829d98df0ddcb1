package dev.lockstep.sync.disk;

import static dev.lockstep.sync.disk.DiskBudget.RESERVE_BYTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import dev.lockstep.sync.disk.Reader.Condition;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The budget holds eight segments. Each has 100 offsets, and is an hour older than the next. */
class DiskPlanTest {
  private static final long SEGMENT = 2 << 20;
  private static final String TOPIC = "shop";
  private static final Instant NOW = Instant.parse("2027-01-01T00:00:00Z");

  private DiskBudget budget = new DiskBudget(8 * SEGMENT, Duration.ZERO);
  private long free = 100L << 30;

  @Test
  void trimsWholeSegmentsBehindTheSlowestReader() {
    DiskPlan plan = plan(5, running("fast", 499), running("slow", 250));

    assertThat(plan.trims()).containsExactly(entry(TOPIC, 200L));
    assertThat(plan.allowance(TOPIC)).isEqualTo(3 * SEGMENT);
    assertThat(plan.notices()).isEmpty();
  }

  @Test
  void aFullBudgetHoldsTheSourceUntilWhatWasTrimmedIsDeleted() {
    DiskPlan plan = plan(8, running("a", 800));

    assertThat(plan.allowance(TOPIC)).isZero();
    assertThat(plan.awaited(TOPIC)).startsWith("Kafka to delete");
  }

  @Test
  void keepsTheSegmentThatIsBeingWritten() {
    assertThat(plan(3, running("a", 300)).trims()).containsExactly(entry(TOPIC, 200L));
  }

  @Test
  void trimsByWhatIsDurableNotByWhatIsRead() {
    assertThat(plan(20, standing("a", 150, 2000)).trims()).containsExactly(entry(TOPIC, 100L));
  }

  @Test
  void keepsWhatANewTaskReadsFromBeforeItsGroupsOffset() {
    assertThat(plan(5, standing("a", 450, 120)).trims()).containsExactly(entry(TOPIC, 100L));
  }

  @Test
  void aReaderThatHasNotBegunHoldsEverything() {
    DiskPlan plan = plan(List.of(stream(TOPIC, 5, 9)), running("old", 1399), running("new", 0));

    assertThat(plan.trims()).isEmpty();
    assertThat(plan.allowance(TOPIC)).isZero();
  }

  @ParameterizedTest
  @CsvSource({
    "RUNNING, if its server is down",
    "FAILED, it has failed",
    "PAUSED, resume it",
    "DELAYED, lower apply.delay.ms",
    "HAS_STOP_POINT, remove stop.before.*"
  })
  void waitsForAReaderThatIsBehindAndSaysWhatToDo(Condition condition, String advice) {
    Reader behind = new Reader("target-2", TOPIC, condition, 10, 90, Duration.ofHours(1), false);
    DiskPlan plan = plan(8, running("target-1", 800), behind);

    assertThat(plan.trims()).isEmpty();
    assertThat(plan.allowance(TOPIC)).isZero();
    assertThat(plan.awaited(TOPIC))
        .startsWith("target-2 to ")
        .contains(advice, "16 MB")
        .doesNotContain("target-1");
  }

  @ParameterizedTest
  @CsvSource({
    "RUNNING, its tables are reconciled",
    "FAILED, its tables are reconciled",
    "PAUSED, its tables are reconciled",
    "DELAYED, add --reset target-2",
    "HAS_STOP_POINT, add --reset target-2"
  })
  void aStalledReaderKeepsItsBacklogWhileItFitsAndThenHoldsNoOtherUp(
      Condition condition, String wayOn) {
    Reader stalled = stalled("target-2", condition, 50);
    assertThat(plan(6, running("target-1", 600), stalled).trims()).isEmpty();

    DiskPlan full = plan(7, running("target-1", 700), stalled);
    assertThat(full.trims()).containsExactly(entry(TOPIC, 100L));
    assertThat(full.notices()).singleElement().asString().contains("target-2", "16 MB", wayOn);

    DiskPlan later = plan(List.of(stream(TOPIC, 1, 6)), running("target-1", 700), stalled);
    assertThat(later.trims()).containsExactly(entry(TOPIC, 600L));
    assertThat(later.allowance(TOPIC)).isPositive();
  }

  @Test
  void aStalledReaderIsAwaitedIfNoOtherWouldGain() {
    Reader dead = stalled("a", Condition.RUNNING, 50);
    DiskPlan plan = plan(8, dead, stalled("b", Condition.FAILED, 250), stopped("c", 800));

    assertThat(plan.trims()).isEmpty();
    assertThat(plan.allowance(TOPIC)).isZero();
  }

  @Test
  void aReaderThatWaitsForTheSourceIsNotTakenForStalled() {
    Reader heldUp = stalled("a", Condition.RUNNING, 800);

    assertThat(plan(8, heldUp, stalled("b", Condition.RUNNING, 50)).trims()).isNotEmpty();
  }

  @Test
  void overdrawsForAUnitThatEveryReaderIsStillReading() {
    assertThat(plan(30, standing("a", 10, 3000), standing("b", 10, 2850)).allowance(TOPIC))
        .isEqualTo(SEGMENT);
    assertThat(plan(30, standing("a", 10, 3000), standing("b", 10, 2000)).allowance(TOPIC))
        .isZero();
  }

  @Test
  void doesNotOverdrawForACommitThatIsAboutToShow() {
    Reader committing =
        new Reader("a", TOPIC, Condition.RUNNING, 10, 800, Duration.ofSeconds(1), false);

    assertThat(plan(8, committing).allowance(TOPIC)).isZero();
  }

  @Test
  void aLargeSegmentOfAnEarlierBudgetBlocksNothing() {
    StreamLog large = new StreamLog(TOPIC, List.of(new StreamLog.Segment(0, 16 * SEGMENT, NOW)));

    assertThat(plan(List.of(large), running("a", 100)).allowance(TOPIC)).isPositive();
  }

  @Test
  void aStreamGoesOnWhileAnotherFillsTheBudget() {
    Reader back = new Reader("back", "reverse", Condition.RUNNING, 50, 50, Duration.ZERO, false);
    DiskPlan plan =
        plan(List.of(stream(TOPIC, 0, 8), stream("reverse", 0, 1)), running("dead", 0), back);

    assertThat(plan.allowance(TOPIC)).isZero();
    assertThat(plan.allowance("reverse")).isEqualTo(SEGMENT);
  }

  @Test
  void keepsAStoppedReadersBacklogWhileItFits() {
    DiskPlan plan = plan(7, running("a", 700), stopped("left-out", 150));

    assertThat(plan.trims()).containsExactly(entry(TOPIC, 100L));
    assertThat(plan.notices()).isEmpty();
  }

  @Test
  void thenDropsItAndSaysSo() {
    DiskPlan plan = plan(8, running("a", 800), stopped("left-out", 150));

    assertThat(plan.trims()).containsExactly(entry(TOPIC, 200L));
    assertThat(plan.awaited(TOPIC)).doesNotContain("left-out");
    assertThat(plan.notices()).singleElement().asString().contains("left-out is stopped", "16 MB");
  }

  @Test
  void keepsNothingForABacklogWhoseStartIsGone() {
    DiskPlan plan = plan(List.of(stream(TOPIC, 2, 4)), running("a", 600), stopped("gone", 150));

    assertThat(plan.trims()).containsExactly(entry(TOPIC, 500L));
    assertThat(plan.notices()).isEmpty();
  }

  @Test
  void keepsAStreamWithoutReadersWhileItFits() {
    assertThat(plan(6).trims()).isEmpty();
    assertThat(plan(9).trims()).containsExactly(entry(TOPIC, 300L));
  }

  @Test
  void keepsAppliedRecordsForTheRetention() {
    budget = new DiskBudget(budget.bytes(), Duration.ofMinutes(150));
    DiskPlan plan = plan(8, running("a", 800));

    assertThat(plan.trims()).containsExactly(entry(TOPIC, 500L));
    assertThat(plan.notices()).isEmpty();
    assertThat(plan(8, running("a", 0)).trims()).isEmpty();
  }

  @Test
  void theRetentionGivesWayToTheBudget() {
    budget = new DiskBudget(budget.bytes(), Duration.ofDays(7));
    DiskPlan plan = plan(8, running("a", 800));

    assertThat(plan.trims()).containsExactly(entry(TOPIC, 200L));
    assertThat(plan.notices()).singleElement().asString().contains("retention of 7d", "16 MB");
  }

  @Test
  void allowsNoMoreThanTheFileSystemCanSpare() {
    free = RESERVE_BYTES + 1000;

    assertThat(plan(1).allowance(TOPIC)).isEqualTo(1000);
  }

  @Test
  void aNearlyFullFileSystemHoldsEveryWriter() {
    free = RESERVE_BYTES - 1;
    DiskPlan plan = plan(3, standing("a", 10, 300));

    assertThat(plan.allowance(TOPIC)).isZero();
    assertThat(plan.allowance("another")).isZero();
    assertThat(plan.awaited(TOPIC)).contains("room on", "256 MB").doesNotContain("or for");
    assertThat(plan(5, running("dead", 0)).awaited(TOPIC)).contains("room on", "or for dead");
  }

  @Test
  void aStoppedReadersBacklogGivesWayToTheFileSystem() {
    free = RESERVE_BYTES + SEGMENT;
    DiskPlan plan = plan(4, running("a", 400), stopped("left-out", 0));

    assertThat(plan.trims()).containsExactly(entry(TOPIC, 100L));
    assertThat(plan.notices()).singleElement().asString().contains("the disk has no more room");
  }

  private DiskPlan plan(int segments, Reader... readers) {
    return plan(List.of(stream(TOPIC, 0, segments)), readers);
  }

  private DiskPlan plan(List<StreamLog> streams, Reader... readers) {
    return new DiskPlan(budget, streams, List.of(readers), free, NOW);
  }

  private static StreamLog stream(String topic, int first, int count) {
    return new StreamLog(
        topic,
        IntStream.range(0, count)
            .mapToObj(
                i ->
                    new StreamLog.Segment(
                        100L * (first + i), SEGMENT, NOW.minus(Duration.ofHours(count - 1 - i))))
            .toList());
  }

  private static Reader running(String name, long offset) {
    return new Reader(name, TOPIC, Condition.RUNNING, offset, offset, Duration.ZERO, false);
  }

  private static Reader standing(String name, long durable, long read) {
    return new Reader(name, TOPIC, Condition.RUNNING, durable, read, Duration.ofSeconds(5), false);
  }

  private static Reader stalled(String name, Condition condition, long offset) {
    return new Reader(name, TOPIC, condition, offset, offset, Duration.ofMinutes(1), true);
  }

  private static Reader stopped(String name, long offset) {
    return new Reader(name, TOPIC, Condition.STOPPED, offset, offset, Duration.ZERO, false);
  }
}

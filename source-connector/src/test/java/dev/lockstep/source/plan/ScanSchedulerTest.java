package dev.lockstep.source.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.task.Gauges;
import dev.lockstep.common.value.Row;
import dev.lockstep.source.metrics.SourceMetrics;
import dev.lockstep.source.offset.Cursor;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class ScanSchedulerTest {
  private static final Cursor FRESH = new Cursor(Cursor.Sweep.COPY, List.of(), true, 0);
  private static final Cursor PASS = new Cursor(Cursor.Sweep.CHECKSUM, List.of(), true, 0);
  private static final long HOUR = 3_600_000;

  private final Gauges gauges = new Gauges("source", "schedule-test");
  private final SourceMetrics metrics = SourceMetrics.in(gauges);

  private long skipped;

  @AfterEach
  void close() {
    gauges.close();
  }

  @Test
  void oneChecksumPassFollowsTheCopyAtOnce() throws InterruptedException {
    ScanScheduler schedule = schedule(FRESH, Tables.table("a"));
    assertThat(schedule.plans(Tables.id("a"), TableScan.Kind.CHECKSUM)).isTrue();

    assertThat(finish(schedule, 2)).containsExactly("COPY a", "CHECKSUM a");
    assertThat(schedule.plans(Tables.id("a"), TableScan.Kind.CHECKSUM)).isFalse();
  }

  @Test
  void aRestartGoesOnAfterTheLastRangeAndMissesNoTable() throws InterruptedException {
    TableDefinition[] tables = tables("a", "b", "c", "d", "e", "f", "g");
    ScanScheduler first = schedule(FRESH, tables);
    TableScan slow = first.take();
    first.advance(slow, new Row(7L));
    assertThat(finish(first, 1)).containsExactly("COPY b");
    Cursor cursor = first.advance(slow, new Row(9L));

    ScanScheduler second = schedule(cursor, tables);
    assertThat(second.take().rest()).isEqualTo(new KeyRange(new Row(9L), null));
    assertThat(finish(second, 5)).containsExactly("COPY c", "COPY d", "COPY e", "COPY f", "COPY g");
  }

  @Test
  void besideLiveChangesAChecksumRestsBeforeTheNextOfAnyTable() throws InterruptedException {
    Cursor pass = new Cursor(Cursor.Sweep.CHECKSUM, List.of(), true, 0);
    ScanScheduler schedule = schedule(pass, Tables.table("a"), Tables.table("b"));
    TableScan first = schedule.take();
    first.resize(1000, 1000, Duration.ofMillis(50).toNanos(), true);
    schedule.drop(first);
    schedule.release(first);

    assertThat(schedule.take().table()).isEqualTo(Tables.id("b"));
    assertThat(System.currentTimeMillis()).isGreaterThanOrEqualTo(first.restUntil);
  }

  @Test
  void aChildWaitsForTheCopyOfItsParent() throws InterruptedException {
    ScanScheduler schedule =
        schedule(FRESH, Tables.table("child", "parent"), Tables.table("parent"));
    assertThat(schedule.take().table()).isEqualTo(Tables.id("parent"));
    schedule.copyAgain(Tables.id("other"));

    assertThat(finish(schedule, 1)).containsExactly("COPY other");
  }

  @Test
  void aRepairGoesFirstAndItsRangeIsCheckedStraightAfter() throws InterruptedException {
    ScanScheduler schedule = schedule(FRESH, Tables.table("a"), Tables.table("b"));
    KeyRange keys = new KeyRange(new Row(1L), new Row(5L));
    schedule.copyAgain(Tables.id("other"));
    schedule.add(
        new TableScan(Tables.id("b"), TableScan.Kind.COPY, TableScan.Purpose.REPAIR, keys, ""));

    assertThat(finish(schedule, 1)).containsExactly("COPY b");
    TableScan recheck = schedule.take();
    assertThat(recheck.kind()).isEqualTo(TableScan.Kind.CHECKSUM);
    assertThat(recheck.rest()).isEqualTo(keys);
  }

  @Test
  void theLongestIntervalMeansNoFurtherPass() {
    Cursor ended = new Cursor(Cursor.Sweep.NONE, List.of(), false, System.currentTimeMillis());
    ScanScheduler schedule =
        new ScanScheduler(Tables.known(Tables.table("a")), ended, Long.MAX_VALUE, metrics);

    assertThat(schedule.plans(Tables.id("a"), TableScan.Kind.CHECKSUM)).isFalse();
  }

  @ParameterizedTest
  @ValueSource(strings = {"COPY", "CHECKSUM"})
  void hugeTablesShareTheSweepAndASmallOneIsCheckedAgainMeanwhile(Cursor.Sweep sweep)
      throws InterruptedException {
    ScanScheduler schedule =
        schedule(new Cursor(sweep, List.of(), true, 0), tables("a", "b", "c", "d", "e", "small"));

    assertThat(slices(schedule, 10))
        .containsExactly("a", "b", "c", "d", "e", "small", "a", "b", "c", "d");
    for (int hour = 0; hour < 2; hour++) {
      assertThat(slices(schedule, 8)).doesNotContain("small");
      skipped += HOUR;
      assertThat(slices(schedule, 2)).contains("small");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"REQUEST", "REPAIR"})
  void hugeRequestedWalksTakeTurnsWithTheOthersAndWithTheSweep(TableScan.Purpose purpose)
      throws InterruptedException {
    ScanScheduler schedule = schedule(PASS, tables("swept"));
    for (String table : List.of("a", "small", "b")) {
      schedule.add(
          new TableScan(Tables.id(table), TableScan.Kind.CHECKSUM, purpose, KeyRange.ALL, ""));
    }

    assertThat(slices(schedule, 6)).contains("a", "b", "small", "swept");
  }

  @Test
  void tablesThatCannotBeReadAreAllTriedAndHoldNoOtherUp() throws InterruptedException {
    ScanScheduler schedule = schedule(PASS, tables("a", "b", "c", "d", "e", "small"));
    for (int i = 0; i < 5; i++) {
      TableScan locked = schedule.take();
      locked.failed();
      schedule.release(locked);
    }

    assertThat(finish(schedule, 1)).containsExactly("CHECKSUM small");
    skipped += HOUR / 2;
    assertThat(slices(schedule, 5)).containsExactly("a", "b", "c", "d", "e");
  }

  @Test
  void aStalledTableLetsThePassEndAndGoesOnAfterItsRest() throws InterruptedException {
    ScanScheduler schedule = schedule(PASS, tables("a", "b"));
    TableScan stalled = schedule.take();
    schedule.advance(stalled, new Row(7L));
    schedule.stall(stalled, Duration.ofMillis(3 * HOUR / 2));
    schedule.release(stalled);
    assertThat(finish(schedule, 1)).containsExactly("CHECKSUM b");
    skipped += HOUR;
    assertThat(finish(schedule, 1)).containsExactly("CHECKSUM b");
    assertThat(metrics.checksumPasses()).hasValue(2);
    assertThat(schedule.plans(Tables.id("a"), TableScan.Kind.CHECKSUM)).isTrue();

    skipped += HOUR / 2;
    assertThat(schedule.take().rest()).isEqualTo(new KeyRange(new Row(7L), null));
  }

  @Test
  void aStalledParentHoldsNoChildUpAndDdlEndsItsRest() throws InterruptedException {
    ScanScheduler schedule =
        schedule(FRESH, Tables.table("child", "parent"), Tables.table("parent"));
    TableScan parent = schedule.take();
    schedule.stall(parent, Duration.ofHours(1));
    schedule.release(parent);
    schedule.copyAgain(Tables.id("child"));
    assertThat(schedule.take().table()).isEqualTo(Tables.id("child"));

    schedule.retryNow(List.of(parent.table()));
    assertThat(schedule.take()).isSameAs(parent);
  }

  @Test
  void aParentBehindItsChildrenInTheCursorIsStillCopied() throws InterruptedException {
    List<String> children = List.of("a", "b", "c", "d");
    List<Cursor.Open> open =
        Stream.concat(children.stream(), Stream.of("parent"))
            .map(name -> new Cursor.Open(Tables.id(name), null, ""))
            .toList();
    TableDefinition[] tables =
        Stream.concat(
                children.stream().map(name -> Tables.table(name, "parent")),
                Stream.of(Tables.table("parent")))
            .toArray(TableDefinition[]::new);

    assertThat(slices(schedule(new Cursor(Cursor.Sweep.COPY, open, false, 0), tables), 3))
        .containsOnly("parent");
  }

  /** Uses up so many time slices, in which only the table {@code small} comes to its end. */
  private List<String> slices(ScanScheduler schedule, int count) throws InterruptedException {
    List<String> taken = new ArrayList<>();
    while (taken.size() < count) {
      TableScan walk = schedule.take();
      skipped += 5_000;
      schedule.advance(walk, walk.table().name().equals("small") ? null : new Row(skipped));
      schedule.release(walk);
      taken.add(walk.table().name());
    }
    return taken;
  }

  private static TableDefinition[] tables(String... names) {
    return Stream.of(names).map(Tables::table).toArray(TableDefinition[]::new);
  }

  private ScanScheduler schedule(Cursor cursor, TableDefinition... tables) {
    return new ScanScheduler(
        Tables.known(tables), cursor, HOUR, metrics, () -> System.currentTimeMillis() + skipped);
  }

  private static List<String> finish(ScanScheduler schedule, int walks)
      throws InterruptedException {
    List<String> done = new ArrayList<>();
    while (done.size() < walks) {
      TableScan walk = schedule.take();
      schedule.advance(walk, walk.span.upTo());
      schedule.release(walk);
      done.add(walk.kind() + " " + walk.table().name());
    }
    return done;
  }
}

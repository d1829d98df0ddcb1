package dev.lockstep.source.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.task.Gauges;
import dev.lockstep.common.value.Row;
import dev.lockstep.source.metrics.SourceMetrics;
import dev.lockstep.source.offset.Cursor;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class ScanSchedulerTest {
  private static final Cursor FRESH = new Cursor(Cursor.Pass.COPY, List.of(), true, 0);
  private static final Cursor PASS = new Cursor(Cursor.Pass.CHECKSUM, List.of(), true, 0);
  private static final long HOUR = 3_600_000;
  private static final ScanSpec CHECKSUM_OF_A =
      ScanSpec.whole(Tables.id("a"), TableScan.Kind.CHECKSUM, TableScan.Purpose.REQUEST);

  private final Gauges gauges = new Gauges("source", "scheduler-test");
  private final SourceMetrics metrics = SourceMetrics.in(gauges);

  private long skipped;

  @AfterEach
  void close() {
    gauges.close();
  }

  @Test
  void oneChecksumPassFollowsTheCopyAtOnce() throws InterruptedException {
    ScanScheduler scheduler = scheduler(FRESH, Tables.table("a"));
    assertThat(scheduler.plans(CHECKSUM_OF_A)).isTrue();

    assertThat(finish(scheduler, 2)).containsExactly("COPY a", "CHECKSUM a");
    assertThat(scheduler.plans(CHECKSUM_OF_A)).isFalse();
  }

  @Test
  void aScheduledRepairStandsOnlyForARequestThatStartsWhereItDoes() {
    ScanScheduler scheduler = scheduler(PASS, Tables.table("a"));
    scheduler.add(repairAfter(10));

    assertThat(scheduler.plans(repairAfter(10))).isTrue();
    assertThat(scheduler.plans(repairAfter(20))).isFalse();
  }

  @Test
  void aScanStallsOnceWhenDdlVoidsEveryReadOfItsParent() throws InterruptedException {
    SchemaCache tables = Tables.known(Tables.table("child", "parent"));
    ScanScheduler scheduler = new ScanScheduler(tables, FRESH, 0, metrics, InstantSource.system());
    TableScan scan = scheduler.take();
    List<TableId> parent = List.of(Tables.id("parent"));
    tables.invalidate(parent);
    assertThat(scheduler.waitsInVain(scan)).isFalse();

    for (int i = 0; i < 100; i++) {
      Set<TableId> read = tables.beginReading();
      tables.invalidate(parent);
      tables.endReading(read, Map.of(), Map.of());
    }

    assertThat(scheduler.waitsInVain(scan)).isTrue();
    assertThat(scheduler.stall(scan, Duration.ZERO).pass()).isEqualTo(Cursor.Pass.NONE);
    assertThat(scheduler.waitsInVain(scan)).isFalse();
  }

  private static ScanSpec repairAfter(long key) {
    KeyRange keys = new KeyRange(new Row(key), new Row(key + 10));
    return new ScanSpec(
        Tables.id("a"), TableScan.Kind.COPY, TableScan.Purpose.REPAIR, keys, "", null, null);
  }

  @Test
  void aRestartResumesAfterTheLastChunkAndMissesNoTable() throws InterruptedException {
    TableDefinition[] tables = tables("a", "b", "c", "d", "e", "f", "g");
    ScanScheduler first = scheduler(FRESH, tables);
    TableScan slow = first.take();
    first.advance(slow, new Row(7L));
    assertThat(finish(first, 1)).containsExactly("COPY b");
    Cursor cursor = first.advance(slow, new Row(9L));

    ScanScheduler second = scheduler(cursor, tables);
    assertThat(second.take().remaining()).isEqualTo(new KeyRange(new Row(9L), null));
    assertThat(finish(second, 5)).containsExactly("COPY c", "COPY d", "COPY e", "COPY f", "COPY g");
  }

  @Test
  void checksumsOfAllTablesPauseBetweenChunksWhileTablesChange() throws InterruptedException {
    Cursor pass = new Cursor(Cursor.Pass.CHECKSUM, List.of(), true, 0);
    ScanScheduler scheduler = scheduler(pass, Tables.table("a"), Tables.table("b"));
    TableScan first = scheduler.take();
    first.sizer().resize(1000, 1000, Duration.ofMillis(50).toNanos(), true, 0);
    scheduler.drop(first);
    scheduler.giveBack(first);

    assertThat(scheduler.take().table()).isEqualTo(Tables.id("b"));
    assertThat(System.currentTimeMillis()).isGreaterThanOrEqualTo(first.sizer().pausedUntil());
  }

  @Test
  void aChildWaitsForTheCopyOfItsParent() throws InterruptedException {
    ScanScheduler scheduler =
        scheduler(FRESH, Tables.table("child", "parent"), Tables.table("parent"));
    assertThat(scheduler.take().table()).isEqualTo(Tables.id("parent"));
    scheduler.copyAgain(Tables.id("other"));

    assertThat(finish(scheduler, 1)).containsExactly("COPY other");
  }

  @Test
  void aRepairGoesFirstAndItsRangeIsCheckedStraightAfter() throws InterruptedException {
    ScanScheduler scheduler = scheduler(FRESH, Tables.table("a"), Tables.table("b"));
    KeyRange keys = new KeyRange(new Row(1L), new Row(5L));
    scheduler.copyAgain(Tables.id("other"));
    scheduler.add(
        new ScanSpec(
            Tables.id("b"), TableScan.Kind.COPY, TableScan.Purpose.REPAIR, keys, "", null, null));

    assertThat(finish(scheduler, 1)).containsExactly("COPY b");
    TableScan recheck = scheduler.take();
    assertThat(recheck.kind()).isEqualTo(TableScan.Kind.CHECKSUM);
    assertThat(recheck.remaining()).isEqualTo(keys);
  }

  @Test
  void theLongestIntervalMeansNoFurtherPass() {
    Cursor ended = new Cursor(Cursor.Pass.NONE, List.of(), false, System.currentTimeMillis());
    ScanScheduler scheduler =
        new ScanScheduler(
            Tables.known(Tables.table("a")),
            ended,
            Long.MAX_VALUE,
            metrics,
            InstantSource.system());
    scheduler.noteRequest(TableScan.Kind.CHECKSUM);

    assertThat(scheduler.plans(CHECKSUM_OF_A)).isFalse();
  }

  @ParameterizedTest
  @ValueSource(strings = {"COPY", "CHECKSUM"})
  void hugeTablesShareThePassAndASmallOneIsCheckedAgainMeanwhile(Cursor.Pass pass)
      throws InterruptedException {
    ScanScheduler scheduler =
        scheduler(new Cursor(pass, List.of(), true, 0), tables("a", "b", "c", "d", "e", "small"));

    assertThat(slices(scheduler, 10))
        .containsExactly("a", "b", "c", "d", "e", "small", "a", "b", "c", "d");
    for (int hour = 0; hour < 2; hour++) {
      assertThat(slices(scheduler, 8)).doesNotContain("small");
      skipped += HOUR;
      assertThat(slices(scheduler, 2)).contains("small");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"REQUEST", "REPAIR"})
  void hugeRequestedScansShareTimeWithEachOtherAndWithThePass(TableScan.Purpose purpose)
      throws InterruptedException {
    ScanScheduler scheduler = scheduler(PASS, tables("in_pass"));
    for (String table : List.of("a", "small", "b")) {
      scheduler.add(ScanSpec.whole(Tables.id(table), TableScan.Kind.CHECKSUM, purpose));
    }

    assertThat(slices(scheduler, 6)).contains("a", "b", "small", "in_pass");
  }

  @Test
  void tablesThatCannotBeReadAreAllTriedAndHoldNoOtherUp() throws InterruptedException {
    ScanScheduler scheduler = scheduler(PASS, tables("a", "b", "c", "d", "e", "small"));
    for (int i = 0; i < 5; i++) {
      TableScan locked = scheduler.take();
      locked.retries().failed();
      scheduler.giveBack(locked);
    }

    assertThat(finish(scheduler, 1)).containsExactly("CHECKSUM small");
    skipped += HOUR / 2;
    assertThat(slices(scheduler, 5)).containsExactly("a", "b", "c", "d", "e");
  }

  @Test
  void aFailedScanBacksOffUntilDdlEndsItsDelay() {
    ScanScheduler scheduler = scheduler(PASS, tables("a"));
    TableScan scan = scheduler.poll();
    for (int i = 0; i < 4; i++) {
      scan.retries().failed();
    }
    scheduler.giveBack(scan);
    assertThat(scheduler.poll()).isNull();

    scheduler.retryNow(List.of(scan.table()));
    assertThat(scheduler.poll()).isSameAs(scan);
    scheduler.giveBack(scan);
    assertThat(scheduler.poll()).isSameAs(scan);
  }

  @Test
  void aStalledTableLetsThePassEndAndResumesAfterItsDelay() throws InterruptedException {
    ScanScheduler scheduler = scheduler(PASS, tables("a", "b"));
    TableScan stalled = scheduler.take();
    scheduler.advance(stalled, new Row(7L));
    scheduler.stall(stalled, Duration.ofMillis(3 * HOUR / 2));
    scheduler.giveBack(stalled);
    assertThat(finish(scheduler, 1)).containsExactly("CHECKSUM b");
    skipped += HOUR;
    assertThat(finish(scheduler, 1)).containsExactly("CHECKSUM b");
    assertThat(metrics.checksumPasses()).hasValue(2);
    assertThat(scheduler.plans(CHECKSUM_OF_A)).isTrue();

    skipped += HOUR / 2;
    assertThat(scheduler.take().remaining()).isEqualTo(new KeyRange(new Row(7L), null));
  }

  @Test
  void aStalledParentBlocksNoChildAndDdlEndsItsDelay() throws InterruptedException {
    ScanScheduler scheduler =
        scheduler(FRESH, Tables.table("child", "parent"), Tables.table("parent"));
    TableScan parent = scheduler.take();
    scheduler.stall(parent, Duration.ofHours(1));
    scheduler.giveBack(parent);
    scheduler.copyAgain(Tables.id("child"));
    assertThat(scheduler.take().table()).isEqualTo(Tables.id("child"));

    scheduler.retryNow(List.of(parent.table()));
    assertThat(scheduler.take()).isSameAs(parent);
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

    assertThat(slices(scheduler(new Cursor(Cursor.Pass.COPY, open, false, 0), tables), 3))
        .containsOnly("parent");
  }

  /** Runs {@code count} time slices, in which only the table {@code small} finishes. */
  private List<String> slices(ScanScheduler scheduler, int count) throws InterruptedException {
    List<String> taken = new ArrayList<>();
    while (taken.size() < count) {
      TableScan scan = scheduler.take();
      skipped += 5_000;
      scheduler.advance(scan, scan.table().name().equals("small") ? null : new Row(skipped));
      scheduler.giveBack(scan);
      taken.add(scan.table().name());
    }
    return taken;
  }

  private static TableDefinition[] tables(String... names) {
    return Stream.of(names).map(Tables::table).toArray(TableDefinition[]::new);
  }

  private ScanScheduler scheduler(Cursor cursor, TableDefinition... tables) {
    return new ScanScheduler(
        Tables.known(tables), cursor, HOUR, metrics, () -> Instant.now().plusMillis(skipped));
  }

  private static List<String> finish(ScanScheduler scheduler, int scans)
      throws InterruptedException {
    List<String> done = new ArrayList<>();
    while (done.size() < scans) {
      TableScan scan = scheduler.take();
      scheduler.advance(scan, scan.remaining().upTo());
      scheduler.giveBack(scan);
      done.add(scan.kind() + " " + scan.table().name());
    }
    return done;
  }
}

package dev.lockstep.source.walk;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.rows.KeyRange;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.task.Gauges;
import dev.lockstep.common.value.Row;
import dev.lockstep.source.SourceMetrics;
import dev.lockstep.source.offset.Cursor;
import dev.lockstep.source.view.Tables;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class ScheduleTest {
  private static final Cursor FRESH = new Cursor(Cursor.Sweep.COPY, List.of(), true, 0);
  private static final long HOUR = 3_600_000;

  private final Gauges gauges = new Gauges("source", "schedule-test");
  private final SourceMetrics metrics = SourceMetrics.in(gauges);

  @AfterEach
  void close() {
    gauges.close();
  }

  @Test
  void oneChecksumPassFollowsTheCopyAtOnce() throws InterruptedException {
    Schedule schedule = schedule(FRESH, Tables.table("a"));
    assertThat(schedule.plans(Tables.id("a"), Walk.Kind.CHECKSUM)).isTrue();

    assertThat(finish(schedule, 2)).containsExactly("COPY a", "CHECKSUM a");
    assertThat(schedule.plans(Tables.id("a"), Walk.Kind.CHECKSUM)).isFalse();
  }

  @Test
  void aRestartGoesOnAfterTheLastRangeAndMissesNoTable() throws InterruptedException {
    TableDefinition[] tables =
        Stream.of("a", "b", "c", "d", "e", "f", "g")
            .map(Tables::table)
            .toArray(TableDefinition[]::new);
    Schedule first = schedule(FRESH, tables);
    Walk slow = first.take();
    first.advance(slow, new Row(7L));
    assertThat(finish(first, 1)).containsExactly("COPY b");
    Cursor cursor = first.advance(slow, new Row(9L));

    Schedule second = schedule(cursor, tables);
    assertThat(second.take().rest()).isEqualTo(new KeyRange(new Row(9L), null));
    assertThat(finish(second, 5)).containsExactly("COPY c", "COPY d", "COPY e", "COPY f", "COPY g");
  }

  @Test
  void besideLiveChangesAChecksumRestsBeforeTheNextOfAnyTable() throws InterruptedException {
    Cursor pass = new Cursor(Cursor.Sweep.CHECKSUM, List.of(), true, 0);
    Schedule schedule = schedule(pass, Tables.table("a"), Tables.table("b"));
    Walk first = schedule.take();
    first.resize(1000, 1000, Duration.ofMillis(50).toNanos(), true);
    schedule.drop(first);
    schedule.release(first);

    assertThat(schedule.take().table()).isEqualTo(Tables.id("b"));
    assertThat(System.currentTimeMillis()).isGreaterThanOrEqualTo(first.restUntil);
  }

  @Test
  void aChildWaitsForTheCopyOfItsParent() throws InterruptedException {
    Schedule schedule = schedule(FRESH, Tables.table("child", "parent"), Tables.table("parent"));
    assertThat(schedule.take().table()).isEqualTo(Tables.id("parent"));
    schedule.copyAgain(Tables.id("other"));

    assertThat(finish(schedule, 1)).containsExactly("COPY other");
  }

  @Test
  void aRepairGoesFirstAndItsRangeIsCheckedStraightAfter() throws InterruptedException {
    Schedule schedule = schedule(FRESH, Tables.table("a"), Tables.table("b"));
    KeyRange keys = new KeyRange(new Row(1L), new Row(5L));
    schedule.copyAgain(Tables.id("other"));
    schedule.add(new Walk(Tables.id("b"), Walk.Kind.COPY, Walk.Purpose.REPAIR, keys, ""));

    assertThat(finish(schedule, 1)).containsExactly("COPY b");
    Walk recheck = schedule.take();
    assertThat(recheck.kind()).isEqualTo(Walk.Kind.CHECKSUM);
    assertThat(recheck.rest()).isEqualTo(keys);
  }

  private Schedule schedule(Cursor cursor, TableDefinition... tables) {
    return new Schedule(Tables.known(tables), cursor, HOUR, metrics);
  }

  private static List<String> finish(Schedule schedule, int walks) throws InterruptedException {
    List<String> done = new ArrayList<>();
    while (done.size() < walks) {
      Walk walk = schedule.take();
      schedule.advance(walk, walk.span.upTo());
      schedule.release(walk);
      done.add(walk.kind() + " " + walk.table().name());
    }
    return done;
  }
}

package dev.lockstep.source.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.schema.Cascades;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.value.Row;
import dev.lockstep.source.emit.StreamLock;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ChangeWindowTest {
  private static final TableDefinition LINES = Tables.table("lines", "orders");
  private static final Layout CHILD = Layout.of(LINES);
  private static final Layout PARENT = Layout.of(Tables.table("orders"));

  private final ChangeWindow window =
      new ChangeWindow(CHILD, new Cascades(List.of(LINES)).leadingTo(LINES.id()), at(100));

  @Test
  void leavesDeletedRowsAndBothKeysOfAMovedRowOut() throws InterruptedException {
    window.changed(at(101), CHILD, row(1), null, false);
    window.changed(at(102), CHILD, row(2), row(3), false);
    window.changed(at(103), PARENT, null, row(4), false);

    assertThat(window.changedKeys(held()).without(List.of(row(1), row(2), row(3), row(4))))
        .containsExactly(row(4));
    assertThat(window.changedKeys(held()).keys())
        .containsExactlyInAnyOrder(new Row(1L), new Row(2L), new Row(3L));
  }

  @Test
  void aHotRowIsOneKeyAndTooManyKeysAreAConflict() {
    for (int i = 0; i <= ChangeWindow.MAX_KEYS; i++) {
      window.changed(at(101), CHILD, row(0), row(0), false);
    }
    assertThat(window.conflict()).isNull();

    for (int i = 0; i <= ChangeWindow.MAX_KEYS; i++) {
      window.changed(at(102), CHILD, null, row(i), false);
    }
    assertThat(window.conflict()).isEqualTo(ChangeWindow.Conflict.TOO_MANY_KEYS);
  }

  @Test
  void onlyAnUnloggedCascadeThatTheSnapshotMayLackIsAConflict() throws InterruptedException {
    window.narrow(held(), at(110));
    window.changed(at(110), PARENT, row(1), null, true);
    window.changed(at(111), PARENT, row(2), null, false);
    window.changed(at(112), PARENT, row(3), new Row(3L, 9L), true);
    assertThat(window.conflict()).isNull();

    window.changed(at(113), PARENT, row(4), null, true);
    assertThat(window.conflict()).isEqualTo(ChangeWindow.Conflict.CASCADE);
  }

  @Test
  void ddlOnAParentIsAConflictAndOnAnUnrelatedTableIsNot() {
    window.redefined(List.of(Tables.id("users")));
    assertThat(window.conflict()).isNull();

    window.redefined(List.of(PARENT.table()));
    assertThat(window.conflict()).isEqualTo(ChangeWindow.Conflict.REDEFINED);
  }

  @Test
  void aTruncateLeavesEveryRowAndTheCounterOut() throws InterruptedException {
    window.truncated(at(101), PARENT.table());
    assertThat(window.changedKeys(held()).without(List.of(row(1)))).containsExactly(row(1));

    window.truncated(at(102), CHILD.table());
    window.changed(at(103), CHILD, null, row(2), false);

    ChangedKeys changed = window.changedKeys(held());
    assertThat(window.conflict()).isNull();
    assertThat(changed.without(List.of(row(1), row(2)))).isEmpty();
    assertThat(changed.keys()).containsExactly(new Row(2L));
    assertThat(changed.chunk(KeyRange.ALL, BigInteger.TEN, null).autoIncrement()).isNull();
  }

  @Test
  void aTruncateThatTheSnapshotMayLackIsAConflictOfANarrowedWindow() throws InterruptedException {
    window.narrow(held(), at(110));
    window.truncated(at(110), CHILD.table());
    assertThat(window.changedKeys(held()).without(List.of(row(1)))).containsExactly(row(1));
    assertThat(window.conflict()).isNull();

    window.truncated(at(111), CHILD.table());
    assertThat(window.conflict()).isEqualTo(ChangeWindow.Conflict.TRUNCATED);
  }

  @Test
  void anyChangeOfATableWithoutAKeyIsAConflict() {
    Layout keyless = new Layout(CHILD.table(), CHILD.columns(), List.of());
    ChangeWindow whole = new ChangeWindow(keyless, List.of(), at(100));
    whole.changed(at(101), keyless, null, row(1), false);

    assertThat(whole.conflict()).isEqualTo(ChangeWindow.Conflict.KEYLESS_CHANGE);
  }

  /** The snapshot may lie anywhere between the watermarks; the chunk is emitted at the high one. */
  @Test
  void aRowWhoseKeyWasNotChangedIsTheSameAtTheHighWatermark() throws InterruptedException {
    Random random = new Random(1);
    for (int round = 0; round < 500; round++) {
      ChangeWindow open = new ChangeWindow(CHILD, List.of(), at(100));
      Map<Long, Row> table = new HashMap<>(Map.of(0L, row(0), 1L, row(1), 2L, row(2)));
      List<Row> snapshot = List.copyOf(table.values());
      for (long step = 0, snapshotAt = random.nextInt(5); step < 4; step++) {
        Row before = table.remove(random.nextLong(8));
        long key = random.nextLong(8);
        Row after = table.containsKey(key) || random.nextBoolean() ? null : new Row(key, step + 1);
        if (after != null) {
          table.put(key, after);
        }
        open.changed(at(101 + step), CHILD, before, after, false);
        snapshot = step == snapshotAt ? List.copyOf(table.values()) : snapshot;
      }
      ChangedKeys changed = open.changedKeys(held());
      assertThat(changed.without(snapshot))
          .containsExactlyInAnyOrderElementsOf(changed.without(List.copyOf(table.values())));
    }
  }

  private static StreamLock.Held held() throws InterruptedException {
    return new StreamLock().acquire();
  }

  private static Row row(long id) {
    return new Row(id, 0L);
  }

  private static Position at(long offset) {
    return new FilePosition("binlog.000001", offset);
  }
}

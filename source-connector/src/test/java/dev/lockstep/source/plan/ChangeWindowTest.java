package dev.lockstep.source.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.schema.Cascades;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.value.Row;
import java.util.List;
import org.junit.jupiter.api.Test;

class ChangeWindowTest {
  private static final TableDefinition LINES = Tables.table("lines", "orders");
  private static final Layout CHILD = Layout.of(LINES);
  private static final Layout PARENT = Layout.of(Tables.table("orders"));

  private final ChangeWindow window =
      new ChangeWindow(CHILD, new Cascades(List.of(LINES)).leadingTo(LINES.id()), at(100));

  @Test
  void leavesDeletedRowsAndBothKeysOfAMovedRowAside() {
    window.changed(at(101), CHILD, row(1), null, false);
    window.changed(at(102), CHILD, row(2), row(3), false);
    window.changed(at(103), PARENT, null, row(4), false);

    assertThat(window.unchanged(List.of(row(1), row(2), row(3), row(4)))).containsExactly(row(4));
    assertThat(window.view(KeyRange.ALL).changedKeys())
        .containsExactlyInAnyOrder(new Row(1L), new Row(2L), new Row(3L));
  }

  @Test
  void aHotRowIsOneKeyAndTooManyKeysAreAFault() {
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
  void onlyAnUnloggedCascadeThatTheSnapshotMayLackIsAFault() {
    window.narrow(at(110));
    window.changed(at(110), PARENT, row(1), null, true);
    window.changed(at(111), PARENT, row(2), null, false);
    window.changed(at(112), PARENT, row(3), new Row(3L, 9L), true);
    assertThat(window.conflict()).isNull();

    window.changed(at(113), PARENT, row(4), null, true);
    assertThat(window.conflict()).isEqualTo(ChangeWindow.Conflict.CASCADE);
  }

  @Test
  void ddlOnAParentIsAFaultAndOnAStrangerIsNot() {
    window.redefined(List.of(Tables.id("users")));
    assertThat(window.conflict()).isNull();

    window.redefined(List.of(PARENT.table()));
    assertThat(window.conflict()).isEqualTo(ChangeWindow.Conflict.REDEFINED);
  }

  @Test
  void anyChangeOfATableWithoutAKeyIsAFault() {
    Layout keyless = new Layout(CHILD.table(), CHILD.columns(), List.of());
    ChangeWindow whole = new ChangeWindow(keyless, List.of(), at(100));
    whole.changed(at(101), keyless, null, row(1), false);

    assertThat(whole.conflict()).isEqualTo(ChangeWindow.Conflict.KEYLESS_CHANGE);
  }

  private static Row row(long id) {
    return new Row(id, 0L);
  }

  private static Position at(long offset) {
    return new FilePosition("binlog.000001", offset);
  }
}

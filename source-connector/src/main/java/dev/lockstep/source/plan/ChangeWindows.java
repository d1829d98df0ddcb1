package dev.lockstep.source.plan;

import dev.lockstep.common.position.Position;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.source.emit.StreamLock;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** The open change windows. The binlog reader passes them every change and DDL statement. */
public final class ChangeWindows {
  private final SchemaCache tables;
  private final List<ChangeWindow> open = new ArrayList<>();

  /** How many changes of each parent table have fired a cascade that the binlog leaves out. */
  private final Map<TableId, Long> fired = new HashMap<>();

  /** How many rows of each table were inserted or given another key. Any thread may read it. */
  private final Map<TableId, LongAdder> newKeys = new ConcurrentHashMap<>();

  public ChangeWindows(SchemaCache tables) {
    this.tables = tables;
  }

  /** Opens a window on the table, with the stream's current boundary as the low watermark. */
  public ChangeWindow open(StreamLock.Held held, Layout layout) {
    ChangeWindow window =
        new ChangeWindow(layout, tables.cascades().leadingTo(layout.table()), held.position());
    open.removeIf(ChangeWindow::isClosed);
    open.add(window);
    return window;
  }

  public void changed(
      StreamLock.Held held,
      Position txn,
      Layout layout,
      @Nullable Row before,
      @Nullable Row after,
      boolean cascades) {
    held.require();
    tables.check(layout);
    if (cascades && before != null && tables.cascades().fires(layout, before, after)) {
      fired.merge(layout.table(), 1L, Long::sum);
    }
    if (after != null && isNewKey(layout, before, after)) {
      newKeys.computeIfAbsent(layout.table(), table -> new LongAdder()).increment();
    }
    for (ChangeWindow window : open) {
      if (!window.isClosed()) {
        window.changed(txn, layout, before, after, cascades);
      }
    }
  }

  private static boolean isNewKey(Layout layout, @Nullable Row before, Row after) {
    for (int column : layout.key()) {
      if (before == null || !Objects.deepEquals(before.get(column), after.get(column))) {
        return true;
      }
    }
    return false;
  }

  public long newKeys(TableId table) {
    LongAdder count = newKeys.get(table);
    return count == null ? 0 : count.sum();
  }

  /** A count that rises whenever a cascade may have reached the table. */
  public long cascadesTo(StreamLock.Held held, TableId table) {
    held.require();
    return tables.cascades().ancestors(table).stream()
        .mapToLong(parent -> fired.getOrDefault(parent, 0L))
        .sum();
  }

  public void truncated(StreamLock.Held held, Position txn, TableId table) {
    held.require();
    open.forEach(window -> window.truncated(txn, table));
  }

  public void redefined(StreamLock.Held held, Collection<TableId> changed) {
    held.require();
    open.forEach(window -> window.redefined(changed));
  }
}

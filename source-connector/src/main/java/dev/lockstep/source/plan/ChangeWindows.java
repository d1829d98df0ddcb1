package dev.lockstep.source.plan;

import dev.lockstep.common.position.Position;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** The open windows. The binlog's reader tells them what passes, during its turn. */
public final class ChangeWindows {
  private final SchemaCache tables;
  private final List<ChangeWindow> open = new CopyOnWriteArrayList<>();

  /** How many changes of each parent table have fired a cascade that the binlog leaves out. */
  private final Map<TableId, Long> fired = new HashMap<>();

  /** How many rows of each table were inserted or given another key. Any thread may read it. */
  private final Map<TableId, LongAdder> newKeys = new ConcurrentHashMap<>();

  public ChangeWindows(SchemaCache tables) {
    this.tables = tables;
  }

  public void open(ChangeWindow window) {
    open.add(window);
  }

  public void close(ChangeWindow window) {
    open.remove(window);
  }

  public void changed(
      Position txn, Layout layout, @Nullable Row before, @Nullable Row after, boolean cascades) {
    tables.check(layout);
    if (cascades && before != null && tables.cascades().fires(layout, before, after)) {
      fired.merge(layout.table(), 1L, Long::sum);
    }
    if (after != null && isNewKey(layout, before, after)) {
      newKeys.computeIfAbsent(layout.table(), table -> new LongAdder()).increment();
    }
    for (ChangeWindow window : open) {
      window.changed(txn, layout, before, after, cascades);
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

  /** A count that rises whenever a cascade may have reached the table. It needs the turn. */
  public long cascadesTo(TableId table) {
    return tables.cascades().ancestors(table).stream()
        .mapToLong(parent -> fired.getOrDefault(parent, 0L))
        .sum();
  }

  public void redefined(Collection<TableId> changed) {
    open.forEach(window -> window.redefined(changed));
  }
}

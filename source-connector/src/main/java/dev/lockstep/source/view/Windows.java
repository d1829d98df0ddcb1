package dev.lockstep.source.view;

import dev.lockstep.common.position.Position;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** The open windows. The binlog's reader tells them what passes, during its turn. */
public final class Windows {
  private final KnownTables tables;
  private final List<Window> open = new CopyOnWriteArrayList<>();

  /** How many changes of each parent table have fired a cascade that the binlog leaves out. */
  private final Map<TableId, Long> fired = new HashMap<>();

  public Windows(KnownTables tables) {
    this.tables = tables;
  }

  void open(Window window) {
    open.add(window);
  }

  void close(Window window) {
    open.remove(window);
  }

  public void changed(
      Position txn, Layout layout, @Nullable Row before, @Nullable Row after, boolean cascades) {
    tables.check(layout);
    if (cascades && before != null && tables.cascades().fires(layout, before, after)) {
      fired.merge(layout.table(), 1L, Long::sum);
    }
    for (Window window : open) {
      window.changed(txn, layout, before, after, cascades);
    }
  }

  /** A count that rises whenever a cascade may have reached the table. It needs the turn. */
  long cascadesTo(TableId table) {
    return tables.cascades().ancestors(table).stream()
        .mapToLong(parent -> fired.getOrDefault(parent, 0L))
        .sum();
  }

  public void redefined(Collection<TableId> changed) {
    open.forEach(window -> window.redefined(changed));
  }
}

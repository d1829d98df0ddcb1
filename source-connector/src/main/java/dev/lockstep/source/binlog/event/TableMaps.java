package dev.lockstep.source.binlog.event;

import dev.lockstep.common.TableRefusal;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.ByteReader;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The table maps seen lately. Every statement repeats its maps, so each is decoded only once. */
public final class TableMaps {
  /** The server gives a table a new number each time it opens it, so old numbers are evicted. */
  private static final int KEPT = 4096;

  /** A table that is not captured has no layout; a captured one without a layout says why. */
  static final class Table {
    final TableId id;
    @Nullable Layout layout;
    @Nullable String unreadable;
    private final byte[] map;
    private long group;

    private Table(byte[] map) {
      this.id = TableMap.tableId(map, 0);
      this.map = map;
    }
  }

  private final IntFunction<String> collationNames;
  private final Predicate<TableId> captured;
  private final Map<Long, Table> byNumber = new LinkedHashMap<>(64, 0.75f, true);
  private long group;

  public TableMaps(IntFunction<String> collationNames, Predicate<TableId> captured) {
    this.collationNames = collationNames;
    this.captured = captured;
  }

  /** A table number may be reused, so a table map is valid only within its event group. */
  void nextGroup() {
    group++;
  }

  void note(Event event) {
    byte[] bytes = event.bytes();
    int body = event.start() + Event.HEADER;
    long number = tableNumber(event);
    Table table = byNumber.get(number);
    if (table == null || !Arrays.equals(table.map, 0, table.map.length, bytes, body, event.end())) {
      table = new Table(Arrays.copyOfRange(bytes, body, event.end()));
      try {
        if (captured.test(table.id)) {
          table.layout = TableMap.layout(table.map, 0, table.map.length, collationNames);
        }
      } catch (TableRefusal e) {
        table.unreadable = e.reason();
      }
      byNumber.put(number, table);
      if (byNumber.size() > KEPT) {
        byNumber.remove(byNumber.keySet().iterator().next());
      }
    }
    table.group = group;
  }

  Table of(Event rows) {
    Table table = byNumber.get(tableNumber(rows));
    if (table == null || table.group != group) {
      throw ByteReader.damaged("its rows have no table map");
    }
    return table;
  }

  private static long tableNumber(Event event) {
    return TableMap.tableNumber(event.bytes(), event.body().take(6));
  }
}

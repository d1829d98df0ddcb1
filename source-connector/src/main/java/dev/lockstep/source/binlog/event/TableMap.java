package dev.lockstep.source.binlog.event;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.table.Column;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.ByteReader;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;

/**
 * Reads TABLE_MAP events. {@code from} and {@code to} bound an event's body: after the common
 * header, without the checksum.
 */
public final class TableMap {
  private static final int NUMBER_BYTES = 6;
  private static final int FLAG_BYTES = 2;

  private TableMap() {}

  /** The number that ties rows events to their table map; both kinds of event start with it. */
  public static long tableNumber(byte[] event, int from) {
    return new ByteReader(event, from, event.length).unsigned(NUMBER_BYTES);
  }

  /** Reads the name alone, so it works whatever the table's columns are. */
  public static TableId tableId(byte[] event, int from) {
    return tableId(new ByteReader(event, from, event.length));
  }

  private static TableId tableId(ByteReader in) {
    in.take(NUMBER_BYTES + FLAG_BYTES);
    return new TableId(name(in), name(in));
  }

  private static String name(ByteReader in) {
    String name = in.utf8(in.packed());
    in.take(1);
    return name;
  }

  public static Layout layout(byte[] event, int from, int to, IntFunction<String> collationNames) {
    ByteReader in = new ByteReader(event, from, to);
    TableId table = tableId(in);
    try {
      byte[] types = in.bytes(in.packed());
      ByteReader details = in.slice(in.packed());
      int nullableBitmap = (types.length + 7) / 8;
      in.take(nullableBitmap);
      TableMetadata metadata = new TableMetadata(in, collationNames);
      List<Column> columns = new ArrayList<>();
      for (byte type : types) {
        columns.add(
            new Column(metadata.nextName(), BinlogTypes.next(type & 0xff, details, metadata)));
      }
      if (columns.isEmpty() || details.remaining() > 0) {
        throw ByteReader.damaged("its columns and their details do not match");
      }
      return new Layout(table, columns, metadata.key(types.length));
    } catch (Refusal e) {
      throw e.within("Cannot read the binlog's description of " + table + ". ");
    }
  }
}

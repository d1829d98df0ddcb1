package dev.lockstep.source.binlog.event;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.table.Column;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.value.ByteReader;
import dev.lockstep.common.value.Row;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads the events that insert, update and delete rows. */
public final class RowsEvent {

  private static final int NO_FOREIGN_KEY_CHECKS = 0x2;
  private static final int CASCADES_ARE_LOGGED = 0x10;

  /** Takes an event's rows, in order. */
  @FunctionalInterface
  public interface Handler<E extends Exception> {
    /**
     * Takes one change: an insert has no {@code before}, and a delete no {@code after}.
     *
     * @param cascades whether foreign keys acted on the change without the binlog showing how
     */
    void row(@Nullable Row before, @Nullable Row after, boolean cascades) throws E;
  }

  private RowsEvent() {}

  /** {@code from} and {@code to} bound the body: after the common header, without the checksum. */
  public static <E extends Exception> void decode(
      Layout layout, int eventType, byte[] event, int from, int to, Handler<E> handler) throws E {
    int type =
        switch (eventType) {
          case Event.WRITE_ROWS, Event.WRITE_ROWS_V1 -> Event.WRITE_ROWS;
          case Event.UPDATE_ROWS, Event.UPDATE_ROWS_V1 -> Event.UPDATE_ROWS;
          case Event.DELETE_ROWS, Event.DELETE_ROWS_V1 -> Event.DELETE_ROWS;
          default -> throw new IllegalArgumentException("Not a rows event: " + eventType);
        };
    ByteReader in = new ByteReader(event, from, to);
    boolean cascades = hidesCascades(in);
    if (eventType >= Event.WRITE_ROWS) {
      // The length of the extra data counts its own two bytes.
      in.take(in.u16() - 2L);
    }
    if (in.packed() != layout.columns().size()) {
      throw ByteReader.damaged("rows of " + layout.table() + " do not match their table map");
    }
    requireAllColumns(layout, in);
    if (type == Event.UPDATE_ROWS) {
      requireAllColumns(layout, in);
    }
    while (in.remaining() > 0) {
      Row before = type == Event.WRITE_ROWS ? null : image(layout, in);
      Row after = type == Event.DELETE_ROWS ? null : image(layout, in);
      handler.row(before, after, cascades);
    }
  }

  /** Whether foreign keys may have acted on the event's rows without the binlog showing how. */
  static boolean mayCascade(Event event) {
    return event.type() != Event.WRITE_ROWS
        && event.type() != Event.WRITE_ROWS_V1
        && hidesCascades(event.body());
  }

  private static boolean hidesCascades(ByteReader body) {
    int tableNumberBytes = 6;
    body.take(tableNumberBytes);
    return (body.u16() & (NO_FOREIGN_KEY_CHECKS | CASCADES_ARE_LOGGED)) == 0;
  }

  private static void requireAllColumns(Layout layout, ByteReader in) {
    int count = layout.columns().size();
    int present = in.take((count + 7) / 8);
    for (int i = 0; i < count; i++) {
      if (!isSet(in, present, i)) {
        throw new Refusal(
            "A change of "
                + layout.table()
                + " was logged without its column "
                + Names.quote(layout.columns().get(i).name())
                + ". Set binlog_row_image=FULL on the source and in its clients' sessions, then"
                + " reset the connector's offsets.");
      }
    }
  }

  private static Row image(Layout layout, ByteReader in) {
    List<Column> columns = layout.columns();
    @Nullable Object[] values = new Object[columns.size()];
    int nulls = in.take((values.length + 7) / 8);
    for (int i = 0; i < values.length; i++) {
      try {
        values[i] = isSet(in, nulls, i) ? null : columns.get(i).type().decode(in);
      } catch (Refusal e) {
        throw layout.inColumn(i, e);
      }
    }
    return new Row(values);
  }

  private static boolean isSet(ByteReader in, int bitmap, int bit) {
    return (in.array()[bitmap + (bit >> 3)] & (1 << (bit & 7))) != 0;
  }
}

package dev.lockstep.common.wire;

import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.Image;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/**
 * A pack: consecutive changes of one run that share a Kafka record, written as {@link PackedRows}.
 * Each change is a header row, then its before and after images. A header may refer to values of
 * the previous header, and an after image to values of its before image.
 */
public final class PackedChanges {
  /**
   * A pack of {@code FULL_BYTES} and one more change of this size fits the largest record, even if
   * JSON escapes every character.
   */
  private static final int MAX_CHANGE_BYTES = 40_000;

  private static final int FULL_BYTES = 100_000;

  /** A header's estimated size, without the table's names and the position. */
  private static final int HEADER_BYTES = 100;

  private static final int HEADER_VALUES = 8;

  private final Struct value;
  private final int maxChanges;
  private final long fullBytes;
  private final List<Message.Change> changes = new ArrayList<>();
  private long estimatedBytes;

  PackedChanges(Struct value, int maxChanges, int maxRecordBytes, int maxOpenedBytes) {
    this.value = value;
    this.maxChanges = maxChanges;
    this.fullBytes = Math.min(maxOpenedBytes, scaled(FULL_BYTES, maxRecordBytes));
  }

  static boolean takes(Message.Change change, int maxRecordBytes) {
    return estimatedBytesOf(change) < scaled(MAX_CHANGE_BYTES, maxRecordBytes);
  }

  private static long scaled(long estimatedBytes, int maxRecordBytes) {
    return estimatedBytes * maxRecordBytes / RecordEncoder.MAX_RECORD_BYTES;
  }

  private static long estimatedBytesOf(Message.Change change) {
    return HEADER_BYTES
        + change.table().database().length()
        + change.table().name().length()
        + Objects.toString(change.position(), "").length()
        + change.estimatedBytes();
  }

  /**
   * Whether {@code seq} comes straight after the pack's last change. Each change has a sequence
   * number of its own, counted on from the record's.
   */
  boolean isFollowedBy(String run, long seq) {
    return value.getString(Fields.RUN).equals(run)
        && value.getInt64(Fields.SEQ) + changes.size() == seq;
  }

  void add(Message.Change change) {
    changes.add(change);
    estimatedBytes += estimatedBytesOf(change);
  }

  public boolean full() {
    return changes.size() == maxChanges || estimatedBytes > fullBytes;
  }

  public long estimatedBytes() {
    return estimatedBytes;
  }

  /** Builds the record's value. Call it after the last change has been added. */
  public Struct value() {
    StringBuilder text = new StringBuilder((int) estimatedBytes);
    Row lastHeader = null;
    for (Message.Change change : changes) {
      Row header = headerOf(change);
      Row before = rowOf(change.before());
      Row after = rowOf(change.after());
      PackedRows.append(text, header, lastHeader);
      if (before != null) {
        PackedRows.append(text, before, null);
      }
      if (after != null) {
        PackedRows.append(text, after, before);
      }
      lastHeader = header;
    }
    return value.put(Fields.CHANGES, text.toString());
  }

  private static Row headerOf(Message.Change change) {
    return new Row(
        change.op(),
        change.table().database(),
        change.table().name(),
        change.fingerprint(),
        change.cascades() ? 1L : 0L,
        change.time(),
        Objects.toString(change.txn(), null),
        Objects.toString(change.position(), null));
  }

  private static @Nullable Row rowOf(@Nullable Image image) {
    return image == null ? null : ((Image.Plain) image).row();
  }

  /** Throws {@link IllegalArgumentException}, which quotes no value, if the text is malformed. */
  static List<Message.Change> unpack(String text) {
    PackedRows in = new PackedRows(text);
    List<Message.Change> changes = new ArrayList<>();
    Row header = null;
    do {
      header = in.row(header);
      if (header.size() != HEADER_VALUES
          || !(header.get(0) instanceof String op && List.of("c", "u", "d").contains(op))
          || !(header.get(1) instanceof String database)
          || !(header.get(2) instanceof String table)
          || !(header.get(3) instanceof String fingerprint)
          || !(header.get(4) instanceof Long cascades)
          || !(header.get(5) instanceof Long time)) {
        throw in.malformed();
      }
      Row before = op.equals("c") ? null : in.row(null);
      Row after = op.equals("d") ? null : in.row(before);
      changes.add(
          new Message.Change(
              new TableId(database, table),
              fingerprint,
              before == null ? null : new Image.Plain(before),
              after == null ? null : new Image.Plain(after),
              cascades != 0,
              time,
              position(header.get(6)),
              position(header.get(7))));
    } while (in.hasMore());
    return changes;
  }

  private static @Nullable Position position(@Nullable Object text) {
    return text == null ? null : Position.parse(text.toString());
  }
}

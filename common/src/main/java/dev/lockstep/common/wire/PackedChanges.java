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
 * Consecutive changes of one run that share a record, written as {@link PackedRows}: for each a
 * head, which may repeat values of the last head, then its images, of which the second may repeat
 * values of the first.
 */
public final class PackedChanges {
  /** With these two, a pack fits the largest record even if JSON escapes every character. */
  private static final int MAX_CHANGE_WEIGHT = 40_000;

  private static final int FULL_WEIGHT = 100_000;

  /** Beside the names and the position. */
  private static final int HEAD_WEIGHT = 100;

  private static final int HEAD_SIZE = 8;

  private final Struct value;
  private final int maxChanges;
  private final long fullWeight;
  private final List<Message.Change> changes = new ArrayList<>();
  private long estimatedBytes;

  PackedChanges(Struct value, int maxChanges, int maxRecordBytes) {
    this.value = value;
    this.maxChanges = maxChanges;
    this.fullWeight = scaled(FULL_WEIGHT, maxRecordBytes);
  }

  static boolean takes(Message.Change change, int maxRecordBytes) {
    return estimatedBytesOf(change) < scaled(MAX_CHANGE_WEIGHT, maxRecordBytes);
  }

  private static long scaled(long estimatedBytes, int maxRecordBytes) {
    return estimatedBytes * maxRecordBytes / RecordEncoder.MAX_RECORD_BYTES;
  }

  private static long estimatedBytesOf(Message.Change change) {
    return HEAD_WEIGHT
        + change.table().database().length()
        + change.table().name().length()
        + Objects.toString(change.position(), "").length()
        + change.estimatedBytes();
  }

  /** Each change has a sequence number of its own, counted on from the record's. */
  boolean isFollowedBy(String run, long seq) {
    return value.getString(Fields.RUN).equals(run)
        && value.getInt64(Fields.SEQ) + changes.size() == seq;
  }

  void add(Message.Change change) {
    changes.add(change);
    estimatedBytes += estimatedBytesOf(change);
  }

  public boolean full() {
    return changes.size() == maxChanges || estimatedBytes > fullWeight;
  }

  public long estimatedBytes() {
    return estimatedBytes;
  }

  /** Writes the record's value, once nothing more is added. */
  public Struct value() {
    StringBuilder text = new StringBuilder((int) estimatedBytes);
    Row lastHead = null;
    for (Message.Change change : changes) {
      Row head = headOf(change);
      Row before = rowOf(change.before());
      Row after = rowOf(change.after());
      PackedRows.append(text, head, lastHead);
      if (before != null) {
        PackedRows.append(text, before, null);
      }
      if (after != null) {
        PackedRows.append(text, after, before);
      }
      lastHead = head;
    }
    return value.put(Fields.CHANGES, text.toString());
  }

  private static Row headOf(Message.Change change) {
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

  /** Throws {@link IllegalArgumentException}, which quotes no value, for any other text. */
  static List<Message.Change> unpack(String text) {
    PackedRows in = new PackedRows(text);
    List<Message.Change> changes = new ArrayList<>();
    Row head = null;
    do {
      head = in.row(head);
      if (head.size() != HEAD_SIZE
          || !(head.get(0) instanceof String op && List.of("c", "u", "d").contains(op))
          || !(head.get(1) instanceof String database)
          || !(head.get(2) instanceof String table)
          || !(head.get(3) instanceof String fingerprint)
          || !(head.get(4) instanceof Long cascades)
          || !(head.get(5) instanceof Long time)) {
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
              position(head.get(6)),
              position(head.get(7))));
    } while (in.hasMore());
    return changes;
  }

  private static @Nullable Position position(@Nullable Object text) {
    return text == null ? null : Position.parse(text.toString());
  }
}

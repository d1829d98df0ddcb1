package dev.lockstep.common.wire;

import com.fasterxml.jackson.core.util.ByteArrayBuilder;
import dev.lockstep.common.stream.Message;
import org.apache.kafka.connect.data.Struct;

/** A pack that is being filled with consecutive changes of one run. */
public final class PackedChanges {
  /** A reader opens a pack whole, and its rows then take about this much heap at most. */
  static final int FULL_HEAP_BYTES = 1 << 20;

  /** A header's size, without the table's names and the position. */
  private static final int HEADER_BYTES = 100;

  private final Struct value;
  private final int maxChanges;
  private final int maxContentBytes;
  private final ByteArrayBuilder content = new ByteArrayBuilder();
  private final PackWriter writer = new PackWriter(content);
  private int changes;
  private long heapBytes;

  PackedChanges(Struct value, int maxChanges, int maxContentBytes) {
    this.value = value;
    this.maxChanges = maxChanges;
    this.maxContentBytes = maxContentBytes;
  }

  /** The most that the change can add to a pack's content. */
  static long mostBytes(Message.Change change) {
    return PackWriter.mostBytes(
        HEADER_BYTES
            + change.table().database().length()
            + change.table().name().length()
            + (change.position() == null ? 0 : change.position().toString().length())
            + change.estimatedBytes());
  }

  /**
   * Whether there is room for the change, and {@code seq} comes straight after the last one. Each
   * change has a sequence number of its own, counted on from the record's.
   */
  boolean takes(String run, long seq, Message.Change change) {
    return value.getString(Fields.RUN).equals(run)
        && value.getInt64(Fields.SEQ) + changes == seq
        && content.size() + mostBytes(change) <= maxContentBytes;
  }

  void add(Message.Change change) {
    writer.add(change);
    changes++;
    heapBytes += change.estimatedBytes();
  }

  public boolean full() {
    return changes == maxChanges || heapBytes > FULL_HEAP_BYTES;
  }

  public long estimatedBytes() {
    return content.size();
  }

  /** Compresses the pack. Call it once, after the last change has been added. */
  public Struct value() {
    return value.put(Fields.PACK, PackWriter.compress(content));
  }
}

package dev.lockstep.common.wire;

import dev.lockstep.common.stream.Message;
import org.apache.kafka.connect.data.Struct;

/** A pack that is being filled with consecutive changes of one run. */
public final class PackedChanges {
  private final Struct value;
  private final String run;
  private final long firstSeq;
  private final PackContent content;

  PackedChanges(Struct value, PackContent content) {
    this.value = value;
    this.run = value.getString(Fields.RUN);
    this.firstSeq = value.getInt64(Fields.SEQ);
    this.content = content;
  }

  /**
   * Whether there is room for the change, and {@code seq} comes straight after the last one. Each
   * change has a sequence number of its own, counted on from the record's.
   */
  boolean takes(String ofRun, long seq, Message.Change change) {
    return run.equals(ofRun)
        && firstSeq + content.count() == seq
        && content.holds(PackWriter.mostBytes(change), 1);
  }

  void add(Message.Change change) {
    content.add(change);
  }

  public boolean full() {
    return content.full();
  }

  public long estimatedBytes() {
    return content.size();
  }

  /** Compresses the pack. Call it once, after the last change has been added. */
  public Struct value() {
    return value.put(Fields.PACK, content.compress());
  }
}

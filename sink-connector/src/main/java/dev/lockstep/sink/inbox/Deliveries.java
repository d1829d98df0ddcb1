package dev.lockstep.sink.inbox;

import java.util.Collection;
import org.apache.kafka.connect.sink.SinkRecord;

/**
 * Detects that Connect has dropped the last records that it consumed, which no later record may
 * ever reveal. The offset passed to {@code preCommit} follows the last record polled, converted or
 * not, and never a transaction marker or an aborted record; so it is ahead of the records delivered
 * only if some were dropped. Only Connect's thread calls this.
 */
public final class Deliveries {
  private static final long UNKNOWN = -1;

  private long next = UNKNOWN;
  private long seekTo = UNKNOWN;
  private long consumed = UNKNOWN;

  /** Takes the records of each {@code put}, or throws if some before them were dropped. */
  public void accept(Collection<SinkRecord> records) {
    if (consumed > next) {
      throw DroppedRecords.refusal(next, consumed - 1);
    }
    // Reading may go back from here, by a seek or by auto.offset.reset.
    consumed = UNKNOWN;
    if (seekTo != UNKNOWN) {
      next = seekTo;
      seekTo = UNKNOWN;
    }
    for (SinkRecord record : records) {
      if (next != UNKNOWN) {
        next = record.originalKafkaOffset() + 1;
      }
    }
  }

  /** Connect seeks just before its next poll, and reports the old offset until then. */
  public void seek(long offset) {
    next = UNKNOWN;
    seekTo = offset;
  }

  /** Does not throw, since Connect would only log an exception from {@code preCommit}. */
  public void consumedUpTo(long offset) {
    consumed = next == UNKNOWN ? UNKNOWN : offset;
  }
}

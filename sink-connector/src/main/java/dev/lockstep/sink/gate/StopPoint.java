package dev.lockstep.sink.gate;

import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.Message;
import java.time.Instant;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where a sink stops for a point-in-time copy. The first of the parts that is reached counts. */
public record StopPoint(@Nullable Position txn, @Nullable Instant time, @Nullable Long offset) {

  /** Whether the record that the gate has just accepted lies at or past the stop. */
  public boolean reached(long recordOffset, Verdict verdict, @Nullable Position position) {
    long messageTime = 0;
    if (verdict.message() instanceof Message.Transactional part) {
      messageTime = part.time();
    } else if (verdict.message() instanceof Message.Heartbeat beat) {
      messageTime = beat.time();
    }
    return passed(recordOffset + 1, messageTime, position)
        || (txn != null
            && verdict.message() instanceof Message.Transactional part
            && txn.equals(part.txn()));
  }

  /** Whether a checkpoint lies past the stop. */
  public boolean passed(long nextOffset, long sourceTime, @Nullable Position position) {
    return (offset != null && nextOffset > offset)
        || (time != null && sourceTime >= time.toEpochMilli())
        || (txn != null && position != null && position.contains(txn));
  }

  @Override
  public String toString() {
    return Stream.of(txn, time, offset == null ? null : "offset " + offset)
        .filter(Objects::nonNull)
        .map(String::valueOf)
        .collect(Collectors.joining(" or "));
  }
}

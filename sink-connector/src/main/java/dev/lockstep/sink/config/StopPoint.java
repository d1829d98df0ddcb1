package dev.lockstep.sink.config;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.position.Position;
import java.time.Instant;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where a sink stops for a point-in-time copy: at the transaction, time or offset, whichever comes
 * first.
 */
public record StopPoint(@Nullable Position txn, @Nullable Instant time, @Nullable Long offset) {

  public boolean isSet() {
    return txn != null || time != null || offset != null;
  }

  /**
   * Whether a checkpoint lies past the stop. Refuses a GTID stop on a stream of file positions, and
   * the reverse, since it would never be reached.
   */
  public boolean passed(long nextOffset, long sourceTime, @Nullable Position position) {
    if (txn != null && position != null && !txn.isSameKindAs(position)) {
      throw new Refusal(
          "stop.before.gtid=%s can never be reached, since the stream's positions are %s. Name the transaction as `lockstep tail` shows it, and the sink goes on from where it stands."
              .formatted(txn, position.isGtids() ? "GTIDs" : "of the form file:offset"));
    }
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

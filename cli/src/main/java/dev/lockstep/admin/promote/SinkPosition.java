package dev.lockstep.admin.promote;

import dev.lockstep.admin.state.SinkSnapshot;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How far a sink has come in the old primary's history. The component names are part of the JSON
 * output.
 *
 * @param time the time on the old primary's clock up to which the target has every commit
 */
public record SinkPosition(String sink, String position, @Nullable Instant time) {
  static SinkPosition of(SinkSnapshot snapshot) {
    return new SinkPosition(
        snapshot.sink().name(),
        Objects.toString(snapshot.position(), ""),
        snapshot.sourceTime().orElse(null));
  }

  /** A warning, if one target's sinks have ended at different positions. */
  public static Optional<String> unevenness(List<SinkPosition> sinks) {
    return sinks.stream().map(SinkPosition::position).distinct().count() > 1
        ? Optional.of(
            "The sinks are at different positions. A transaction between those that wrote to the"
                + " tables of two sinks is on the target only in part.")
        : Optional.empty();
  }

  /** Says how far the sink has come, as a whole sentence. */
  public String sentence() {
    return "Sink '%s' has every commit up to %s%s."
        .formatted(sink, time == null ? "" : time + ", at ", position);
  }
}

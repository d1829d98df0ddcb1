package dev.lockstep.admin.promote;

import dev.lockstep.admin.state.SinkSnapshot;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How far a sink has come in the old primary's history. The component names are part of the JSON
 * output.
 *
 * @param time the time on the old primary's clock up to which the target has every commit
 */
public record Reach(String sink, String position, @Nullable Instant time) {
  static Reach of(SinkSnapshot snapshot) {
    return new Reach(
        snapshot.sink().name(),
        Objects.toString(snapshot.position(), ""),
        snapshot.sourceTime().orElse(null));
  }

  /** Says how far the sink has come, as a whole sentence. */
  public String sentence() {
    return "Sink '%s' has every commit up to %s%s."
        .formatted(sink, time == null ? "" : time + ", at ", position);
  }
}

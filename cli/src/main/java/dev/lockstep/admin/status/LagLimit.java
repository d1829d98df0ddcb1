package dev.lockstep.admin.status;

import dev.lockstep.admin.Words;
import dev.lockstep.admin.state.LagReference;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The check of {@code --max-lag}. If the source server is a replica, its replication lag counts
 * too.
 */
record LagLimit(Duration limit) {

  /** Says how the limit is broken, if it is. */
  Optional<String> breach(@Nullable Duration lag, @Nullable LagReference reference) {
    Optional<Duration> upstream =
        reference == null ? Optional.of(Duration.ZERO) : reference.ownLag();
    if (lag == null || upstream.isEmpty()) {
      return Optional.of(
          "The %s is unknown, so --max-lag is not met."
              .formatted(lag == null ? "lag" : "replica's own lag"));
    }
    Duration total = lag.plus(upstream.get());
    return total.compareTo(limit) <= 0
        ? Optional.empty()
        : Optional.of(
            "The lag of %s%s is above --max-lag %s."
                .formatted(
                    Words.brief(total),
                    upstream.get().isZero() ? "" : ", with the replica's own,",
                    Words.brief(limit)));
  }
}

package dev.lockstep.sink.apply;

import dev.lockstep.common.stream.Link;
import dev.lockstep.sink.destination.Destination;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/** Measures the {@link Link} to the target, and decides when the source must hear of it. */
final class LinkMeter {
  /** Below this round trip, a sink keeps up with the source's usual pace of checksums. */
  private static final long DISTANT_MILLIS = 3;

  /** A longer round trip is believed only if it is the shortest of so many. */
  private static final int CONFIRMATIONS = 4;

  private static final long MEASURE_MILLIS = 2_000;

  /** A commit is taken to need at least the round trips of a batch of a few tables. */
  private static final int MIN_ROUND_TRIPS = 8;

  /** A commit that takes longer than so many round trips has waited for more than the link. */
  private static final int MAX_ROUND_TRIPS = 100;

  /** A source keeps no link over a restart, and forgets one that it does not hear of. */
  private static final long REPEAT_MILLIS = 20_000;

  private static final long REPEAT_IN_PASS_MILLIS = 1_000;

  private final InstantSource clock;
  private long roundTrip;
  private long measuredAt;
  private long commitMillis;
  private Link reported = Link.NEAR;
  private long reportedAt;
  private boolean checksumSinceReport;

  LinkMeter(InstantSource clock) {
    this.clock = clock;
  }

  void measureIfDue(Destination destination) {
    if (clock.millis() - measuredAt < MEASURE_MILLIS) {
      return;
    }
    long expected = Math.max(DISTANT_MILLIS - 1, roundTrip + roundTrip / 4);
    long shortest = destination.ping().toMillis();
    for (int i = 1; i < CONFIRMATIONS && shortest > expected; i++) {
      shortest = Math.min(shortest, destination.ping().toMillis());
    }
    roundTrip = shortest;
    measuredAt = clock.millis();
  }

  /** Notes how long a checksum has waited for a commit. A long wait fades over the next few. */
  void checksumWaited(long millis) {
    commitMillis = Math.max(millis, commitMillis - commitMillis / 4);
    checksumSinceReport = true;
  }

  /** Returns the link if it is due, and the caller must then send it to the source. */
  @Nullable Link takeReport() {
    Link link = link();
    boolean near = link.equals(Link.NEAR);
    long pause = checksumSinceReport ? REPEAT_IN_PASS_MILLIS : REPEAT_MILLIS;
    if (near == reported.equals(Link.NEAR) && (near || clock.millis() - reportedAt < pause)) {
      return null;
    }
    reported = link;
    reportedAt = clock.millis();
    checksumSinceReport = false;
    return link;
  }

  private Link link() {
    long commit =
        Math.min(MAX_ROUND_TRIPS * roundTrip, Math.max(MIN_ROUND_TRIPS * roundTrip, commitMillis));
    return roundTrip < DISTANT_MILLIS ? Link.NEAR : new Link(roundTrip, commit);
  }
}

package dev.lockstep.admin.state;

import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.table.TableId;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A row of {@code table_status}.
 *
 * @param copies how often the sink has restarted the table's copy; 0 unless read in detail
 * @param passOpen whether a checksum pass may be under way; true unless read in detail
 */
public record TableState(
    TableId target,
    TableId source,
    String state,
    boolean replicated,
    @Nullable String reason,
    long rowsCopied,
    long rowsEstimated,
    long rowsVerified,
    @Nullable Instant lastVerified,
    long mismatches,
    long repairs,
    long copies,
    boolean passOpen) {

  /** The reason of the tables that a sink had when it was released. */
  public static final String SINK_RELEASED = "Its sink was released.";

  public boolean copying() {
    return replicated && state.equals("copying");
  }

  public boolean verified() {
    return replicated && state.equals("verified");
  }

  public boolean diverged() {
    return replicated && state.equals("diverged");
  }

  public boolean setAside() {
    return diverged() && reason != null && reason.startsWith(SinkIdentity.SET_ASIDE);
  }

  /** By the source's estimate, which may be too low. */
  public long rowsLeft() {
    return copying() ? Math.max(0, rowsEstimated - rowsCopied) : 0;
  }

  /** Whether someone who types this name may mean this table. */
  public boolean answersTo(String typed) {
    return List.of(
            source.name(), source.dotted(), target.dotted(), source.toString(), target.toString())
        .contains(typed);
  }
}

package dev.lockstep.common.state;

import dev.lockstep.common.table.TableId;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A row of {@code table_status}, with the facts that {@code table_detail} adds to it.
 *
 * @param reason is for people to read; no decision depends on its wording
 */
public record TableStatus(
    TableId target,
    TableId source,
    TableState state,
    Standing standing,
    @Nullable String reason,
    long rowsCopied,
    long rowsEstimated,
    long rowsVerified,
    @Nullable Instant lastVerified,
    long mismatches,
    long repairs,
    Detail detail) {

  /** Whether the sink writes the table. All but the first show as {@link TableState#DIVERGED}. */
  public enum Standing {
    REPLICATED,
    /** The sink still owns the table, but cannot replicate it for now. */
    SET_ASIDE,
    /** The table has left the sink's scope. */
    RELEASED,
    /** The table was in scope until {@code lockstep release} or a cut-over ended its sink. */
    RELEASED_WITH_SINK
  }

  /**
   * What is read only on request, since the target has to parse each table's JSON for it.
   *
   * @param copies how often the sink has restarted the table's copy
   * @param passOpen whether a checksum pass may be under way
   */
  public record Detail(long copies, boolean passOpen) {
    public static final Detail UNREAD = new Detail(0, true);
  }

  /** The column {@code replicated}, which is true for as long as the sink owns the table. */
  public boolean replicated() {
    return standing == Standing.REPLICATED || standing == Standing.SET_ASIDE;
  }

  public boolean copying() {
    return replicated() && state == TableState.COPYING;
  }

  public boolean verified() {
    return replicated() && state == TableState.VERIFIED;
  }

  public boolean diverged() {
    return replicated() && state == TableState.DIVERGED;
  }

  public boolean setAside() {
    return standing == Standing.SET_ASIDE;
  }

  /** The rows that are still to be copied, by the source's estimate, which may be too low. */
  public long rowsLeft() {
    return copying() ? Math.max(0, rowsEstimated - rowsCopied) : 0;
  }

  /** Whether someone who types this name may mean this table. */
  public boolean answersTo(String typed) {
    return answersTo(source, target, typed);
  }

  public static boolean answersTo(TableId source, TableId target, String typed) {
    return List.of(
            source.name(), source.dotted(), target.dotted(), source.toString(), target.toString())
        .contains(typed);
  }
}

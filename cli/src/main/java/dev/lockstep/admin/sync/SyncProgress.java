package dev.lockstep.admin.sync;

import dev.lockstep.admin.Failure;
import dev.lockstep.common.stream.Wait;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How a {@code sync} is getting on.
 *
 * @param targets the servers of the options, in the roles that they have now, but for a source that
 *     has not moved
 * @param failures by the name of each connector that has failed
 * @param sourceWait the transient error that the source is waiting out
 */
public record SyncProgress(
    List<Target> targets, Map<String, Failure> failures, @Nullable Wait sourceWait) {
  public enum Stage {
    /** It has no tables yet, or they cannot be read. */
    STARTING,
    COPYING,
    /** Rows that the target holds are being compared. Only those that differ count as copied. */
    RECONCILING,
    VERIFYING,
    /** Every table is verified, or has one of the target's {@code problems}. */
    FOLLOWING,
    RELEASED,
    /** A cut-over or a promotion has made it the source. */
    PRIMARY,
    /** It was the primary, and is written only after {@code lockstep follow}. */
    AWAITING_FOLLOW,
    /** Its connector has failed, or an operator has halted it. */
    STOPPED
  }

  /**
   * A target and its sink.
   *
   * @param rowsPerSecond the copy's rate over the last half minute
   * @param left the copy's time left, if it can be estimated
   * @param proofAge the age of the oldest clean checksum pass, if every table is verified
   * @param problems why the target cannot be read, and each table that has diverged
   */
  public record Target(
      String name,
      String address,
      Stage stage,
      int tables,
      int tablesCopied,
      int tablesVerified,
      long rowsCopied,
      long rowsLeft,
      long rowsPerSecond,
      @Nullable Duration left,
      @Nullable Duration lag,
      @Nullable Duration proofAge,
      @Nullable Wait waiting,
      List<String> problems) {

    static Target unread(String name, String address, Stage stage, List<String> problems) {
      return new Target(name, address, stage, 0, 0, 0, 0, 0, 0, null, null, null, null, problems);
    }
  }
}

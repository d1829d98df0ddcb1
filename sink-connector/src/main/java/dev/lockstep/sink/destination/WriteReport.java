package dev.lockstep.sink.destination;

import dev.lockstep.common.Refusal;
import dev.lockstep.sink.tables.TargetTable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.connect.sink.SinkRecord;

/** What a writer has found out about the tables that it wrote to. The apply loop acts on it. */
public final class WriteReport {
  /** A row that the target would not take, in a record that can go to the dead letter queue. */
  public record Rejected(RowChange change, SinkRecord origin, String message) {}

  private final Map<TargetTable, String> toCopyAgain = new LinkedHashMap<>();
  private final Map<TargetTable, String> diverged = new LinkedHashMap<>();
  private final Set<TargetTable> toReconcile = new LinkedHashSet<>();
  private final Map<TargetTable, CannotSave> notWritten = new LinkedHashMap<>();
  private final Set<TargetTable> cascadedThrough = new HashSet<>();
  private final List<Rejected> rejected = new ArrayList<>();

  /** The table's changes were left out, since they would have overwritten rows of its own. */
  public void notWritten(TargetTable table, CannotSave why) {
    notWritten.put(table, why);
  }

  public Map<TargetTable, CannotSave> notWritten() {
    return notWritten;
  }

  public void needsCopy(TargetTable table, String why) {
    toCopyAgain.put(table, why);
    diverged.remove(table);
  }

  public void needsReconciling(TargetTable table) {
    toReconcile.add(table);
  }

  public Set<TargetTable> toReconcile() {
    return toReconcile;
  }

  /** A cascade has followed the table's rows to their children. */
  public void cascadedThrough(TargetTable table) {
    cascadedThrough.add(table);
  }

  public Set<TargetTable> cascadedThrough() {
    return cascadedThrough;
  }

  public void differs(TargetTable table, String why) {
    diverged.put(table, why);
  }

  /**
   * Reports the row for the dead letter queue. Without such a queue the change has no origin
   * record, and this throws.
   */
  public void reject(RowChange change, String cause) {
    String row = change.table().layout().describeRow(change.image());
    String what = "Target table %s rejected %s: %s.".formatted(change.table().target(), row, cause);
    if (change.origin() == null) {
      throw new Refusal(
          what
              + " Nothing of its transaction was written. Remove the cause on the target and"
              + " restart the task, or set errors.tolerance=all and"
              + " errors.deadletterqueue.topic.name to go on without the row.");
    }
    rejected.add(new Rejected(change, change.origin(), what));
    differs(change.table(), "Rows went to the dead letter queue. The last: " + what);
  }

  /** {@link Progress#copied}, as it will be once this report is acted on. */
  public boolean isCopied(TargetTable table) {
    return table.progress().copied() && !toCopyAgain.containsKey(table);
  }

  /** {@link Progress#presumedEqual}, as it will be once this report is acted on. */
  public boolean isWhole(TargetTable table) {
    return table.progress().presumedEqual()
        && isCopied(table)
        && !diverged.containsKey(table)
        && !notWritten.containsKey(table)
        && !toReconcile.contains(table);
  }

  /** Each with its reason. */
  public Map<TargetTable, String> toCopyAgain() {
    return toCopyAgain;
  }

  /** Each with its reason. Apply these after {@link #toCopyAgain}, which clears a divergence. */
  public Map<TargetTable, String> diverged() {
    return diverged;
  }

  public List<Rejected> rejected() {
    return rejected;
  }
}

package dev.lockstep.admin.cutover;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.admin.objects.StoredObject;
import dev.lockstep.common.state.CutoverStep;
import dev.lockstep.common.table.TableId;
import java.io.IOException;
import java.sql.SQLException;

/** Takes a cut-over back that has not reached its point of no return. It can run twice. */
record Undoing(Migration migration, CutoverOptions options, JournalEntry entry) {
  /** Unfences the old side and enables its events. It needs no target. */
  void reopenOldSide() throws SQLException, IOException, InterruptedException {
    try (AdminSession old = Move.openOld(migration)) {
      Move.fence(old, migration, options, entry.byCommand()).lift();
      for (String database : entry.events().stream().map(TableId::database).distinct().toList()) {
        for (StoredObject event : old.objects().read(database)) {
          if (entry.hadEnabled(event) && !event.enabled() && old.objects().isPending(event)) {
            old.objects().setEnabled(event, true);
          }
        }
      }
    }
  }

  /**
   * Returns what has become of the cut-over, in words. If the commit of the release has failed,
   * only the journal can tell whether it took effect.
   */
  String afterFailure(boolean mayBeReleased) throws InterruptedException {
    String outcome = "The old side may still be fenced";
    try {
      if (!mayBeReleased) {
        reopenOldSide();
        outcome = "The old side takes writes again";
      }
      try (Journal again = Journal.open(migration)) {
        if (mayBeReleased && again.read().orElseThrow().step() != CutoverStep.FENCING) {
          return "The sinks are released. Run the command again to finish the cut-over.";
        } else if (mayBeReleased) {
          reopenOldSide();
          outcome = "The old side takes writes again";
        }
        again.delete();
      }
      return "All is undone, and the old side takes writes again.";
    } catch (SQLException | IOException | RuntimeException e) {
      return "%s, but the undoing did not end: %s Run the command again."
          .formatted(outcome, Failure.of(e).getMessage());
    }
  }
}

package dev.lockstep.admin.cutover;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Poller;
import dev.lockstep.admin.connect.ConnectApi;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.admin.objects.ObjectDiff;
import dev.lockstep.admin.objects.StoredObject;
import java.io.IOException;
import java.sql.SQLException;

/** What a cut-over does on the old side after its point of no return. */
record Retirement(Move move, JournalEntry entry, ObjectDiff objects, Poller poller)
    implements Completion.OldSideSteps {
  @Override
  public void beforeSwitch() throws SQLException {
    if (!entry.byCommand()) {
      if (!move.old().position().equals(entry.drainedAt())) {
        note(
            "Warning: the old side has logged transactions after "
                + entry.drainedAt()
                + ", which the new side lacks. lockstep diff names their rows.");
      }
      move.old().execute("SET PERSIST super_read_only = ON");
    }
  }

  @Override
  public void afterSwitch() throws SQLException {
    if (entry.byCommand()) {
      for (AdminSession.Session writer : move.old().blockedSessions()) {
        move.old().execute("KILL " + writer.id());
        note(
            "Warning: ended "
                + writer
                + ", which tried to write to the old side. --fence-command does not stop it.");
      }
    }
    move.old().execute("UNLOCK TABLES");
  }

  /** The triggers are dropped, since the rows of the way back already include their effects. */
  @Override
  public void beforeHandover() throws SQLException, IOException, InterruptedException {
    if (entry.reverse() == null) {
      return;
    }
    ConnectApi api =
        move.cluster()
            .api()
            .orElseThrow(
                () -> Failure.invalid("The way back needs a worker. Name one with --connect."));
    if (!entry.byCommand()) {
      move.old().execute("SET PERSIST read_only = ON, PERSIST super_read_only = OFF");
    }
    for (ObjectDiff.Entry trigger : objects.entries(StoredObject.Kind.TRIGGER)) {
      move.old().objects().drop(trigger.onSource());
    }
    note("Dropped the old side's triggers.");
    new ReversePair(move.migration(), entry.reverse())
        .start(api, entry.position(), move.old(), poller);
    note("The old side follows the new one.");
  }

  private void note(String message) {
    poller.progress().note(message);
  }
}

package dev.lockstep.admin.cutover;

import dev.lockstep.admin.Progress;
import dev.lockstep.admin.follow.WayBack;
import dev.lockstep.admin.objects.KeptObjects;
import dev.lockstep.admin.objects.ObjectDiff;
import dev.lockstep.admin.objects.Origin;
import dev.lockstep.admin.objects.StoredObject;
import java.sql.SQLException;
import java.util.List;

/** What a cut-over does on the old side after its point of no return. */
record Retirement(Move move, JournalEntry entry, ObjectDiff objects, Progress progress)
    implements Completion.OldSideSteps {
  /** The old side may have restarted without its fence, if the command was interrupted. */
  @Override
  public void beforeSwitch() throws SQLException {
    move.fence(entry.byCommand()).persist();
    if (!entry.byCommand() && !move.old().position().equals(entry.drainedAt())) {
      progress.note(
          "Warning: the old side has logged transactions after "
              + entry.drainedAt()
              + ", which the new side lacks. lockstep diff names their rows.");
    }
  }

  @Override
  public void afterSwitch() throws SQLException, InterruptedException {
    move.fence(entry.byCommand()).leave(progress);
  }

  /** The triggers are dropped, since the rows of the way back already include their effects. */
  @Override
  public void beforeHandover() throws SQLException {
    if (entry.succession().wayBack() != WayBack.NOW) {
      return;
    }
    move.fence(entry.byCommand()).loosenFor(move.sinkUsers());
    List<StoredObject> moved =
        objects.entries(StoredObject.Kind.values()).stream()
            .map(ObjectDiff.Entry::onSource)
            .map(object -> entry.hadEnabled(object) ? object.asEnabled() : object)
            .toList();
    new KeptObjects(move.old())
        .retire(
            move.migration().sink().identity().stateDatabase(),
            Origin.of(move.next().connection()),
            moved);
    progress.note("Dropped the old side's triggers, and kept their definitions there.");
  }
}

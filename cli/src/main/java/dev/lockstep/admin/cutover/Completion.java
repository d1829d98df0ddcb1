package dev.lockstep.admin.cutover;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Poller;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.follow.Handover;
import dev.lockstep.admin.objects.KeptObjects;
import dev.lockstep.admin.objects.StoredObject;
import dev.lockstep.common.state.CutoverStep;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The steps of a cut-over or a promotion after its point of no return. Each can run twice, so a
 * rerun can repeat them all.
 */
public record Completion(
    Cluster cluster,
    NewSide newSide,
    OldSideSteps oldSide,
    Journal journal,
    JournalEntry entry,
    Poller poller) {
  /** What is done on the old side between the steps. */
  public interface OldSideSteps {
    /** For an old side that is not asked anything. */
    OldSideSteps NONE = new OldSideSteps() {};

    default void beforeSwitch() throws SQLException {}

    default void afterSwitch() throws SQLException, InterruptedException {}

    default void beforeHandover() throws SQLException {}
  }

  /**
   * Takes the journal from RELEASED to SWITCHED, which ends the pause.
   *
   * @param triggers those that the new side lacks, in the order in which they fire
   */
  public void switchOver(List<StoredObject> triggers, @Nullable String switchCommand) {
    try {
      journal.endSinkSessions();
      oldSide.beforeSwitch();
      newSide.createTriggers(triggers);
      newSide.open(entry.switches() ? switchCommand : null);
      oldSide.afterSwitch();
      journal.write(CutoverStep.SWITCHED, entry);
    } catch (SQLException | IOException | InterruptedException | RuntimeException e) {
      throw unfinished(e, "the application may still be paused");
    }
  }

  /**
   * Takes the journal from SWITCHED to DONE, by the steps that the application need not wait for,
   * and clears away.
   *
   * @param events those to enable, which the new side has already
   */
  public void finish(List<StoredObject> events) throws InterruptedException {
    poller.progress().note("The new side takes writes.");
    try {
      newSide.enableEvents(events, entry.drainedMillis());
      oldSide.beforeHandover();
      Handover handover = new Handover(cluster, entry.succession());
      handover.run(entry.position(), poller);
      new KeptObjects(newSide.next()).forget();
      journal.write(CutoverStep.DONE, entry);
      handover.clearAway(cluster.sinks().get(0).name(), poller);
    } catch (SQLException | RuntimeException e) {
      throw unfinished(e, "the new side takes writes");
    }
  }

  private Failure unfinished(Exception e, String state) {
    Failure cause = Failure.of(e);
    return new Failure(
        cause.kind(),
        "%s The %s is past its point of no return, and %s. Remove the cause, and run the command"
            + " again to finish it.",
        cause.getMessage(),
        entry.promotion() ? "promotion" : "cut-over",
        state);
  }
}

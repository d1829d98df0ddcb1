package dev.lockstep.admin.cutover;

import static java.util.Objects.requireNonNull;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Poller;
import dev.lockstep.admin.Words;
import dev.lockstep.admin.connect.ConnectApi;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.admin.objects.ObjectDiff;
import dev.lockstep.admin.objects.StoredObject;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.state.CutoverStep;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;

/** The steps after the point of no return. Each can run twice, so a rerun can repeat them all. */
record Completion(
    Move move, Journal journal, Journal.Entry entry, ObjectDiff objects, Poller poller) {
  private static final Duration SWITCH_LIMIT = Duration.ofMinutes(5);

  /** Ends the pause. */
  void switchOver() {
    try {
      journal.endSinkSessions();
      keepOldSideFenced();
      createTriggers();
      openNewSide();
      unlockOldSide();
      journal.write(CutoverStep.SWITCHED, entry);
    } catch (SQLException | IOException | InterruptedException | RuntimeException e) {
      throw unfinished(e, "the application may still be paused");
    }
  }

  /** Takes the steps that the application need not wait for. */
  void finish() throws InterruptedException {
    note("The new side takes writes.");
    try {
      enableEvents();
      String sink = move.migration().sink().name();
      ConnectApi api = move.cluster().api().orElse(null);
      if (api != null && api.health().containsKey(sink)) {
        api.stop(sink);
      }
      if (entry.reverse() != null) {
        if (api == null) {
          throw Failure.invalid("The way back needs a worker. Name one with --connect.");
        }
        prepareOldSide();
        new ReversePair(move.migration(), entry.reverse())
            .start(api, entry.position(), move.old(), poller);
        note("The old side follows the new one.");
      }
      journal.write(CutoverStep.DONE, entry);
    } catch (SQLException | IOException | RuntimeException e) {
      throw unfinished(e, "the new side takes writes");
    }
  }

  private static Failure unfinished(Exception e, String state) {
    Failure cause = Failure.of(e);
    return new Failure(
        cause.kind(),
        "%s The cut-over is past its point of no return, and %s. Remove the cause, and run the"
            + " command again to finish it.",
        cause.getMessage(),
        state);
  }

  private void note(String message) {
    poller.progress().note(message);
  }

  private void keepOldSideFenced() throws SQLException {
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

  private void createTriggers() throws SQLException {
    List<StoredObject> triggers = objects.toCreate(StoredObject.Kind.TRIGGER);
    for (StoredObject trigger : triggers) {
      try {
        move.next().objects().create(trigger);
      } catch (SQLException e) {
        throw Failure.error(
            "Could not create %s: %s. To leave it out, give --exclude %s.",
            trigger, Failures.describe(e), trigger.id().name());
      }
    }
    move.next().execute("UNLOCK TABLES");
    note("Created " + Words.count(triggers.size(), "trigger") + " on the new side.");
  }

  private void openNewSide() throws SQLException, IOException, InterruptedException {
    if (move.next().is("@@read_only")) {
      move.next().execute("RESET PERSIST IF EXISTS super_read_only");
      move.next().execute("RESET PERSIST IF EXISTS read_only");
      move.next().execute("SET GLOBAL read_only = OFF");
    }
    if (entry.switches()) {
      UserCommand.run(
          "--switch-command",
          requireNonNull(move.options().switchCommand()),
          move.migration(),
          SWITCH_LIMIT);
    }
  }

  private void unlockOldSide() throws SQLException {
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

  private void enableEvents() throws SQLException, InterruptedException {
    int enabled = 0;
    for (ObjectDiff.Entry event : objects.entries(StoredObject.Kind.EVENT)) {
      if (entry.events().contains(event.onSource().id())
          && move.old().objects().isPending(event.onSource())
          && move.next().objects().isPending(event.wanted())) {
        // If the new side's clock is behind, the event could repeat its last run there.
        Thread.sleep(Math.max(0, entry.drainedMillis() + 1000 - move.next().millis()));
        move.next().objects().setEnabled(event.wanted(), true);
        enabled++;
      }
    }
    note(
        "Enabled "
            + Words.count(enabled, "event")
            + " on the new side."
            + (enabled == 0
                ? ""
                : " A recurring run that fell due since "
                    + Instant.ofEpochMilli(entry.drainedMillis()).truncatedTo(ChronoUnit.SECONDS)
                    + " or just before was skipped."));
  }

  /**
   * Lets a sink with CONNECTION_ADMIN write to the old side. The triggers there are dropped, since
   * the sink's rows already include their effects.
   */
  private void prepareOldSide() throws SQLException {
    if (!entry.byCommand()) {
      move.old().execute("SET PERSIST read_only = ON, PERSIST super_read_only = OFF");
    }
    for (ObjectDiff.Entry trigger : objects.entries(StoredObject.Kind.TRIGGER)) {
      move.old().objects().drop(trigger.onSource());
    }
    note("Dropped the old side's triggers.");
  }
}

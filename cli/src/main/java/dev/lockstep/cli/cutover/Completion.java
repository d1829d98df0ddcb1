package dev.lockstep.cli.cutover;

import static java.util.Objects.requireNonNull;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.Words;
import dev.lockstep.cli.objects.Migration;
import dev.lockstep.cli.objects.ObjectDiff;
import dev.lockstep.cli.objects.StoredObject;
import dev.lockstep.common.mysql.Failures;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.function.Consumer;

/** The steps after the point of no return. Each can run twice. */
record Completion(
    Migration migration,
    CutoverOptions options,
    Journal journal,
    Journal.Entry entry,
    ObjectDiff objects,
    Server old,
    Server next,
    Consumer<String> report) {
  private static final Duration SWITCH_LIMIT = Duration.ofMinutes(5);

  /** Ends the pause. */
  void switchOver() throws SQLException, IOException, InterruptedException {
    journal.endSinkSessions();
    if (!entry.byCommand()) {
      if (!old.position().equals(entry.drainedAt())) {
        report.accept(
            "Warning: the old side has logged transactions after "
                + entry.drainedAt()
                + ", which the new side lacks. lockstep diff names their rows.");
      }
      old.execute("SET PERSIST super_read_only = ON");
    }
    List<StoredObject> triggers = objects.toCreate(StoredObject.Kind.TRIGGER);
    for (StoredObject trigger : triggers) {
      try {
        next.create(trigger);
      } catch (SQLException e) {
        throw new Failure(
            Kind.ERROR,
            "Could not create %s: %s. To leave it out, give --exclude %s.",
            trigger,
            Failures.describe(e),
            trigger.id().name());
      }
    }
    next.execute("UNLOCK TABLES");
    report.accept("Created " + Words.count(triggers.size(), "trigger") + " on the new side.");
    if (next.is("@@read_only")) {
      forgetPersisted(next);
      next.execute("SET GLOBAL read_only = OFF");
    }
    if (entry.switches()) {
      UserCommand.run(
          "--switch-command", requireNonNull(options.switchCommand), migration, SWITCH_LIMIT);
    }
    if (entry.byCommand()) {
      for (Server.Session writer : old.blockedSessions()) {
        old.execute("KILL " + writer.id());
        report.accept(
            "Warning: ended "
                + writer
                + ", which tried to write to the old side. --fence-command does not stop it.");
      }
    }
    old.execute("UNLOCK TABLES");
    journal.write(Journal.Step.SWITCHED, entry);
  }

  private static void forgetPersisted(Server server) throws SQLException {
    server.execute("RESET PERSIST IF EXISTS super_read_only");
    server.execute("RESET PERSIST IF EXISTS read_only");
  }

  void enableEvents() throws SQLException, InterruptedException {
    int enabled = 0;
    for (ObjectDiff.Entry event : objects.entries(StoredObject.Kind.EVENT)) {
      if (entry.events().contains(event.onSource().id())
          && old.objects().isPending(event.onSource())
          && next.objects().isPending(event.wanted())) {
        // By a clock that is behind, a run that the old side has had would still be to come.
        Thread.sleep(Math.max(0, entry.drainedMillis() + 1000 - next.millis()));
        next.setEnabled(event.wanted(), true);
        enabled++;
      }
    }
    report.accept(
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
   * Lets a sink with CONNECTION_ADMIN write to the old side, where a trigger would fire on rows
   * that already have its effect.
   */
  void prepareOldSide() throws SQLException {
    if (!entry.byCommand()) {
      old.execute("SET PERSIST read_only = ON, PERSIST super_read_only = OFF");
    }
    for (ObjectDiff.Entry trigger : objects.entries(StoredObject.Kind.TRIGGER)) {
      old.drop(trigger.onSource());
    }
    report.accept("Dropped the old side's triggers.");
  }
}

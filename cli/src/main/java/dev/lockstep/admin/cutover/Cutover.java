package dev.lockstep.admin.cutover;

import static java.util.Objects.requireNonNull;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.HeldShutdown;
import dev.lockstep.admin.Poller;
import dev.lockstep.admin.Words;
import dev.lockstep.admin.check.Plan;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.admin.objects.ObjectDiff;
import dev.lockstep.admin.objects.StoredObject;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.state.CutoverStep;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Moves an application to a sink's target. A failure before the sinks' release undoes all; after
 * it, a rerun goes on.
 */
public final class Cutover {
  /** Asks whether to begin. It is asked only about a plan that has no problem. */
  public interface Confirmation {
    boolean confirm(Plan plan);
  }

  private final Cluster cluster;
  private final Migration migration;
  private final CutoverOptions options;
  private final Journal journal;

  private final Poller poller;

  private Cutover(
      Cluster cluster,
      Migration migration,
      CutoverOptions options,
      Journal journal,
      Poller poller) {
    this.cluster = cluster;
    this.migration = migration;
    this.options = options;
    this.journal = journal;

    this.poller = poller;
  }

  /**
   * Cuts over to the target of the cluster's one chosen sink, or undoes or finishes an interrupted
   * cut-over.
   */
  public static CutoverOutcome run(
      Cluster cluster, CutoverOptions options, Poller poller, Confirmation confirmation)
      throws SQLException, InterruptedException, IOException {
    if (cluster.sinks().size() > 1) {
      throw Failure.invalid("Choose the new side by one of the sinks %s.", cluster.sinks());
    }
    Optional<String> finished =
        options.dryRun() ? Optional.empty() : FinishedMove.ofChosenSink(cluster, poller);
    if (finished.isPresent()) {
      return new CutoverOutcome.FinishedEarlier(finished.get());
    }
    requireOldSide(cluster, cluster.sinks().get(0));
    Migration found = Migration.of(cluster, MovingSinks.find(cluster), options.excluded());
    try (Journal journal = Journal.open(found)) {
      Journal.State earlier = journal.read().orElse(null);
      if (earlier != null) {
        return new Cutover(cluster, earlier.entry().restoring(found), options, journal, poller)
            .resume(earlier);
      }
      Migration migration = found.copying(OtherEngines.choose(found, options));
      return new Cutover(cluster, migration, options, journal, poller).begin(confirmation);
    }
  }

  private static void requireOldSide(Cluster cluster, Connector sink) {
    Connector source = cluster.requireSource(sink);
    try {
      source.endpoint().connect().close();
    } catch (SQLException e) {
      throw Failures.isTransient(e)
          ? Failure.error(
              "A cut-over needs the old side, and %s does not answer: %s. If it is lost, run:"
                  + " lockstep promote --sink '%s'",
              source.endpoint().address(), Failures.describe(e), sink.name())
          : source.unreadable(e);
    }
  }

  private CutoverOutcome begin(Confirmation confirmation)
      throws SQLException, IOException, InterruptedException {
    try (Move move = Move.open(cluster, migration, options);
        SinkReaders readers = SinkReaders.of(migration.sinks())) {
      Plan plan = Checks.run(move, new Coverage(migration, readers.read()).beforePass()).plan(move);
      if (options.dryRun() || !plan.problems().isEmpty() || !confirmation.confirm(plan)) {
        return new CutoverOutcome.NotBegun(plan);
      }
      Checks checks = new Preparation(move, readers, journal, poller).run();
      ObjectDiff objects = requireNonNull(checks.objects());
      JournalEntry entry =
          JournalEntry.beginning(
              JournalEntry.Command.CUTOVER,
              migration,
              Checks.enabledEvents(objects).stream().map(StoredObject::id).toList(),
              options.fencesByCommand(),
              options.switchCommand() != null,
              checks.succession());
      journal.begin(entry);

      Pause pause = new Pause(move, readers, poller.progress());
      Completion completion;
      try (HeldShutdown unused = new HeldShutdown()) {
        completion = completion(move, release(move, pause, entry, objects), objects);
        note(
            "Released "
                + Words.count(migration.sinks().size(), "sink")
                + ". From here on, a rerun finishes the cut-over.");
        completion.switchOver(objects.toCreate(StoredObject.Kind.TRIGGER), options.switchCommand());
      }
      Duration paused = pause.elapsed();
      completion.finish(eventsToEnable(move, entry, objects));
      return moved(entry, paused);
    }
  }

  /** Fences the old side and releases the sinks, or else undoes all. Returns the drained entry. */
  private JournalEntry release(Move move, Pause pause, JournalEntry entry, ObjectDiff objects)
      throws InterruptedException {
    boolean releasing = false;
    try {
      JournalEntry drained = pause.run(entry, objects);
      // No JDBC call notices Ctrl-C.
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      releasing = true;
      journal.release(drained);
      return drained;
    } catch (SQLException | IOException | InterruptedException | RuntimeException e) {
      move.close();
      journal.close();
      Thread.interrupted();
      Failure cause = Failure.of(e);
      throw new Failure(
          cause.kind(),
          "%s %s",
          cause.getMessage(),
          new Undoing(migration, options, entry).afterFailure(releasing));
    }
  }

  /** Undoes or finishes what an earlier run has left. */
  private CutoverOutcome resume(Journal.State state)
      throws SQLException, InterruptedException, IOException {
    if (state.step() == CutoverStep.DONE) {
      return new CutoverOutcome.FinishedEarlier(migration.targetAdmin().address());
    } else if (state.entry().promotion()) {
      throw Failure.error(
          "A promotion of %s was interrupted. Run lockstep promote --sink '%s' to finish it.",
          migration.targetAdmin().address(), migration.sink().name());
    } else if (options.dryRun()) {
      throw Failure.error(
          "An earlier cut-over was interrupted. Without --dry-run, this command %s it.",
          state.step() == CutoverStep.FENCING ? "undoes" : "finishes");
    }
    JournalEntry entry = state.entry();
    if (state.step() == CutoverStep.FENCING) {
      requireOption(
          entry.byCommand(), options.unfenceCommand(), "--fence-command and --unfence-command");
      new Undoing(migration, options, entry).reopenOldSide();
      journal.delete();
      throw Failure.error(
          "An earlier cut-over was interrupted before its point of no return. All is undone, and"
              + " the old side takes writes again. Run the command again to cut over.");
    }
    requireOption(
        entry.switches() && state.step() == CutoverStep.RELEASED,
        options.switchCommand(),
        "--switch-command");
    try (Move move = Move.open(cluster, migration, options)) {
      ObjectDiff objects = move.compareObjects();
      Completion completion = completion(move, entry, objects);
      if (state.step() == CutoverStep.RELEASED) {
        if (entry.byCommand()) {
          note(
              "Warning: since the interruption, only --fence-command has kept writers from the old"
                  + " side. lockstep diff names rows that differ.");
        }
        completion.switchOver(objects.toCreate(StoredObject.Kind.TRIGGER), options.switchCommand());
      }
      completion.finish(eventsToEnable(move, entry, objects));
    }
    return moved(entry, null);
  }

  private Completion completion(Move move, JournalEntry entry, ObjectDiff objects) {
    return new Completion(
        cluster,
        new NewSide(migration, move.next(), poller.progress()),
        new Retirement(move, entry, objects, poller.progress()),
        journal,
        entry,
        poller);
  }

  private static List<StoredObject> eventsToEnable(
      Move move, JournalEntry entry, ObjectDiff objects) throws SQLException {
    List<StoredObject> events = new ArrayList<>();
    for (ObjectDiff.Entry event : objects.entries(StoredObject.Kind.EVENT)) {
      if (entry.hadEnabled(event.onSource()) && move.old().objects().isPending(event.onSource())) {
        events.add(event.wanted());
      }
    }
    return events;
  }

  private static void requireOption(boolean needed, @Nullable String value, String option) {
    if (needed && value == null) {
      throw Failure.invalid(
          "An earlier cut-over was interrupted, and it had %s. Run it again in the same way.",
          option);
    }
  }

  private CutoverOutcome moved(JournalEntry entry, @Nullable Duration pause) {
    return new CutoverOutcome.Moved(
        migration.sourceAdmin().address(),
        migration.targetAdmin().address(),
        pause,
        entry.sinks(),
        entry.succession());
  }

  private void note(String message) {
    poller.progress().note(message);
  }
}

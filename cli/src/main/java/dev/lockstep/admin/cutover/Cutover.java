package dev.lockstep.admin.cutover;

import static java.util.Objects.requireNonNull;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.HeldShutdown;
import dev.lockstep.admin.Poller;
import dev.lockstep.admin.await.SinkWait;
import dev.lockstep.admin.await.TableOutcome;
import dev.lockstep.admin.await.TableRequests;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.admin.objects.ObjectDiff;
import dev.lockstep.admin.objects.StoredObject;
import dev.lockstep.admin.state.NoTables;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.admin.state.StateReader;
import dev.lockstep.common.state.CutoverStep;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Moves an application to a sink's target. A failure before the sink's release undoes all; after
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
  private final StateReader reader;
  private final Poller poller;

  private Cutover(
      Cluster cluster,
      Migration migration,
      CutoverOptions options,
      Journal journal,
      StateReader reader,
      Poller poller) {
    this.cluster = cluster;
    this.migration = migration;
    this.options = options;
    this.journal = journal;
    this.reader = reader;
    this.poller = poller;
  }

  /** Cuts over to the cluster's one chosen sink, or undoes or finishes an interrupted cut-over. */
  public static CutoverOutcome run(
      Cluster cluster, CutoverOptions options, Poller poller, Confirmation confirmation)
      throws SQLException, InterruptedException, IOException {
    if (cluster.sinks().size() > 1) {
      throw Failure.invalid(
          "A cut-over moves one sink's tables. Choose one of %s.", cluster.sinks());
    }
    Connector sink = cluster.sinks().get(0);
    SinkSnapshot snapshot = StateReader.readOnce(sink);
    if (snapshot.released() && Journal.peek(sink).isEmpty()) {
      throw NoTables.explain(snapshot);
    }
    Migration found = Migration.of(cluster, snapshot, options.excluded());
    try (StateReader reader = new StateReader(sink);
        Journal journal = Journal.open(found)) {
      Journal.State earlier = journal.read().orElse(null);
      Migration migration = earlier == null ? found : found.excluding(earlier.entry().excluded());
      Cutover cutover = new Cutover(cluster, migration, options, journal, reader, poller);
      return earlier == null ? cutover.begin(snapshot, confirmation) : cutover.resume(earlier);
    }
  }

  private CutoverOutcome begin(SinkSnapshot snapshot, Confirmation confirmation)
      throws SQLException, InterruptedException {
    try (Move move = Move.open(cluster, migration, options)) {
      Checks checks = Checks.run(move, new Coverage(migration, snapshot).beforePass());
      Plan plan = Plan.of(move, checks);
      if (options.dryRun() || !plan.problems().isEmpty() || !confirmation.confirm(plan)) {
        return new CutoverOutcome.NotBegun(plan);
      }
      verify(move);
      ObjectDiff objects = prepare(move, checks);
      JournalEntry entry =
          JournalEntry.beginning(
              JournalEntry.Command.CUTOVER,
              migration,
              Plan.enabledEvents(objects).stream().map(StoredObject::id).toList(),
              options.fencesByCommand(),
              options.switchCommand() != null,
              checks.reverse());
      journal.begin(entry);
      long began = System.nanoTime();
      Completion completion;
      try (HeldShutdown unused = new HeldShutdown()) {
        completion = completion(move, pause(move, entry, objects), objects);
        note("Released the sink. From here on, a rerun finishes the cut-over.");
        completion.switchOver(objects.toCreate(StoredObject.Kind.TRIGGER), options.switchCommand());
      }
      Duration paused = Duration.ofNanos(System.nanoTime() - began);
      completion.finish(eventsToEnable(move, entry, objects));
      return moved(entry, paused);
    }
  }

  /**
   * Makes a new checksum pass, since an older one says nothing of what has bypassed the binlog
   * since, or was written to the target. The journal does not note it, so a rerun makes its own.
   */
  private void verify(Move move) throws InterruptedException {
    // The reader's session would lie idle. It opens another for its next read.
    reader.close();
    List<Connection> open = new ArrayList<>(journal.connections());
    open.addAll(List.of(move.old().connection(), move.next().connection()));
    KeepAlive sessions = new KeepAlive(open);
    List<TableOutcome> outcomes =
        new TableRequests(cluster, poller.alsoRunning(sessions::ping)).verify(List.of());
    requireNone(
        outcomes.stream().flatMap(outcome -> outcome.problem().stream()).toList(),
        "The cut-over's checksum pass was not clean. ",
        "The old side still takes writes. Find the cause, which may be a write to the target or one"
            + " that bypassed the binlog, and run the command again once lockstep verify passes.");
    note("A new checksum pass has found every table equal.");
  }

  /**
   * Does all that can be done while the application writes. Returns the objects as last compared.
   */
  private ObjectDiff prepare(Move move, Checks first) throws SQLException, InterruptedException {
    createObjects(requireNonNull(first.objects()));
    note("The new side has the views, routines and events.");
    // The first wait works off a backlog, and the second what has come meanwhile.
    SinkWait wait = new SinkWait(cluster, poller);
    wait.untilCaughtUp(reader);
    // Hours may have passed since the first checks.
    Checks again = Checks.run(move, new Coverage(migration, reader.read()).afterPass());
    requireNone(Plan.of(move, again).problems(), "", "The old side still takes writes.");
    ObjectDiff objects = requireNonNull(again.objects());
    createObjects(objects);
    wait.untilCaughtUp(reader);
    return objects;
  }

  private static void requireNone(List<Failure> problems, String before, String after) {
    if (!problems.isEmpty()) {
      Kind kind = Collections.max(problems.stream().map(Failure::kind).toList());
      throw new Failure(kind, "%s%s %s", before, Failure.messages(problems), after);
    }
  }

  private static void createObjects(ObjectDiff objects) throws SQLException {
    List<String> failures = objects.create(Plan.createdBeforePause(objects), object -> {});
    if (!failures.isEmpty()) {
      throw Failure.error("%s The old side still takes writes.", String.join(" ", failures));
    }
  }

  /** Fences the old side and releases the sink, or else undoes all. Returns the drained entry. */
  private JournalEntry pause(Move move, JournalEntry entry, ObjectDiff objects)
      throws InterruptedException {
    boolean releasing = false;
    try {
      JournalEntry drained = new Pause(move, poller.progress()).run(entry, objects, reader);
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
      throw new Failure(cause.kind(), "%s %s", cause.getMessage(), undo(entry, releasing));
    }
  }

  /**
   * Returns what has become of the cut-over, in words. If the commit of the release has failed,
   * only the journal can tell whether it took effect.
   */
  private String undo(JournalEntry entry, boolean mayBeReleased) throws InterruptedException {
    String outcome = "The old side may still be fenced";
    try {
      if (!mayBeReleased) {
        Pause.undo(migration, options, entry);
        outcome = "The old side takes writes again";
      }
      try (Journal again = Journal.open(migration)) {
        if (mayBeReleased && again.read().orElseThrow().step() != CutoverStep.FENCING) {
          return "The sink is released. Run the command again to finish the cut-over.";
        } else if (mayBeReleased) {
          Pause.undo(migration, options, entry);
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

  /** Undoes or finishes what an earlier run has left. */
  private CutoverOutcome resume(Journal.State state)
      throws SQLException, InterruptedException, IOException {
    if (state.step() == CutoverStep.DONE) {
      return new CutoverOutcome.FinishedEarlier(migration.targetAdmin().address());
    } else if (options.dryRun()) {
      throw Failure.error(
          "An earlier cut-over was interrupted. Without --dry-run, this command %s it.",
          state.step() == CutoverStep.FENCING ? "undoes" : "finishes");
    }
    JournalEntry entry = state.entry();
    if (state.step() == CutoverStep.FENCING) {
      requireOption(
          entry.byCommand(), options.unfenceCommand(), "--fence-command and --unfence-command");
      Pause.undo(migration, options, entry);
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
        new Retirement(move, entry, objects, poller),
        journal,
        entry,
        poller);
  }

  private static List<StoredObject> eventsToEnable(
      Move move, JournalEntry entry, ObjectDiff objects) throws SQLException {
    List<StoredObject> events = new ArrayList<>();
    for (ObjectDiff.Entry event : objects.entries(StoredObject.Kind.EVENT)) {
      if (entry.events().contains(event.onSource().id())
          && move.old().objects().isPending(event.onSource())) {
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
        migration.source().name(),
        migration.sink().name(),
        migration.sourceAdmin().address(),
        migration.targetAdmin().address(),
        pause,
        entry.reverse());
  }

  private void note(String message) {
    poller.progress().note(message);
  }
}

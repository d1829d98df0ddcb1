package dev.lockstep.cli.cutover;

import static java.util.Objects.requireNonNull;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.ConnectApi;
import dev.lockstep.admin.state.StateReader;
import dev.lockstep.cli.await.Operation;
import dev.lockstep.cli.await.WaitOptions;
import dev.lockstep.cli.io.Terminal;
import dev.lockstep.cli.io.Text;
import dev.lockstep.cli.objects.Migration;
import dev.lockstep.cli.objects.ObjectDiff;
import dev.lockstep.cli.objects.StoredObject;
import dev.lockstep.common.mysql.Deadlocks;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Takes a cut-over through its steps. A failure before the sink's release undoes all; after it, a
 * rerun goes on.
 */
record Cutover(
    Cluster cluster,
    Migration migration,
    CutoverOptions options,
    Journal journal,
    WaitOptions waiting,
    Terminal terminal) {

  /** Returns how long writes were paused. */
  Duration run(Checks checks, Server old, Server next, StateReader reader)
      throws SQLException, InterruptedException, IOException {
    verify(old, next, reader);
    createObjects(requireNonNull(checks.objects()));
    report("The new side has the views, routines and events.");
    // The first wait works off a backlog, and the second what has come meanwhile.
    waiting.catchUp(terminal, cluster, reader);
    // Hours may have passed since the first checks.
    Checks again =
        Checks.run(
            cluster,
            migration,
            options,
            old,
            next,
            new Coverage(migration, reader.read()).afterPass());
    requireNone(again.problems(), "", "The old side still takes writes.");
    ObjectDiff objects = requireNonNull(again.objects());
    createObjects(objects);
    waiting.catchUp(terminal, cluster, reader);
    Journal.Entry entry =
        new Journal.Entry(
            Plan.enabledEvents(objects).stream().map(StoredObject::id).toList(),
            options.fenceCommand != null,
            options.switchCommand != null,
            migration.excluded(),
            checks.reverse(),
            "",
            "",
            0);
    journal.begin(entry);
    long began = System.nanoTime();
    Journal.Entry drained;
    try (HeldShutdown unused = new HeldShutdown()) {
      drained = pause(entry, objects, old, next, reader);
      report("Released the sink. From here on, a rerun finishes the cut-over.");
      switchOver(drained, objects, old, next);
    }
    Duration paused = Duration.ofNanos(System.nanoTime() - began);
    finish(drained, objects, old, next);
    return paused;
  }

  /**
   * An older proof says nothing of what has bypassed the binlog since, or of what was written to
   * the target. The journal does not note this pass, so a rerun makes its own.
   */
  private void verify(Server old, Server next, StateReader reader) throws InterruptedException {
    // Its session would lie idle, and it opens another for its next read.
    reader.close();
    KeepAlive sessions =
        new KeepAlive(List.of(old.connection(), next.connection(), journal.connection()));
    requireNone(
        Operation.verifyAll(cluster, waiting, terminal, sessions::ping),
        "The cut-over's checksum pass was not clean. ",
        "The old side still takes writes. Find the cause, which may be a write to the target or one"
            + " that bypassed the binlog, and run the command again once lockstep verify passes.");
    report("A new checksum pass has found every table equal.");
  }

  private static void requireNone(List<Failure> problems, String before, String after) {
    if (!problems.isEmpty()) {
      throw new Failure(
          problems.stream().map(Failure::kind).max(Comparator.naturalOrder()).orElseThrow(),
          "%s",
          problems.stream()
              .map(Failure::getMessage)
              .collect(Collectors.joining(" ", before, " " + after)));
    }
  }

  private static void createObjects(ObjectDiff objects) throws SQLException {
    List<StoredObject> wanted = Plan.createdBeforePause(objects);
    List<String> failures = Deadlocks.retryQuery(() -> objects.create(wanted, object -> {}));
    if (!failures.isEmpty()) {
      throw new Failure(
          Kind.ERROR, "%s The old side still takes writes.", String.join(" ", failures));
    }
  }

  private Journal.Entry pause(
      Journal.Entry entry, ObjectDiff objects, Server old, Server next, StateReader reader)
      throws InterruptedException {
    boolean releasing = false;
    try {
      Journal.Entry drained =
          new Pause(migration, options, old, next, this::report).run(entry, objects, reader);
      // No JDBC call notices Ctrl-C.
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      releasing = true;
      journal.release(drained);
      return drained;
    } catch (SQLException | IOException | InterruptedException | RuntimeException e) {
      old.close();
      next.close();
      journal.close();
      Thread.interrupted();
      Failure cause = Failure.of(e);
      throw new Failure(cause.kind(), "%s %s", cause.getMessage(), undo(entry, releasing));
    }
  }

  /**
   * Returns what has become of the cut-over. Whether a failed commit took effect, only the journal
   * can tell.
   */
  private String undo(Journal.Entry entry, boolean mayBeReleased) throws InterruptedException {
    String outcome = "The old side may still be fenced";
    try {
      if (!mayBeReleased) {
        Pause.undo(migration, options, entry);
        outcome = "The old side takes writes again";
      }
      try (Journal again = Journal.open(migration.sink())) {
        if (mayBeReleased && again.read().orElseThrow().step() != Journal.Step.FENCING) {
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

  /** Undoes or finishes what an earlier command has left. */
  void resume(Journal.State state) throws SQLException, InterruptedException, IOException {
    Journal.Entry entry = state.entry();
    if (state.step() == Journal.Step.FENCING) {
      requireOption(
          entry.byCommand(), options.unfenceCommand, "--fence-command and --unfence-command");
      Pause.undo(migration, options, entry);
      journal.delete();
      throw new Failure(
          Kind.ERROR,
          "An earlier cut-over was interrupted before its point of no return. All is undone, and"
              + " the old side takes writes again. Run the command again to cut over.");
    }
    requireOption(
        entry.switches() && state.step() == Journal.Step.RELEASED,
        options.switchCommand,
        "--switch-command");
    try (Server old = Server.old(migration);
        Server next = Server.next(migration)) {
      ObjectDiff objects = Server.compareObjects(migration, old, next);
      if (state.step() == Journal.Step.RELEASED) {
        if (entry.byCommand()) {
          report(
              "Warning: since the interruption, only --fence-command has kept writers from the old"
                  + " side. lockstep diff names rows that differ.");
        }
        switchOver(entry, objects, old, next);
      }
      finish(entry, objects, old, next);
    }
  }

  private static void requireOption(boolean needed, @Nullable String value, String option) {
    if (needed && value == null) {
      throw new Failure(
          Kind.INVALID,
          "An earlier cut-over was interrupted, and it had %s. Run it again in the same way.",
          option);
    }
  }

  private void switchOver(Journal.Entry entry, ObjectDiff objects, Server old, Server next) {
    try {
      new Completion(migration, options, journal, entry, objects, old, next, this::report)
          .switchOver();
    } catch (SQLException | IOException | InterruptedException | RuntimeException e) {
      throw unfinished(e, "the application may still be paused");
    }
  }

  private void finish(Journal.Entry entry, ObjectDiff objects, Server old, Server next)
      throws InterruptedException {
    Completion completion =
        new Completion(migration, options, journal, entry, objects, old, next, this::report);
    report("The new side takes writes.");
    try {
      completion.enableEvents();
      ConnectApi api = cluster.api().orElse(null);
      if (api != null && api.health().containsKey(migration.sink().name())) {
        api.stop(migration.sink().name());
      }
      if (entry.reverse() != null) {
        if (api == null) {
          throw new Failure(Kind.INVALID, "The way back needs a worker. Name one with --connect.");
        }
        completion.prepareOldSide();
        new ReversePair(migration, entry.reverse())
            .start(api, entry.position(), old, waiting, terminal);
        report("The old side follows the new one.");
      }
      journal.write(Journal.Step.DONE, entry);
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

  private void report(String step) {
    terminal.endProgress();
    terminal.err().println(Text.line(step));
  }
}

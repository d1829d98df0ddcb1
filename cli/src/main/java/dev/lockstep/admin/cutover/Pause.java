package dev.lockstep.admin.cutover;

import static java.util.Objects.requireNonNull;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.Progress;
import dev.lockstep.admin.Words;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.admin.objects.ObjectDiff;
import dev.lockstep.admin.objects.StoredObject;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.admin.state.SourceMark;
import dev.lockstep.admin.state.StateReader;
import dev.lockstep.common.state.TableStatus;
import dev.lockstep.common.table.TableId;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * The steps from the fence up to the point of no return, and their undoing. None of them reads a
 * table's rows.
 */
final class Pause {
  private static final long POLL_MILLIS = 10;

  /** How long the old side is watched for a writer that the user's fence has let through. */
  private static final long WATCH_MILLIS = 200;

  private static final Duration UNFENCE_LIMIT = Duration.ofMinutes(1);

  private final Migration migration;
  private final CutoverOptions options;
  private final AdminSession old;
  private final AdminSession next;
  private final Progress progress;
  private final CompletableFuture<Boolean> inTime = new CompletableFuture<>();
  private String doing = "disabling the events";

  Pause(Move move, Progress progress) {
    this.migration = move.migration();
    this.options = move.options();
    this.old = move.old();
    this.next = move.next();
    this.progress = progress;
  }

  /**
   * Returns with the old side fenced, the target equal to it, and the tables that get triggers
   * locked. If the time runs out, it cuts its sessions, so that no statement can make the pause
   * longer.
   */
  JournalEntry run(JournalEntry entry, ObjectDiff objects, StateReader reader)
      throws SQLException, IOException, InterruptedException {
    for (AdminSession server : List.of(old, next)) {
      server.execute(
          "SET SESSION foreign_key_checks = 0, lock_wait_timeout = "
              + (options.maxPause().toSeconds() + 1));
    }
    for (StoredObject event : Plan.enabledEvents(objects)) {
      old.objects().setEnabled(event, false);
    }
    progress.note("Disabled " + Words.count(entry.events().size(), "event") + " on the old side.");
    CompletableFuture<Void> watchdog =
        inTime
            .completeOnTimeout(false, options.maxPause().toMillis(), TimeUnit.MILLISECONDS)
            .thenAccept(
                kept -> {
                  if (!kept) {
                    old.close();
                    next.close();
                    reader.close();
                  }
                });
    try {
      fence();
      drain(reader);
      NewSide newSide = new NewSide(migration, next, progress);
      doing = "raising the target's AUTO_INCREMENT counters, which waits for transactions there";
      newSide.raiseCounters(old.counters());
      doing = "locking the target's tables that get triggers, which a transaction there has open";
      newSide.lockFor(objects.toCreate(StoredObject.Kind.TRIGGER));
      requireStill();
      JournalEntry drained = entry.drained(next.position(), old.position(), old.millis());
      if (inTime.complete(true)) {
        return drained;
      }
    } catch (SQLException | IOException | RuntimeException e) {
      if (inTime.complete(true)) {
        throw e;
      }
    }
    watchdog.join();
    throw new Failure(
        Kind.TIMEOUT,
        "The pause reached its limit of %s while %s. Remove the cause, or raise --max-pause.",
        Words.brief(options.maxPause()),
        doing);
  }

  private void fence() throws SQLException, IOException, InterruptedException {
    doing = "fencing the old side, which waits for its running writes and table locks";
    if (options.fenceCommand() == null) {
      old.execute("SET GLOBAL super_read_only = ON");
    } else {
      UserCommand.run("--fence-command", options.fenceCommand(), migration, options.maxPause());
      // The lock waits for open transactions, and blocks later writers for requireStill to find.
      old.lock(migration.tables().stream().map(TableStatus::source), "READ");
    }
    progress.note("Fenced the old side.");
  }

  private void drain(StateReader reader) throws SQLException, InterruptedException {
    doing = "waiting for the sink to apply the old side's last transactions";
    SourceMark mark = SourceMark.read(old.connection());
    SinkSnapshot snapshot = reader.read();
    while (!mark.isReachedBy(snapshot) && !inTime.isDone()) {
      Thread.sleep(POLL_MILLIS);
      snapshot = reader.read();
    }
    List<Failure> problems = new Coverage(migration, snapshot).afterPass().problems();
    if (!problems.isEmpty()) {
      throw problems.get(0);
    } else if (inTime.isDone()) {
      throw new Failure(Kind.TIMEOUT, "The sink has not caught up.");
    }
    progress.note("The target has every transaction.");
  }

  private void requireStill() throws SQLException, InterruptedException {
    doing = "checking that the old side stands still";
    if (options.fenceCommand() == null) {
      if (!old.is("@@super_read_only")) {
        throw Failure.error(
            "Something has turned super_read_only off on %s. Stop the tool that manages that server"
                + " for the time of the cut-over.",
            old.address());
      }
      return;
    }
    Thread.sleep(WATCH_MILLIS);
    List<AdminSession.Session> writers = old.blockedSessions();
    if (!writers.isEmpty()) {
      throw Failure.error(
          "After --fence-command, %s still tries to write to %s. Make that command stop every"
              + " writer before it ends.",
          writers.get(0), old.address());
    }
  }

  /** Unfences the old side and enables its events. It needs no target, and can run twice. */
  static void undo(Migration migration, CutoverOptions options, JournalEntry entry)
      throws SQLException, IOException, InterruptedException {
    try (AdminSession old = Move.openOld(migration)) {
      if (entry.byCommand()) {
        UserCommand.run(
            "--unfence-command",
            requireNonNull(options.unfenceCommand()),
            migration,
            UNFENCE_LIMIT);
      } else {
        old.execute("SET GLOBAL read_only = OFF");
      }
      for (String database : entry.events().stream().map(TableId::database).distinct().toList()) {
        for (StoredObject event : old.objects().read(database)) {
          if (event.kind() == StoredObject.Kind.EVENT
              && !event.enabled()
              && entry.events().contains(event.id())
              && old.objects().isPending(event)) {
            old.objects().setEnabled(event, true);
          }
        }
      }
    }
  }
}

package dev.lockstep.admin.cutover;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.Progress;
import dev.lockstep.admin.Words;
import dev.lockstep.admin.fence.Fence;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.admin.objects.ObjectDiff;
import dev.lockstep.admin.objects.StoredObject;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.admin.state.SourceMark;
import dev.lockstep.admin.state.StateReader;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * The steps from the fence up to the point of no return. None of them reads the rows of a
 * replicated table.
 */
final class Pause {
  private static final long POLL_MILLIS = 10;

  private final Move move;
  private final SinkReaders readers;
  private final Migration migration;
  private final CutoverOptions options;
  private final AdminSession old;
  private final AdminSession next;
  private final Fence fence;
  private final Progress progress;
  private final CompletableFuture<Boolean> inTime = new CompletableFuture<>();
  private long began;
  private String doing = "disabling the events";

  Pause(Move move, SinkReaders readers, Progress progress) {
    this.move = move;
    this.readers = readers;
    this.migration = move.migration();
    this.options = move.options();
    this.old = move.old();
    this.next = move.next();
    this.fence = move.fence(options.fencesByCommand());
    this.progress = progress;
  }

  /**
   * Returns with the old side fenced, the target equal to it, and the tables that get triggers
   * locked. If the time runs out, it cuts its sessions, so that no statement can make the pause
   * longer.
   */
  JournalEntry run(JournalEntry entry, ObjectDiff objects)
      throws SQLException, IOException, InterruptedException {
    for (AdminSession server : List.of(old, next)) {
      server.execute(
          "SET SESSION foreign_key_checks = 0, lock_wait_timeout = "
              + (options.maxPause().toSeconds() + 1));
    }
    for (StoredObject event : Checks.enabledEvents(objects)) {
      old.objects().setEnabled(event, false);
    }
    progress.note("Disabled " + Words.count(entry.events().size(), "event") + " on the old side.");
    began = System.nanoTime();
    CompletableFuture<Void> watchdog =
        inTime
            .completeOnTimeout(false, options.maxPause().toMillis(), TimeUnit.MILLISECONDS)
            .thenAccept(
                kept -> {
                  if (!kept) {
                    old.close();
                    next.close();
                    readers.close();
                  }
                });
    try {
      doing = "fencing the old side, which waits for its running writes and table locks";
      fence.raise(options.reverse() ? move.sinkUsers() : List.of());
      progress.note("Fenced the old side.");
      String mark = drain();
      doing = "copying the tables of other engines";
      new TableCopies(move, progress).inPause();
      NewSide newSide = new NewSide(migration, next, progress);
      doing = "raising the target's AUTO_INCREMENT counters, which waits for transactions there";
      newSide.raiseCounters(old.counters());
      doing = "locking the target's tables that get triggers, which a transaction there has open";
      newSide.lockFor(objects.toCreate(StoredObject.Kind.TRIGGER));
      doing = "checking that the old side stands still";
      fence.requireHolds();
      JournalEntry drained = entry.drained(next.position(), mark, old.millis());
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

  /** Returns the old side's position that every sink has reached. */
  private String drain() throws SQLException, InterruptedException {
    // The position is read first, so that the mark includes it.
    String position = old.position();
    SourceMark mark = SourceMark.read(old.connection());
    List<SinkSnapshot> snapshots = new ArrayList<>();
    for (StateReader reader : readers.all()) {
      doing = "waiting for the " + reader.sink() + " to apply the old side's last transactions";
      SinkSnapshot snapshot = reader.read();
      while (!mark.isReachedBy(snapshot)) {
        if (inTime.isDone()) {
          throw new Failure(Kind.TIMEOUT, "The %s has not caught up.", reader.sink());
        }
        Thread.sleep(POLL_MILLIS);
        snapshot = reader.read();
      }
      snapshots.add(snapshot);
    }
    List<Failure> problems = new Coverage(migration, snapshots).afterPass().problems();
    if (!problems.isEmpty()) {
      throw problems.get(0);
    }
    progress.note("The target has every transaction.");
    return position;
  }

  /** The time since the fence began to stop writes. */
  Duration elapsed() {
    return Duration.ofNanos(System.nanoTime() - began);
  }
}

package dev.lockstep.admin.promote;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import dev.lockstep.admin.Failure;
import dev.lockstep.admin.HeldShutdown;
import dev.lockstep.admin.Words;
import dev.lockstep.admin.cutover.Journal;
import dev.lockstep.admin.cutover.JournalEntry;
import dev.lockstep.admin.cutover.NewSide;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.admin.objects.StoredObject;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.admin.state.SourceMark;
import dev.lockstep.common.mysql.Failures;
import java.sql.SQLException;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The steps of a promotion up to its point of no return, and their undoing. */
record StopAndRelease(
    NewSide newSide,
    OldPrimary old,
    Drain drain,
    Connectors connectors,
    Journal journal,
    PromotionOptions options) {
  /**
   * Returns the journal's entry once the sinks are released, or else undoes all.
   *
   * @param earlier what an interrupted command had left in the journal
   */
  JournalEntry run(JournalEntry entry, List<StoredObject> triggers, Journal.@Nullable State earlier)
      throws SQLException, InterruptedException {
    journal.begin(entry);
    try (HeldShutdown unused = new HeldShutdown()) {
      JournalEntry drained;
      try {
        drained = prepare(entry, triggers, drainSinks());
      } catch (SQLException | InterruptedException | RuntimeException e) {
        Thread.interrupted();
        Failure cause = Failure.of(e);
        throw new Failure(cause.kind(), "%s %s", cause.getMessage(), undo(earlier));
      }
      release(drained);
      return drained;
    }
  }

  /** Returns the sinks' final state. */
  private List<SinkSnapshot> drainSinks() throws SQLException, InterruptedException {
    Migration migration = newSide.migration();
    old.fence();
    Optional<SourceMark> mark = old.mark();
    if (mark.isPresent()) {
      note("Fenced the old primary.");
      drainTo(mark);
    }
    // A topic's end is final only once its source has stopped.
    connectors.stop(migration.sources());
    note("Stopped " + Words.count(migration.sources().size(), "source") + ".");
    drainTo(mark);
    // A sink that has begun to write half a transaction would keep its locks.
    connectors.stop(migration.sinks());
    journal.endSinkSessions();
    List<SinkSnapshot> sinks = drain.snapshots();
    sinks.forEach(sink -> note(SinkPosition.of(sink).sentence()));
    return sinks;
  }

  private void drainTo(Optional<SourceMark> mark) throws InterruptedException {
    if (!options.abandonBacklog()) {
      drain.await(mark);
    }
  }

  private JournalEntry prepare(
      JournalEntry entry, List<StoredObject> triggers, List<SinkSnapshot> sinks)
      throws SQLException, InterruptedException {
    Migration migration = newSide.migration();
    AdminSession next = newSide.next();
    List<Failure> problems = new CompletenessCheck(options).check(sinks).problems();
    if (!problems.isEmpty()) {
      throw new Failure(problems.get(0).kind(), "%s", Failure.messages(problems));
    } else if (!CompletenessCheck.hasSameTables(migration, sinks)) {
      throw Failure.error("Tables have come or gone since the checks. Run the command again.");
    }
    try {
      newSide.raiseCounters(old.counters(migration, next));
      newSide.lockFor(triggers);
    } catch (SQLException e) {
      if (e.getErrorCode() != MysqlErrorNumbers.ER_LOCK_WAIT_TIMEOUT) {
        throw e;
      }
      throw Failure.error(
          "A transaction on %s has kept a table open for %s. End it; information_schema.INNODB_TRX"
              + " names its connection.",
          next.address(), Words.brief(Promotion.LOCK_WAIT));
    }
    old.requireStill();
    // No JDBC call notices Ctrl-C.
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    SinkSnapshot latest =
        Collections.max(sinks, Comparator.comparingLong(sink -> sink.checkpoint().sourceTime()));
    return entry.drained(
        next.position(), SinkPosition.of(latest).position(), latest.checkpoint().sourceTime());
  }

  /** If this fails, only the journal can tell whether it took effect, so nothing is undone. */
  private void release(JournalEntry drained) {
    try {
      journal.release(drained);
    } catch (SQLException e) {
      throw Failure.error(
          "The release of the sinks has failed: %s. Run the command again to finish the promotion.",
          Failures.describe(e));
    }
    note(
        "Released "
            + Words.count(newSide.migration().sinks().size(), "sink")
            + ". From here on, a rerun finishes the promotion.");
  }

  /** Returns what has become of the promotion, in words. */
  private String undo(Journal.@Nullable State earlier) throws InterruptedException {
    // Closing the session frees its table locks.
    newSide.next().close();
    try {
      String oldPrimary = old.unfence();
      connectors.resumeAll();
      if (earlier == null || earlier.entry().promotion()) {
        journal.delete();
      } else {
        journal.write(earlier.step(), earlier.entry());
      }
      return "The target was not promoted." + oldPrimary;
    } catch (SQLException | RuntimeException e) {
      return "The target was not promoted, and the undoing did not end: %s Run the command again."
          .formatted(Failure.of(e).getMessage());
    }
  }

  private void note(String message) {
    newSide.progress().note(message);
  }
}

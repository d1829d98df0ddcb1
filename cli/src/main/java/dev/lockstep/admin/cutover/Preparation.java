package dev.lockstep.admin.cutover;

import static java.util.Objects.requireNonNull;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.Poller;
import dev.lockstep.admin.accounts.AccountDiff;
import dev.lockstep.admin.await.SinkWait;
import dev.lockstep.admin.await.TableOutcome;
import dev.lockstep.admin.await.TableRequests;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.objects.KeptObjects;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.admin.objects.ObjectDiff;
import dev.lockstep.admin.objects.Origin;
import dev.lockstep.admin.objects.StoredObject;
import dev.lockstep.admin.state.StateReader;
import dev.lockstep.common.table.TableId;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** All that a cut-over does while the application still writes. None of it needs undoing. */
record Preparation(Move move, SinkReaders readers, Journal journal, Poller poller) {
  private static final String STILL_WRITES = "The old side still takes writes.";

  /** Returns the last checks, which are clean, once the sinks have caught up. */
  Checks run() throws SQLException, IOException, InterruptedException {
    verify();
    // The first wait works off a backlog, and the second what has come meanwhile.
    catchUp();
    Origin origin = Origin.of(move.old().connection());
    // Hours may have passed since the first checks.
    Checks checks = Checks.run(move, new Coverage(move.migration(), readers.read()).afterPass());
    requireNone(checks.plan(move).problems(), "", STILL_WRITES);
    try {
      DatabaseDefaults.compare(move.migration(), move.old(), move.next()).apply();
      new TableCopies(move, poller.progress()).beforePause();
      // The objects need their definers, and the grants on an object need the object.
      AccountDiff accounts = requireNonNull(checks.accounts());
      requireDone(accounts.apply());
      createObjects(requireNonNull(checks.objects()), origin);
      requireDone(accounts.apply());
    } catch (SQLException | RuntimeException e) {
      requireNone(List.of(Failure.of(e)), "", STILL_WRITES);
    }
    poller.progress().note("The new side has the views, routines, events and accounts.");
    catchUp();
    return new Checks(
        checks.all(),
        unchanged(requireNonNull(checks.objects())),
        checks.accounts(),
        checks.succession());
  }

  /**
   * Compares the objects once more, since one that was made after the checks has not been tried.
   */
  private ObjectDiff unchanged(ObjectDiff tried) throws SQLException {
    ObjectDiff now = move.compareObjects();
    Set<StoredObject> known =
        tried.entries(StoredObject.Kind.values()).stream()
            .map(ObjectDiff.Entry::onSource)
            .collect(Collectors.toSet());
    for (ObjectDiff.Entry entry : now.entries(StoredObject.Kind.values())) {
      if (!known.contains(entry.onSource())) {
        throw Failure.error(
            "The %s has changed since it was checked. %s Run the command again.",
            entry.onSource(), STILL_WRITES);
      }
    }
    return now;
  }

  /**
   * Makes a new checksum pass, since an older one says nothing of what has bypassed the binlog
   * since, or was written to the target. The journal does not note it, so a rerun makes its own.
   */
  private void verify() throws InterruptedException {
    // The readers' sessions would lie idle.
    readers.close();
    Migration migration = move.migration();
    List<Connector> sinks =
        migration.pairs().stream()
            .filter(pair -> !pair.tables().isEmpty())
            .map(Migration.Pair::sink)
            .toList();
    List<TableId> copied = migration.copied().stream().map(migration.rename()::apply).toList();
    List<TableOutcome> outcomes =
        sinks.isEmpty()
            ? List.of()
            : new TableRequests(move.cluster().choosing(sinks), keepingAlive()).verify(List.of());
    requireNone(
        outcomes.stream()
            .filter(outcome -> !copied.contains(new TableId(outcome.database(), outcome.table())))
            .flatMap(outcome -> outcome.problem().stream())
            .toList(),
        "The cut-over's checksum pass was not clean. ",
        STILL_WRITES
            + " Find the cause, which may be a write to the target or one"
            + " that bypassed the binlog, and run the command again once lockstep verify passes.");
    poller.progress().note("A new checksum pass has found every table equal.");
  }

  private void catchUp() throws InterruptedException {
    SinkWait wait = new SinkWait(move.cluster(), keepingAlive());
    for (StateReader reader : readers.all()) {
      wait.untilCaughtUp(reader);
    }
  }

  private Poller keepingAlive() {
    List<Connection> sessions = new ArrayList<>(journal.connections());
    sessions.addAll(List.of(move.old().connection(), move.next().connection()));
    return poller.alsoRunning(new KeepAlive(sessions)::ping);
  }

  /** The kept copy lets a promotion finish the move, if the old side is lost midway. */
  private void createObjects(ObjectDiff objects, Origin origin) throws SQLException {
    requireDone(objects.prepare());
    new KeptObjects(move.next())
        .keep(
            move.migration(),
            origin,
            objects.entries(StoredObject.Kind.values()).stream()
                .map(ObjectDiff.Entry::wanted)
                .toList());
  }

  private static void requireDone(List<String> failures) {
    if (!failures.isEmpty()) {
      throw Failure.error("%s", String.join(" ", failures));
    }
  }

  private static void requireNone(List<Failure> problems, String before, String after) {
    if (!problems.isEmpty()) {
      Kind kind = Collections.max(problems.stream().map(Failure::kind).toList());
      throw new Failure(kind, "%s%s %s", before, Failure.messages(problems), after);
    }
  }
}

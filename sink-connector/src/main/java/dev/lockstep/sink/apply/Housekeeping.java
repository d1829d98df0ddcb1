package dev.lockstep.sink.apply;

import dev.lockstep.common.state.Force;
import dev.lockstep.sink.schema.VirtualColumns;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.TargetTable;
import java.util.Collection;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What an attempt does between records, by the clock and not because a record asks for it. */
final class Housekeeping {
  private static final Logger LOG = LoggerFactory.getLogger(Housekeeping.class);
  private static final long PAUSE_MILLIS = 100;

  /** Longer during a copy: housekeeping commits, and a commit waits for every copy connection. */
  private static final long COPYING_PAUSE_MILLIS = 1_000;

  private static final long TRIGGER_CHECK_MILLIS = 1_000;
  private static final long ROOM_PAUSE_MILLIS = 2_000;

  private final ApplyContext context;
  private final Startup.Ready ready;
  private final SinkState state;
  private final Batch batch;
  private final Dispatcher dispatcher;
  private final IndexBuilds indexes;
  private final long virtualDroppedUntil;
  private long lastRun;
  private long lastTriggerCheck;
  private long lastLookForRoom;
  private boolean withoutTables;

  /** Virtual columns that were dropped stay away until the checkpoint is past that offset. */
  Housekeeping(
      ApplyContext context, Startup.Ready ready, Dispatcher dispatcher, long virtualDroppedUntil) {
    this.context = context;
    this.ready = ready;
    this.state = ready.state();
    this.batch = ready.batch();
    this.dispatcher = dispatcher;
    this.indexes = new IndexBuilds(ready.destination().schema(), state.tables(), batch);
    this.virtualDroppedUntil = virtualDroppedUntil;
  }

  boolean isDue() {
    return context.clock().millis() - lastRun
        >= (batch.copying() ? COPYING_PAUSE_MILLIS : PAUSE_MILLIS);
  }

  /** {@code delayed} says that records wait for their time, so that no commit may come for long. */
  void run(boolean delayed) throws InterruptedException {
    lastRun = context.clock().millis();
    ready.destination().keepAlive();
    WholeCopies.noteEnd(state);
    batch.commitIfChanged();
    if (!batch.streaming()) {
      lookForRoom();
      checkOtherWriters(delayed);
      spendUnusedForce();
      indexes.advance();
      ready.schemas().inspector().inspectSome();
      if (state.committed().offset() > virtualDroppedUntil) {
        restoreVirtualColumns();
      }
    }
    context.metrics().wholeCopy().taken(state.committed().wholeCopy());
    context.metrics().count(state.tables().all());
    warnIfWithoutTables();
  }

  /** Gives the copied tables all that was put off, for a sink that will apply nothing more. */
  void finishTables() throws InterruptedException {
    indexes.finishAll();
    restoreVirtualColumns();
  }

  private void checkOtherWriters(boolean delayed) throws InterruptedException {
    if (lastRun - lastTriggerCheck >= TRIGGER_CHECK_MILLIS) {
      lastTriggerCheck = lastRun;
      ready.schemas().inspector().checkOtherWriters();
      if (delayed) {
        // The check may have opened a snapshot, and no commit ends it during the delay.
        ready.destination().rollback();
      }
    }
  }

  /** A table that could not save its rows tries again once an operator has made room for them. */
  private void lookForRoom() {
    Collection<TargetTable> tables = state.tables().all();
    if (lastRun - lastLookForRoom >= ROOM_PAUSE_MILLIS
        && tables.stream().anyMatch(table -> table.progress().awaitsRoom())) {
      lastLookForRoom = lastRun;
      long room = ready.destination().savedRows().room();
      tables.forEach(table -> table.progress().noteRoom(room));
    }
  }

  /** Once the sink has resumed without force, force must not act on some later refusal. */
  private void spendUnusedForce() throws InterruptedException {
    if (context.config().force()
        && state.force() == Force.ARMED
        && state.catalogKnown()
        && state.committed().offset() >= ready.topicEnd()) {
      state.spendForce();
      batch.commit();
    }
  }

  private void restoreVirtualColumns() throws InterruptedException {
    for (TargetTable table : state.tables().all()) {
      if (table.departures().virtualDropped()
          && (table.progress().copied() || !table.takesChanges())) {
        dispatcher.flush();
        VirtualColumns.restore(ready.destination().schema(), table);
        batch.commitIfChanged();
      }
    }
  }

  private void warnIfWithoutTables() {
    boolean none =
        state.catalogKnown() && state.tables().all().stream().noneMatch(TargetTable::replicated);
    if (none && !withoutTables) {
      LOG.warn(
          "This sink replicates no table. Check table.include.list and table.exclude.list on the"
              + " sink and the source, and the source's database.include.list. Table patterns must"
              + " match all of db.table, by the source's names.");
    }
    withoutTables = none;
  }
}

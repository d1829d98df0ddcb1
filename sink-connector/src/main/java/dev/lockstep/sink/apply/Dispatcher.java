package dev.lockstep.sink.apply;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.sequence.Decision;
import dev.lockstep.common.sequence.TransactionSequencer;
import dev.lockstep.common.state.TableState;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.config.OnMismatch;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.destination.Destination;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.inbox.Inbox;
import dev.lockstep.sink.metrics.SinkMetrics;
import dev.lockstep.sink.schema.AutoIncrements;
import dev.lockstep.sink.schema.SchemaPipeline;
import dev.lockstep.sink.schema.VirtualColumns;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.CopyCause;
import dev.lockstep.sink.tables.OldRows;
import dev.lockstep.sink.tables.RowMapper;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Routes each message that the {@link TransactionSequencer} accepts to the class that applies it.
 */
final class Dispatcher {
  private static final Logger LOG = LoggerFactory.getLogger(Dispatcher.class);

  private static final long ROOM_PAUSE_MILLIS = 2_000;

  private final SinkConfig config;
  private final Destination destination;
  private final InstantSource clock;
  private final SinkState state;
  private final TargetTables tables;
  private final TransactionSequencer sequencer;
  private final SinkMetrics metrics;

  private final Batch batch;
  private final ChunkAssembler chunks;
  private final SchemaPipeline schemas;
  private final AutoIncrements autoIncrements;
  private final Verifier verifier;
  private final boolean repair;

  private long unitTime;
  private long nextLookForRoom;

  Dispatcher(
      ApplyContext context,
      Destination destination,
      SinkState state,
      TransactionSequencer sequencer,
      Batch batch,
      SchemaPipeline schemas) {
    this.config = context.config();
    this.metrics = context.metrics();
    this.clock = context.clock();
    this.destination = destination;
    this.state = state;
    this.tables = state.tables();
    this.sequencer = sequencer;
    this.batch = batch;
    this.schemas = schemas;
    this.repair = config.onMismatch() == OnMismatch.REPAIR;
    this.chunks = new ChunkAssembler(destination, batch, metrics);
    this.autoIncrements = new AutoIncrements(destination.schema(), tables, clock);
    this.verifier = new Verifier(context, destination, state);
  }

  boolean awaitsDigests() {
    return verifier.busy();
  }

  void apply(Decision decision, Inbox.Item item) throws InterruptedException {
    if (decision.abandons()) {
      abandon();
    }
    Message message = decision.message();
    if (message instanceof Message.Change change) {
      change(change, item);
    } else if (message instanceof Message.Unreadable unreadable) {
      unitTime = unreadable.time();
      TargetTable table = tables.of(unreadable.table());
      if (table != null && table.takesChanges()) {
        tables.setAsideUntilCopied(table, unreadable.reason(), unreadable.cascades());
      } else if (unreadable.cascades()) {
        Optional.ofNullable(tables.unwritten(unreadable.table()))
            .ifPresent(tables::copyDescendantsAgain);
      }
    } else if (message instanceof Message.Columns columns) {
      schemas.follow(columns);
    } else if (message instanceof Message.Rows copied) {
      chunks.add(copied, item.origin());
    } else if (message instanceof Message.RangeEnd) {
      chunks.end();
    } else if (message instanceof Message.Heartbeat beat) {
      unitTime = beat.time();
      metrics.lastHeartbeat().set(clock.millis());
      raiseAutoIncrements();
    } else if (message != null && concerns(message)) {
      if (message instanceof Message.Range start) {
        autoIncrements.note(start.chunk());
      } else if (message instanceof Message.Checksum checksum) {
        autoIncrements.note(checksum.chunk());
      }
      // Raise AUTO_INCREMENT first, so that it has caught up with the source's by the time the
      // table is reported as copied or verified.
      raiseAutoIncrements();
      if (message instanceof Message.Checksum) {
        batch.commitIfRowsWait();
        noteDigests();
      } else if (message instanceof Message.Range start) {
        TargetTable table = requireNonNull(tables.of(start.chunk().table()));
        if (!batch.usesCopyConnection(table)) {
          noteDigests(table::equals);
          batch.commitIfChanged();
        }
      } else {
        flush();
      }
      control(message, decision.startsOver(), item.offset());
    }
    if (decision.completes()) {
      batch.complete();
      state.appliedUpTo(unitTime);
      lookForRoom();
    }
  }

  /** An operator may have deleted saved rows, for a table that could not save its own. */
  private void lookForRoom() {
    if (clock.millis() < nextLookForRoom) {
      return;
    }
    nextLookForRoom = clock.millis() + ROOM_PAUSE_MILLIS;
    if (tables.all().stream().anyMatch(table -> table.progress().awaitsRoom())) {
      long room = destination.savedRows().room();
      tables.all().forEach(table -> table.progress().noteRoom(room));
    }
  }

  /** It comes before the schema record, whose DDL may commit a table's new shape at any point. */
  private void refuseChunksOfOldShapes(Position here) {
    for (TargetTable table : tables.all()) {
      if (table.takesChanges()
          && !table.shape().whole()
          && !table
              .shape()
              .equals(
                  state.selected().shape().of(table.source(), table.mapper().stream().names()))) {
        table.editProgress().refuseChunksBefore(here);
      }
    }
  }

  /** A copy into an empty table has nothing to save, and so can take the fast way. */
  private void noteEmptyTables() {
    for (TargetTable table : tables.all()) {
      if (table.takesChanges()
          && !table.progress().copied()
          && table.progress().oldRows() != OldRows.DISPOSABLE
          && !destination.schema().hasRows(table.target())) {
        table.editProgress().nothingToSave();
      }
    }
  }

  private void raiseAutoIncrements() throws InterruptedException {
    if (autoIncrements.due()) {
      flush();
      autoIncrements.raise();
    }
  }

  void abandon() {
    batch.abandon();
    chunks.abandon();
    unitTime = 0;
  }

  /** Waits for every pending digest, then commits their outcomes and the whole units. */
  void flush() throws InterruptedException {
    noteDigests(table -> true);
    batch.commitIfChanged();
  }

  /** Notes the digests that are ready. */
  void noteDigests() throws InterruptedException {
    noteDigests(table -> false);
  }

  private void noteDigests(Predicate<TargetTable> awaited) throws InterruptedException {
    Refusal mismatch = verifier.collect(awaited);
    if (mismatch != null) {
      abandon();
      batch.commitIfChanged();
      throw mismatch;
    }
  }

  /**
   * False for a chunk or checksum that this sink can skip without a commit: one of a table that it
   * does not replicate, or a chunk of a table that needs no rows. A pending digest may still find a
   * mismatch, so chunks are not skipped meanwhile.
   */
  private boolean concerns(Message message) {
    if (message instanceof Message.Range start) {
      TargetTable table = tables.of(start.chunk().table());
      return table != null && (!table.progress().presumedEqual() || verifier.busyWith(table));
    }
    return !(message instanceof Message.Checksum checksum)
        || tables.of(checksum.chunk().table()) != null;
  }

  private void control(Message message, boolean startsOver, long offset)
      throws InterruptedException {
    Position here = requireNonNull(sequencer.position());
    if (message instanceof Message.Schemas || message instanceof Message.Ddl) {
      tables.all().forEach(table -> VirtualColumns.restore(destination.schema(), table));
    }
    if (message instanceof Message.Resume resume) {
      if (startsOver) {
        LOG.warn("The source has begun a new stream, so every table will be replaced in place");
        state.startOver("The source began a new stream.");
      }
      schemas.releaseUncaptured(resume.scope());
    } else if (message instanceof Message.Schemas definitions) {
      refuseChunksOfOldShapes(here);
      schemas.apply(definitions, offset, here, sequencer.serverUuid());
      noteEmptyTables();
      batch.markDue();
    } else if (message instanceof Message.Ddl statement) {
      schemas.apply(statement, here, sequencer.serverUuid());
      unitTime = statement.time();
      batch.markDue();
    } else if (message instanceof Message.Range start) {
      Message.Chunk chunk = start.chunk();
      TargetTable table = requireNonNull(tables.of(chunk.table()));
      if (table.canUse(chunk)
          && table
              .progress()
              .wants(chunk.keys(), chunk.buckets(), repair, destination.keyOrder(table))) {
        if (chunk.keys().after() == null) {
          schemas.inspector().noteOwnColumns(table);
        }
        chunks.begin(table, chunk);
      }
    } else if (message instanceof Message.Checksum checksum) {
      TargetTable table = requireNonNull(tables.of(checksum.chunk().table()));
      schemas.inspector().inspectIfDue(table);
      if (table.canUse(checksum.chunk()) && table.progress().copied()) {
        verifier.begin(table, checksum);
      } else if (table.state() == TableState.VERIFIED && !table.fits(checksum.chunk())) {
        table
            .editProgress()
            .cannotVerify(
                "The source's checksums no longer fit its columns, as after DDL with"
                    + " sql_log_bin=0.");
      }
    } else if (message instanceof Message.Stalled stalled) {
      TargetTable table = tables.of(stalled.table());
      if (table != null
          && stalled.setsAside()
          && table.takesChanges()
          && !table.progress().copied()) {
        table.setAside(stalled.reason());
      } else if (table != null) {
        LOG.warn("{}: {}", table.target(), stalled.reason());
        table.editProgress().cannotVerify(stalled.reason());
      }
    } else if (message instanceof Message.Recopy recopy
        && (recopy.connector() == null || recopy.connector().equals(config.name()))) {
      recopy(recopy.tables());
    }
  }

  /**
   * Operators recopy all tables as a routine, and a request reaches every sink. So rows of a
   * table's own are given up only where they could not be saved, and the request singles the table
   * out.
   */
  private void recopy(List<TableId> named) {
    boolean all =
        named.size() > 1
            && Set.copyOf(named)
                .containsAll(
                    tables.all().stream()
                        .filter(table -> table.replicated())
                        .map(TargetTable::source)
                        .toList());
    for (TableId source : named) {
      TargetTable table = tables.of(source);
      if (table != null) {
        boolean givenUp = !all && table.progress().saveFailure() != null;
        table
            .editProgress()
            .copyAgain(
                "An operator asked for a new copy.",
                givenUp ? CopyCause.CONSENT : CopyCause.SOURCE_DDL);
        // Commit the copying state now, so that readers of table_status see it before a copy
        // connection writes rows ahead of the checkpoint.
        batch.markDue();
      }
    }
  }

  private void change(Message.Change change, Inbox.Item item) throws InterruptedException {
    unitTime = change.time();
    TargetTable table = tables.of(change.table());
    TargetTable parent =
        table == null && change.cascades() && change.before() != null
            ? tables.unwritten(change.table())
            : null;
    if (parent != null) {
      if (change.fingerprint().equals(parent.layout().fingerprint())) {
        add(parent, change, item);
      } else {
        tables.copyDescendantsAgain(parent);
      }
      return;
    } else if (table == null) {
      if (state.catalogKnown() && config.selection().filter().matches(change.table())) {
        // The stream never announced this table, as after a CREATE with sql_log_bin=0.
        state.forgetCatalog();
      }
      return;
    } else if (!table.takesChanges()) {
      return;
    }
    RowMapper mapper = table.mapper();
    if (!change.fingerprint().equals(mapper.stream().fingerprint())) {
      onSchemaMismatch(table);
    } else if (mapper.obstacle() != null) {
      tables.setAside(table, mapper.obstacle());
    } else {
      add(table, change, item);
    }
  }

  private void add(TargetTable table, Message.Change change, Inbox.Item item)
      throws InterruptedException {
    Layout layout = table.mapper().stream();
    Row before = change.before() == null ? null : change.before().row(layout);
    Row after = change.after() == null ? null : change.after().row(layout);
    long estimatedBytes =
        (before == null ? 0 : before.estimatedBytes())
            + (after == null ? 0 : after.estimatedBytes());
    long bytes = Math.max(estimatedBytes, (estimatedBytes + item.estimatedBytes()) / 2);
    RowChange streamed = new RowChange(table, before, after, change.cascades(), item.origin());
    if (table.shape().whole()) {
      batch.add(streamed, bytes);
      return;
    }
    for (RowChange shaped : ShapedChanges.of(streamed)) {
      batch.add(shaped, bytes);
    }
  }

  private void onSchemaMismatch(TargetTable table) throws InterruptedException {
    String what =
        "The source's rows no longer fit the columns of %s, as after DDL with sql_log_bin=0."
            .formatted(table.target());
    if (!repair && table.confirmed()) {
      abandon();
      batch.commitIfChanged();
      throw new Refusal(
          what
              + " Set checksum.on.mismatch=repair, or drop the table on the target, to have it"
              + " copied again; then restart the task.");
    }
    LOG.warn("{} It will be copied again.", what);
    tables.awaitSchema(table, what);
  }
}

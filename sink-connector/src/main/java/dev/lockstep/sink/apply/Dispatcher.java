package dev.lockstep.sink.apply;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.sequence.Decision;
import dev.lockstep.common.sequence.StreamReader;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.MessageVisitor;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.destination.Destination;
import dev.lockstep.sink.inbox.Inbox;
import dev.lockstep.sink.metrics.SinkMetrics;
import dev.lockstep.sink.schema.AutoIncrements;
import dev.lockstep.sink.schema.SchemaPipeline;
import dev.lockstep.sink.schema.VirtualColumns;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.CopyCause;
import dev.lockstep.sink.tables.OldRows;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes each message that the {@link StreamReader} accepts to the class that applies it. */
final class Dispatcher implements MessageVisitor<InterruptedException> {
  private static final Logger LOG = LoggerFactory.getLogger(Dispatcher.class);

  private final SinkConfig config;
  private final Destination destination;
  private final InstantSource clock;
  private final SinkState state;
  private final TargetTables tables;
  private final StreamReader reader;
  private final WholeCopies copies;
  private final SinkMetrics metrics;

  private final Batch batch;
  private final ChangeRouter changes;
  private final ChunkAssembler chunks;
  private final EmptyRanges emptyRanges;
  private final SchemaPipeline schemas;
  private final AutoIncrements autoIncrements;
  private final Verifier verifier;
  private final LinkMeter link;

  /** The item whose message is being visited, and whether it begins a new stream. */
  private Inbox.@Nullable Item item;

  private boolean startsOver;

  Dispatcher(ApplyContext context, Startup.Ready ready, Applier.Lasting lasting) {
    this.config = context.config();
    this.metrics = context.metrics();
    this.clock = context.clock();
    this.destination = ready.destination();
    this.state = ready.state();
    this.tables = state.tables();
    this.reader = lasting.reader();
    this.copies = lasting.copies();
    this.link = lasting.link();
    this.batch = ready.batch();
    this.schemas = ready.schemas();
    this.changes = new ChangeRouter(config, state, batch);
    this.emptyRanges = new EmptyRanges(tables);
    this.chunks = new ChunkAssembler(context, ready, emptyRanges);
    this.autoIncrements = new AutoIncrements(destination.schema(), tables, clock);
    this.verifier = new Verifier(context, destination, state);
  }

  boolean awaitsDigests() {
    return verifier.busy();
  }

  void apply(Decision decision, Inbox.Item next) throws InterruptedException {
    if (decision.abandons()) {
      abandon();
    }
    if (decision.message() != null) {
      item = next;
      startsOver = decision.startsOver();
      decision.message().accept(this);
      item = null;
    } else if (next.message() instanceof Message.Notice notice && notice.loss() != null) {
      withdrawProofs(notice.loss(), notice.text());
    }
    if (decision.completes()) {
      batch.complete();
      state.appliedUpTo(decision.time());
    }
  }

  @Override
  public void change(Message.Change change) throws InterruptedException {
    emptyRanges.noteChange(change.table());
    changes.route(change, item());
  }

  @Override
  public void unreadable(Message.Unreadable unreadable) {
    TargetTable table = tables.of(unreadable.table());
    if (table != null && table.takesChanges()) {
      tables.setAsideUntilCopied(table, unreadable.reason(), unreadable.cascades());
    } else if (unreadable.cascades()) {
      Optional.ofNullable(tables.unwritten(unreadable.table()))
          .ifPresent(tables::copyDescendantsAgain);
    }
  }

  @Override
  public void ddl(Message.Ddl statement) throws InterruptedException {
    beforeDefinitionsChange();
    schemas.apply(statement, here(), reader.serverUuid());
    batch.markDue();
  }

  @Override
  public void columns(Message.Columns columns) {
    schemas.follow(columns);
  }

  @Override
  public void schemas(Message.Schemas definitions) throws InterruptedException {
    beforeDefinitionsChange();
    refuseChunksOfOldShapes();
    schemas.apply(definitions, item().offset(), here(), reader.serverUuid());
    noteEmptyTables();
    copies.noteSchemas(state, definitions, item());
    batch.markDue();
  }

  @Override
  public void resume(Message.Resume resume) throws InterruptedException {
    beforeControl();
    if (startsOver) {
      LOG.warn("The source has begun a new stream, so every table will be replaced in place");
      state.startOver("The source began a new stream.");
    }
    schemas.releaseUncaptured(resume.scope());
    copies.noteJoinable(item());
    if (!resume.serverUuid().equals(state.current().sequencer().serverUuid())) {
      // Equal GTIDs do not prove equal rows: the old server may have issued some of them twice.
      withdrawProofs(
          Message.Notice.Loss.POSSIBLE,
          "The source is another server now. The next checksum pass compares the table with it.");
    }
  }

  @Override
  public void heartbeat(Message.Heartbeat heartbeat) throws InterruptedException {
    metrics.lastHeartbeat().set(clock.millis());
    // A run that is behind has yet to read the latest statements.
    if (heartbeat.position().contains(here())) {
      state.objectChanges(heartbeat.objectChanges());
    }
    raiseAutoIncrements();
    copies.noteJoinable(item());
  }

  @Override
  public void range(Message.Range range) throws InterruptedException {
    Message.Chunk chunk = range.chunk();
    TargetTable table = tables.of(chunk.table());
    // A table that needs no rows costs no commit, unless a pending digest may still find a
    // mismatch.
    if (table == null || (table.progress().presumedEqual() && !verifier.busyWith(table))) {
      return;
    }
    beforeChunk(chunk);
    if (!batch.mayOvertake(table)) {
      noteDigests(table::equals);
      batch.commitIfChanged();
    }
    chunks.begin(table, chunk);
  }

  @Override
  public void rows(Message.Rows rows) throws InterruptedException {
    chunks.add(rows, item().origin());
  }

  @Override
  public void rangeEnd(Message.RangeEnd rangeEnd) throws InterruptedException {
    chunks.end();
  }

  @Override
  public void checksum(Message.Checksum checksum) throws InterruptedException {
    TargetTable table = tables.of(checksum.chunk().table());
    if (table == null) {
      return;
    }
    beforeChunk(checksum.chunk());
    long began = clock.millis();
    batch.commitIfRowsReach(table);
    link.checksumWaited(clock.millis() - began);
    noteDigests();
    schemas.inspector().inspectIfDue(table);
    verifier.begin(table, checksum);
  }

  @Override
  public void stalled(Message.Stalled stalled) throws InterruptedException {
    beforeControl();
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
  }

  @Override
  public void recopy(Message.Recopy recopy) throws InterruptedException {
    if (copies.ignoresRecopyAt(item().offset())) {
      return;
    }
    beforeControl();
    if (recopy.connector() == null || recopy.connector().equals(config.name())) {
      copyAgain(recopy.tables());
    }
    WholeCopies.noteRecopy(state);
  }

  private Inbox.Item item() {
    return requireNonNull(item);
  }

  private Position here() {
    return requireNonNull(reader.position());
  }

  /** AUTO_INCREMENT must have caught up by the time that a table is reported copied or verified. */
  private void beforeChunk(Message.Chunk chunk) throws InterruptedException {
    autoIncrements.note(chunk);
    raiseAutoIncrements();
  }

  /** A control message acts on tables whose rows and digests are all committed. */
  private void beforeControl() throws InterruptedException {
    raiseAutoIncrements();
    flush();
  }

  private void beforeDefinitionsChange() throws InterruptedException {
    beforeControl();
    tables.unsettled().forEach(table -> VirtualColumns.restore(destination.schema(), table));
  }

  /** Any table may hold what the source has lost. Only a clean pass verifies it again. */
  void withdrawProofs(Message.Notice.Loss loss, String why) {
    for (TargetTable table : state.tables().all()) {
      if (table.takesChanges() && loss == Message.Notice.Loss.EVIDENT) {
        table.editProgress().markDiverged(why);
        table.editProgress().proof().owePass();
      } else if (table.takesChanges() && table.progress().copied()) {
        table.editProgress().withdrawProof(why);
      }
    }
  }

  /** This precedes the schema record, since its DDL may commit a table's new shape at any point. */
  private void refuseChunksOfOldShapes() {
    for (TargetTable table : tables.all()) {
      if (table.takesChanges()
          && !table.shape().whole()
          && !table
              .shape()
              .equals(
                  state.selected().shape().of(table.source(), table.mapper().stream().names()))) {
        table.editProgress().refuseChunksBefore(here());
      }
    }
  }

  /** A copy into an empty table has nothing to save, and so can take the fast way. */
  private void noteEmptyTables() {
    for (TargetTable table : tables.unsettled()) {
      if (table.takesChanges()
          && !table.progress().copied()
          && table.progress().oldRows() != OldRows.DISPOSABLE
          && !destination.schema().hasRows(table.target())) {
        table.editProgress().nothingToSave();
        emptyRanges.noteEmpty(table);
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
  }

  /** Rolls back the open unit, and commits those before it. */
  void dropOpenUnit() throws InterruptedException {
    abandon();
    flush();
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
   * Operators recopy all tables as a routine, and a request reaches every sink. So rows of a
   * table's own are given up only where they could not be saved, and the request singles the table
   * out.
   */
  private void copyAgain(List<TableId> named) {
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
                givenUp ? CopyCause.CONSENT : CopyCause.EXPLAINED);
        // Commit the copying state now, so that readers of table_status see it before a copy
        // connection writes rows ahead of the checkpoint.
        batch.markDue();
      }
    }
  }
}

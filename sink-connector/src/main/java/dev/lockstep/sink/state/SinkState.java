package dev.lockstep.sink.state;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.sequence.Copies;
import dev.lockstep.common.sequence.SequencerState;
import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.shape.Shape;
import dev.lockstep.common.state.Force;
import dev.lockstep.common.stream.ObjectChanges;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.wire.StoredDoubts;
import dev.lockstep.sink.tables.CopyCause;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The sink's checkpoint and tables in memory. A commit stores them with the rows that they cover.
 */
public final class SinkState {
  private final TargetTables tables;
  private Checkpoint committed;
  private String topic;
  private String topicId;
  private long offset;
  private long sourceTime;
  private SequencerState sequencer;
  private @Nullable TableFilter scope;
  private String selection;
  private boolean checksums;
  private Checkpoint.@Nullable Intent intent;
  private boolean rescue;
  private @Nullable String shape;
  private @Nullable Copies copies;
  private @Nullable String doubts;
  private @Nullable ObjectChanges objectChanges;
  private Map<String, String> safeguards;
  private @Nullable Selection selected;
  private Force force;
  private long skipTo;
  private boolean accepted;
  private @Nullable String note;

  public SinkState(Checkpoint committed, TargetTables tables, Force force, long skipTo) {
    this.committed = committed;
    this.tables = tables;
    this.force = force;
    this.skipTo = skipTo;
    topic = committed.topic();
    topicId = committed.topicId();
    offset = committed.offset();
    sourceTime = committed.sourceTime();
    sequencer = committed.sequencer();
    scope = committed.scope();
    selection = committed.selection();
    checksums = committed.checksums();
    intent = committed.intent();
    rescue = committed.rescue();
    shape = committed.shape();
    doubts = committed.doubts();
    copies = committed.copies();
    objectChanges = committed.objectChanges();
    safeguards = committed.safeguards();
  }

  /** The checkpoint as it was last committed. */
  public Checkpoint committed() {
    return committed;
  }

  /** The checkpoint that the next commit stores. */
  public Checkpoint current() {
    return new Checkpoint(
        topic,
        topicId,
        offset,
        sourceTime,
        sequencer,
        scope,
        selection,
        checksums,
        intent,
        rescue,
        shape,
        copies,
        doubts,
        objectChanges,
        safeguards);
  }

  public TargetTables tables() {
    return tables;
  }

  /** Whether the checkpoint or a table has changed since the last commit. */
  public boolean changed() {
    return !current().equals(committed) || !tables.unsaved().isEmpty();
  }

  public void markCommitted() {
    committed = current();
    tables.markSaved();
  }

  /**
   * The target has passed the checks of a schema record. Until then a new sink's commits stay in
   * memory, so that a sink which is refused creates nothing.
   */
  public void acceptTarget() {
    accepted = true;
  }

  public boolean targetAccepted() {
    return accepted;
  }

  /** The offset that an operator or {@code force} has asked the sink to go on from; -1 if none. */
  public long skipTo() {
    return skipTo;
  }

  /** A request to skip counts for one start, so that it cannot answer a later refusal. */
  public void forgetSkip() {
    skipTo = -1;
  }

  /** All records before {@code nextOffset} are applied, or will be by the next commit. */
  public void advance(long nextOffset, SequencerState state) {
    offset = nextOffset;
    sequencer = state;
  }

  public void appliedUpTo(long time) {
    sourceTime = Math.max(sourceTime, time);
  }

  /** Joins a topic at an offset, knowing nothing of the records before it. */
  public void join(String name, String id, long at) {
    topic = name;
    topicId = id;
    advance(at, SequencerState.EMPTY);
    startOver("The sink's offset was moved past records that it had not applied.");
  }

  /**
   * A rescue is a sink that exists only to rebuild an earlier state. It may start over when it is
   * given another stop point.
   */
  public void rescue(boolean only) {
    rescue = only;
  }

  /**
   * Lets the source's time go back, for a sink that reads the topic again from an earlier point.
   */
  public void forgetSourceTime() {
    sourceTime = 0;
  }

  /** Transactions were missed: every table is to be copied again, in place. */
  public void startOver(String why) {
    scope = null;
    intent = null;
    copies = null;
    objectChanges = null;
    for (TargetTable table : tables.all()) {
      if (table.replicated()) {
        // A rescue holds nothing but an earlier state of the stream, which it can build again.
        table.editProgress().awaitSchema(why, rescue ? CopyCause.EXPLAINED : CopyCause.UNKNOWN);
      }
    }
  }

  /** What the source captures; null until it has listed its tables. */
  public @Nullable TableFilter scope() {
    return scope;
  }

  public boolean catalogKnown() {
    return scope != null;
  }

  public void catalogApplied(TableFilter sourceScope, boolean sourceChecksums) {
    scope = sourceScope;
    checksums = sourceChecksums;
  }

  public void forgetCatalog() {
    scope = null;
  }

  /** Notes the sink's filter and renames. If they have changed, it needs the catalog again. */
  public void select(String current) {
    scope = current.equals(selection) ? scope : null;
    selection = current;
  }

  /**
   * What the sink takes at this point of the stream. It must have been {@linkplain
   * #selected(Selection) set}.
   */
  public Selection selected() {
    return requireNonNull(selected);
  }

  /** The next commit stores the selection, so the record that led to it must be applied by now. */
  public void selected(Selection next) {
    if (!next.equals(selected)) {
      selected = next;
      doubts = next.isWhole() ? null : StoredDoubts.write(next);
    }
  }

  /** The {@link Shape#signature} with which a schema record of all tables was last applied. */
  public @Nullable String shape() {
    return shape;
  }

  public void shapeApplied(Shape current) {
    shape = current.signature();
  }

  public @Nullable Copies copies() {
    return copies;
  }

  public void copies(Copies next) {
    copies = next;
  }

  public void objectChanges(@Nullable ObjectChanges next) {
    objectChanges = next;
  }

  public void safeguards(Map<String, String> settings) {
    safeguards = settings;
  }

  /** Whether the source runs checksum passes. */
  public boolean checksums() {
    return checksums;
  }

  public Checkpoint.@Nullable Intent intent() {
    return intent;
  }

  public void intend(Checkpoint.@Nullable Intent next) {
    intent = next;
  }

  public Force force() {
    return force;
  }

  public void spendForce() {
    force = Force.SPENT;
  }

  /** For operators, in the checkpoint's {@code note} column. */
  public @Nullable String note() {
    return note;
  }

  public void note(String text) {
    note = text;
  }
}

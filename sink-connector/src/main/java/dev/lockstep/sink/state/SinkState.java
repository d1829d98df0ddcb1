package dev.lockstep.sink.state;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.sequence.SequencerState;
import dev.lockstep.common.state.StateTables;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.mysql.store.CheckpointStore;
import dev.lockstep.sink.mysql.store.Ownership;
import dev.lockstep.sink.mysql.store.TableStore;
import dev.lockstep.sink.mysql.store.TaskEpoch;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The sink's state in memory. {@link #commit} stores it, with the rows written since the last. */
public final class SinkState {
  private final Connection connection;
  private final StateTables tables;
  private final CheckpointStore checkpoints;
  private final TableStore replicaStore;
  private final TaskEpoch task;
  private final Ownership ownership;
  private final TargetTables replicas;
  private Checkpoint stored;
  private String topic;
  private String topicId;
  private long offset;
  private long sourceTime;
  private SequencerState sequencer;
  private @Nullable TableFilter scope;
  private String selection;
  private boolean checksums;
  private Checkpoint.@Nullable Intent intent;
  private Force force;
  private @Nullable String note;

  public SinkState(Connection connection, StateTables tables, TaskEpoch task) throws SQLException {
    this.connection = connection;
    this.tables = tables;
    this.task = task;
    ownership = new Ownership(connection, tables);
    checkpoints = new CheckpointStore(connection, tables);
    replicaStore = new TableStore(connection, tables);
    stored = task.stored() ? checkpoints.load() : task.checkpoint;
    force = task.force(connection, tables);
    replicas = task.stored() ? replicaStore.load() : new TargetTables();
    topic = stored.topic();
    topicId = stored.topicId();
    offset = stored.offset();
    sourceTime = stored.sourceTime();
    sequencer = stored.sequencer();
    scope = stored.scope();
    selection = stored.selection();
    checksums = stored.checksums();
    intent = stored.intent();
  }

  /** The checkpoint as it was last committed. */
  public Checkpoint stored() {
    return stored;
  }

  public TargetTables replicas() {
    return replicas;
  }

  /** Whether there is anything for {@link #commit} to store. */
  public boolean changed() {
    return !current().equals(stored) || replicasChanged();
  }

  private boolean replicasChanged() {
    return !replicas.removed.isEmpty()
        || replicas.all().stream().anyMatch(replica -> replica.unsaved);
  }

  public void commit() throws SQLException {
    Checkpoint next = current();
    if (task.stored()) {
      checkpoints.save(stored, next, note, requireNonNull(task.epoch()));
      if (replicasChanged()) {
        holdTables();
        replicaStore.save(replicas);
      }
    } else {
      task.checkpoint = next;
    }
    connection.commit();
    stored = next;
  }

  /**
   * Gives a new sink its state on the target, where it has had it in memory until now. This
   * commits.
   */
  public void store() throws SQLException {
    if (task.stored()) {
      return;
    }
    checkpoints.createIfMissing();
    long epoch = checkpoints.raiseEpoch();
    checkpoints.force(force);
    // This fails if another task has stored a checkpoint meanwhile.
    checkpoints.save(Checkpoint.NONE, stored, note, epoch);
    connection.commit();
    task.storedWith(epoch);
  }

  /** Shows other sinks which tables are this one's. Refuses a table that a running sink holds. */
  public void holdTables() throws SQLException {
    ownership.hold(
        replicas.all().stream()
            .filter(replica -> !replica.released())
            .map(TargetTable::target)
            .collect(Collectors.toSet()));
  }

  /** The offset that an operator or {@code force} has asked the sink to go on from; -1 if none. */
  public long skipTo() throws SQLException {
    return task.stored() ? checkpoints.skipTo() : task.skipTo;
  }

  /**
   * For another connection, on any thread, just before it commits. Throws {@link Fenced} unless
   * this task is still the latest and its checkpoint is at that offset, and keeps it so until the
   * commit.
   */
  public void requireCurrent(Connection other, long storedOffset) throws SQLException {
    new CheckpointStore(other, tables).hold(requireNonNull(task.epoch()), storedOffset);
  }

  /** All before {@code nextOffset} is applied, or will be by the next commit. */
  public void advance(long nextOffset, SequencerState state) {
    offset = nextOffset;
    sequencer = state;
  }

  public void appliedUpTo(long time) {
    sourceTime = Math.max(sourceTime, time);
  }

  /** Joins a topic at an offset, knowing nothing of what came before. */
  public void join(String name, String id, long at) throws SQLException {
    topic = name;
    topicId = id;
    advance(at, SequencerState.EMPTY);
    startOver("The sink's offset was moved past records that it had not applied.");
    task.skipTo = -1;
    if (task.stored()) {
      checkpoints.skipTo(null);
    }
  }

  /** Transactions were missed: every table is to be copied again, in place. */
  public void startOver(String why) {
    scope = null;
    intent = null;
    for (TargetTable replica : replicas.all()) {
      if (!replica.released()) {
        replica.markAwaitingSchema(why);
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

  /** Notes the sink's filter and renames. With others than before, it needs the catalog again. */
  public void select(String current) {
    scope = current.equals(selection) ? scope : null;
    selection = current;
  }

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

  /** Takes effect with the next {@link #commit}. */
  public void spendForce() throws SQLException {
    force = Force.SPENT;
    checkpoints.force(force);
  }

  public void note(String text) {
    note = text;
  }

  public void requireUnowned(Collection<TableId> targets) throws SQLException {
    ownership.requireUnowned(targets);
  }

  private Checkpoint current() {
    return new Checkpoint(
        topic, topicId, offset, sourceTime, sequencer, scope, selection, checksums, intent);
  }
}

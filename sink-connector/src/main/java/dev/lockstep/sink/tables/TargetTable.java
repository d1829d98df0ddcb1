package dev.lockstep.sink.tables;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.position.Position;
import dev.lockstep.common.schema.SessionDependence;
import dev.lockstep.common.shape.TableShape;
import dev.lockstep.common.state.TableState;
import dev.lockstep.common.stream.Lineage;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.KeySignature;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A target table that this sink owns: its definition, its shape, and its {@link Progress}. */
public final class TargetTable {
  private static final Logger LOG = LoggerFactory.getLogger(TargetTable.class);

  private final TableId source;
  private final TableId target;
  private final Progress progress;

  /** Under the target's names; null until the sink has created or adopted the table. */
  private @Nullable TableDefinition definition;

  /** Whether a schema record has confirmed the definition since the last DDL. */
  private boolean confirmed;

  private volatile Departures departures = Departures.NONE;
  private Mapping mapping = Mapping.WHOLE;
  private long estimatedRows;
  private @Nullable Lineage lineage;

  private @Nullable Layout layout;
  private volatile @Nullable SessionDependence dependence;
  private @Nullable RowMapper mapper;
  private @Nullable String loggedReason;
  private Consumer<TargetTable> watcher = table -> {};

  TargetTable(TableId source, TableId target, Progress progress) {
    this.source = source;
    this.target = target;
    this.progress = progress;
  }

  public TargetTable(TableId target, StoredTable stored) {
    this(stored.source(), target, new Progress(stored.phase(), stored.progress()));
    definition = stored.definition();
    confirmed = stored.confirmed();
    departures = Departures.read(stored.unindexed(), stored.shaping(), stored.own());
    mapping = Objects.requireNonNullElse(stored.mapping(), Mapping.WHOLE);
    estimatedRows = stored.estimatedRows();
    lineage = stored.lineage();
  }

  public StoredTable stored() {
    return new StoredTable(
        source,
        definition,
        progress.phase().since(),
        !replicated(),
        confirmed,
        departures.unindexed(),
        estimatedRows,
        StoredProgress.of(progress),
        lineage,
        departures.storedChange(),
        unwritten(),
        mapping.equals(Mapping.WHOLE) ? null : mapping,
        departures.storedParts());
  }

  /** Returns the table under new names, with all that is known about its rows. */
  TargetTable renamed(TableId newSource, TableId newTarget) {
    TargetTable renamed = new TargetTable(newSource, newTarget, progress);
    renamed.definition = definition;
    renamed.departures = departures;
    renamed.mapping = mapping;
    renamed.estimatedRows = estimatedRows;
    renamed.lineage = lineage;
    return renamed;
  }

  /** Returns the table for another source table, which finds its columns but knows no row of it. */
  TargetTable takenOverBy(TableId newSource) {
    TargetTable taken =
        new TargetTable(newSource, target, new Progress(new Phase.Waiting(OldRows.OWN)));
    taken.definition = definition;
    taken.departures = Departures.read(false, null, departures.storedParts());
    return taken;
  }

  /** The watcher is told of each change that a commit must store. */
  void watch(Consumer<TargetTable> onChange) {
    watcher = onChange;
  }

  private void changedIf(boolean changed) {
    if (changed) {
      watcher.accept(this);
    }
  }

  public TableId source() {
    return source;
  }

  public TableId target() {
    return target;
  }

  public @Nullable TableDefinition definition() {
    return definition;
  }

  public Layout layout() {
    if (layout == null) {
      layout = Layout.of(requireNonNull(definition));
    }
    return layout;
  }

  public Mapping mapping() {
    return mapping;
  }

  public TableShape shape() {
    return mapping.shape();
  }

  public void map(Mapping next) {
    if (!next.equals(mapping)) {
      mapping = next;
      mapper = null;
      watcher.accept(this);
    }
  }

  public RowMapper mapper() {
    if (mapper == null) {
      mapper = new RowMapper(source, layout(), mapping);
    }
    return mapper;
  }

  public Departures departures() {
    return departures;
  }

  public void depart(Departures next) {
    changedIf(!next.equals(departures));
    departures = next;
  }

  /** Returns the explanation for {@code table_status}, or null if there is nothing to explain. */
  public @Nullable String reason() {
    return StatusReason.of(progress, mapping.caveat());
  }

  public SessionDependence dependence() {
    SessionDependence known = dependence;
    if (known == null) {
      known = SessionDependence.of(requireNonNull(definition));
      dependence = known;
    }
    return known;
  }

  public String keySignature() {
    return KeySignature.of(requireNonNull(definition));
  }

  /** For reading; {@link #editProgress} is for changes. */
  public Progress progress() {
    return progress;
  }

  public Progress editProgress() {
    watcher.accept(this);
    return progress;
  }

  /** Whether the stream's changes are applied to it, as they are while it syncs or follows. */
  public boolean takesChanges() {
    return progress.phase().since() != null;
  }

  /** Whether a foreign key of its definition, which it must have, names one of these tables. */
  public boolean refersTo(Set<TableId> parents) {
    return requireNonNull(definition()).foreignKeys().stream()
        .anyMatch(key -> parents.contains(key.parent()));
  }

  /** Whether it waits for a schema record, as it may while it is set aside too. */
  public boolean waiting() {
    return progress.waiting();
  }

  /** Whether it is one of {@link TargetTables#unsettled}. */
  boolean unsettled() {
    return waiting()
        || departures.unindexed()
        || departures.virtualDropped()
        || (takesChanges() && (!progress.copied() || progress.mayHoldOwnRows()));
  }

  /** Whether it is neither released nor unwritten. */
  public boolean replicated() {
    return progress.replicated();
  }

  public boolean unwritten() {
    return progress.phase() instanceof Phase.Unwritten;
  }

  public boolean confirmed() {
    return confirmed;
  }

  /**
   * Whether the chunk was read with this table's column layout, and the table has taken changes
   * since the chunk's low watermark, so that the stream has written its changed keys.
   */
  public boolean canUse(Message.Chunk chunk) {
    Position since = progress.phase().since();
    return since != null && chunk.since().contains(since) && fits(chunk);
  }

  /** Whether the chunk was read with this table's column layout. */
  public boolean fits(Message.Chunk chunk) {
    return chunk.fingerprint().equals(mapper().stream().fingerprint())
        && mapper().obstacle() == null;
  }

  /** A table counts as copying until it has its indexes and virtual columns too. */
  public TableState state() {
    boolean incomplete = departures.unindexed() || departures.virtualDropped();
    return incomplete && replicated() && !progress.isSetAside()
        ? TableState.COPYING
        : progress.state();
  }

  /** Marks the table as one whose rows cannot be copied for now. */
  public void setAside(String why) {
    if (!why.equals(loggedReason)) {
      LOG.warn("Setting {} aside, while all other tables flow on. {}", target, why);
      loggedReason = why;
    }
    editProgress().setAside(why);
  }

  public long estimatedRows() {
    return estimatedRows;
  }

  public void estimate(long rows) {
    changedIf(rows != estimatedRows);
    estimatedRows = rows;
  }

  /** Stored for a source connector on the target server, which passes it on to its own sinks. */
  public void lineage(@Nullable Lineage current) {
    changedIf(!Objects.equals(current, lineage));
    lineage = current;
  }

  void define(TableDefinition next, boolean bySchemaRecord) {
    changedIf(!next.equals(definition) || confirmed != bySchemaRecord);
    if (!next.equals(definition)) {
      definition = next;
      layout = null;
      mapper = null;
      dependence = null;
    }
    confirmed = bySchemaRecord;
    if (bySchemaRecord) {
      depart(departures.withOwnIndexes(null, false));
    }
  }
}

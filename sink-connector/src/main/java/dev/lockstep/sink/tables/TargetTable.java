package dev.lockstep.sink.tables;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.schema.SessionDependence;
import dev.lockstep.common.shape.TableShape;
import dev.lockstep.common.stream.Lineage;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.KeyShape;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A target table that this sink owns. It is <em>following</em> while the stream's changes are
 * applied to it, <em>waiting</em> while they are passed over until the next schema record, and
 * <em>released</em> once it is out of scope. A table that is <em>set aside</em> waits if the cause
 * lies in its definition, and is following but not copied if it lies in its values.
 */
public final class TargetTable {

  /**
   * As it is stored.
   *
   * @param definition under the target's names; null until the sink has made or adopted the table
   * @param since from where it has been following; null if it is not
   * @param confirmed whether a schema record has confirmed the definition since the last DDL
   * @param unindexed whether its plain indexes are still to be built
   * @param lineage where the source's table gets its rows, if a sink writes to it; from format 2 on
   * @param shaping null once a schema record has confirmed the definition, and in format 1
   * @param unwritten true for a parent that is not on the target, and is followed only for its
   *     cascades; otherwise null
   * @param mapping null for a table that has all of the stream's columns and rows
   * @param own null if there are none
   */
  public record Saved(
      TableId source,
      @Nullable TableDefinition definition,
      @Nullable Position since,
      boolean released,
      boolean confirmed,
      boolean unindexed,
      long estimatedRows,
      Progress progress,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Lineage lineage,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Shaping shaping,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Boolean unwritten,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Mapping mapping,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable OwnParts own) {}

  private static final Logger LOG = LoggerFactory.getLogger(TargetTable.class);

  private final TableId source;
  private final TableId target;
  private final Progress progress;
  private final boolean unwritten;
  private @Nullable TableDefinition definition;
  private @Nullable Layout layout;
  private volatile @Nullable SessionDependence dependence;
  private @Nullable Position since;
  private boolean released;
  private boolean confirmed;
  private boolean unindexed;
  private long estimatedRows;
  private @Nullable Lineage lineage;
  private volatile @Nullable Shaping shaping;
  private Mapping mapping;
  private @Nullable RowMapper mapper;
  private volatile OwnParts own;
  private @Nullable String loggedReason;
  boolean unsaved;

  public TargetTable(TableId target, Saved saved) {
    this.target = target;
    source = saved.source();
    definition = saved.definition();
    since = saved.since();
    released = saved.released();
    confirmed = saved.confirmed();
    unindexed = saved.unindexed();
    estimatedRows = saved.estimatedRows();
    progress = saved.progress();
    lineage = saved.lineage();
    shaping = saved.shaping();
    unwritten = saved.unwritten() != null;
    mapping = Objects.requireNonNullElse(saved.mapping(), Mapping.WHOLE);
    own = Objects.requireNonNullElse(saved.own(), OwnParts.NONE);
  }

  public Saved saved() {
    return new Saved(
        source,
        definition,
        since,
        released,
        confirmed,
        unindexed,
        estimatedRows,
        progress,
        lineage,
        shaping,
        unwritten ? true : null,
        mapping.equals(Mapping.WHOLE) ? null : mapping,
        own.equals(OwnParts.NONE) ? null : own);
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
      unsaved = true;
    }
  }

  public RowMapper mapper() {
    if (mapper == null) {
      mapper = new RowMapper(source, layout(), mapping);
    }
    return mapper;
  }

  public OwnParts own() {
    return own;
  }

  public void own(OwnParts next) {
    unsaved |= !next.equals(own);
    own = next;
  }

  /** For {@code table_status}. */
  public @Nullable String reason() {
    return progress.reason() != null ? progress.reason() : mapping.caveat();
  }

  public SessionDependence dependence() {
    SessionDependence known = dependence;
    if (known == null) {
      known = SessionDependence.of(requireNonNull(definition));
      dependence = known;
    }
    return known;
  }

  public String keyShape() {
    return KeyShape.of(requireNonNull(definition));
  }

  /** For reading; {@link #editProgress} is for changes. */
  public Progress progress() {
    return progress;
  }

  public Progress editProgress() {
    unsaved = true;
    return progress;
  }

  public boolean following() {
    return since != null;
  }

  /** Whether a foreign key of its definition, which it must have, names one of these tables. */
  public boolean refersTo(Set<TableId> parents) {
    return requireNonNull(definition()).foreignKeys().stream()
        .anyMatch(key -> parents.contains(key.parent()));
  }

  public boolean waiting() {
    return since == null && !released;
  }

  public boolean released() {
    return released;
  }

  /**
   * Whether it is a parent that the target lacks, and that is followed only for its cascades. Such
   * a table counts as released too.
   */
  public boolean unwritten() {
    return unwritten;
  }

  public boolean confirmed() {
    return confirmed;
  }

  /**
   * Whether the chunk was read with this table's column layout, and the table has been following
   * since the chunk's low watermark, so that the stream has written its changed keys.
   */
  public boolean canUse(Message.Chunk chunk) {
    return since != null && chunk.since().contains(since) && fits(chunk);
  }

  /** Whether the chunk was read with this table's column layout. */
  public boolean fits(Message.Chunk chunk) {
    return chunk.fingerprint().equals(mapper().stream().fingerprint())
        && mapper().obstacle() == null;
  }

  public Progress.State state() {
    if (released) {
      return Progress.State.DIVERGED;
    }
    return (unindexed || virtualDropped()) && !progress.isSetAside()
        ? Progress.State.COPYING
        : progress.state();
  }

  public @Nullable Shaping shaping() {
    return shaping;
  }

  public void shaping(@Nullable Shaping next) {
    unsaved |= !Objects.equals(next, shaping);
    shaping = next;
  }

  public boolean altering() {
    Shaping current = shaping;
    return current != null && current.altering();
  }

  public boolean virtualDropped() {
    Shaping current = shaping;
    return current != null && current.virtualDropped();
  }

  /** Marks the table as one whose rows cannot be copied for now. */
  public void setAside(String why) {
    if (!why.equals(loggedReason)) {
      LOG.warn("Setting {} aside, while all other tables flow on. {}", target, why);
      loggedReason = why;
    }
    editProgress().setAside(why);
  }

  public boolean unindexed() {
    return unindexed;
  }

  public void unindexed(boolean deferred) {
    unindexed = deferred;
    unsaved = true;
  }

  public long estimatedRows() {
    return estimatedRows;
  }

  public void estimate(long rows) {
    unsaved |= rows != estimatedRows;
    estimatedRows = rows;
  }

  /** Stored for a source connector on the target server, which passes it on to its own sinks. */
  public void lineage(@Nullable Lineage current) {
    unsaved |= !Objects.equals(current, lineage);
    lineage = current;
  }

  void define(TableDefinition next, boolean bySchemaRecord) {
    unsaved |= !next.equals(definition) || confirmed != bySchemaRecord;
    if (!next.equals(definition)) {
      definition = next;
      layout = null;
      mapper = null;
      dependence = null;
    }
    confirmed = bySchemaRecord;
    if (bySchemaRecord) {
      shaping(null);
    }
  }

  public void follow(Position from) {
    since = from;
    released = false;
    progress.setAside(null);
    unsaved = true;
  }

  /**
   * Takes no chunk that was begun before this point. Such a chunk leaves out the keys that changed
   * while it was read, and those changes were written in a shape that is about to end.
   */
  public void refuseChunksBefore(Position here) {
    since = here;
    unsaved = true;
  }

  public void markAwaitingSchema(String why) {
    markAwaitingSchema(why, CopyCause.UNKNOWN);
  }

  public void markAwaitingSchema(String why, CopyCause cause) {
    since = null;
    released = false;
    editProgress().copyAgain(why, cause);
  }

  void release() {
    markAwaitingSchema("It is no longer replicated, and is left as it was.");
    released = true;
    progress.setAside(null);
  }
}

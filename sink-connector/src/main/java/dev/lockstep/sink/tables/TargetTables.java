package dev.lockstep.sink.tables;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.position.Position;
import dev.lockstep.common.schema.Cascades;
import dev.lockstep.common.table.DatabaseRename;
import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The tables that this sink owns, and the rules that tie them together. */
public final class TargetTables {
  private static final Logger LOG = LoggerFactory.getLogger(TargetTables.class);

  private final Map<TableId, TargetTable> byTarget = new TreeMap<>();
  private final Map<TableId, TargetTable> bySource = new HashMap<>();
  public final Set<TableId> added = new HashSet<>();
  public final Set<TableId> removed = new HashSet<>();
  private @Nullable Cascades cascades;

  public Collection<TargetTable> all() {
    return byTarget.values();
  }

  /** The table that the source's changes go to, unless it is released. */
  public @Nullable TargetTable of(TableId source) {
    return bySource.get(source);
  }

  public @Nullable TargetTable at(TableId target) {
    return byTarget.get(target);
  }

  /** Under the target's names. */
  public Cascades cascades() {
    if (cascades == null) {
      cascades =
          new Cascades(
              bySource.values().stream()
                  .map(TargetTable::definition)
                  .filter(Objects::nonNull)
                  .toList(),
              table -> byTarget.containsKey(table) ? byTarget.get(table).source() : table);
    }
    return cascades;
  }

  /** Takes a target name for a source table, which then waits for its definition. */
  public TargetTable claim(TableId source, TableId target, String why) {
    TargetTable replica = claimNew(source, target, why);
    copyDescendantsAgain(replica);
    return replica;
  }

  /** As {@link #claim}, for a table that has had no rows, and so has begun no cascade. */
  public TargetTable claimNew(TableId source, TableId target, String why) {
    TargetTable replica = byTarget.get(target);
    if (replica == null || !replica.source().equals(source)) {
      TableDefinition held = null;
      if (replica != null) {
        held = replica.definition();
        bySource.remove(replica.source(), replica);
      }
      replica =
          add(
              target,
              new TargetTable.Saved(
                  source, held, null, false, false, false, 0, new Progress(), null));
    }
    bySource.put(source, replica);
    if (replica.definition() != null) {
      // It may have been released, and its foreign keys with it.
      cascades = null;
    }
    replica.markAwaitingSchema(why);
    return replica;
  }

  /** Passes over the table's changes until a schema record, after which it is copied again. */
  public void markAwaitingSchema(TargetTable replica, String why) {
    replica.markAwaitingSchema(why);
    copyDescendantsAgain(replica);
  }

  /** Applies the table's changes from here on, and needs all of its rows. */
  public void follow(TargetTable replica, TableDefinition definition, Position from) {
    define(replica, definition, true);
    replica.follow(from);
    // Cascades that began at this table, or led through it, were missed until now.
    copyDescendantsAgain(replica);
  }

  /** Applies the table's changes from here on; it is empty on the source too. */
  public void followNew(TargetTable replica, TableDefinition definition, Position from) {
    define(replica, definition, false);
    replica.follow(from);
    replica.editProgress().createdInStream();
  }

  public void define(TargetTable replica, TableDefinition definition, boolean bySchemaRecord) {
    TableDefinition old = replica.definition();
    boolean sameKeys = definition.foreignKeys().equals(old == null ? List.of() : old.foreignKeys());
    // A parent's indexes decide the order in which its children's keys act.
    boolean isParent = cascades != null && !cascades.from(replica.target()).isEmpty();
    if (!sameKeys || (isParent && !definition.equals(old))) {
      cascades = null;
    }
    replica.define(definition, bySchemaRecord);
  }

  /**
   * Copies those tables again that a waiting parent's changes could reach, as they are passed over.
   *
   * @param allKnown whether a parent that is not among these tables is sure not to exist
   */
  public void copyWhatMissesCascades(boolean allKnown) {
    for (TargetTable child : all()) {
      if (child.following()
          && requireNonNull(child.definition()).foreignKeys().stream()
              .filter(ForeignKey::cascades)
              .map(key -> at(key.parent()))
              .anyMatch(parent -> parent == null ? !allKnown : parent.waiting())) {
        child
            .editProgress()
            .copyAgain("A cascade could reach it from a table that waits for a copy.");
        copyDescendantsAgain(child);
      }
    }
  }

  public void copyDescendantsAgain(TargetTable replica) {
    copyDescendantsAgain(
        replica, "A cascade could reach it through " + replica.target() + ", which is not whole.");
  }

  public void copyDescendantsAgain(TargetTable replica, String why) {
    for (TableId table : cascades().descendants(replica.target())) {
      TargetTable descendant = byTarget.get(table);
      if (descendant != null && descendant.following()) {
        descendant.editProgress().copyAgain(why);
      }
    }
  }

  public void release(TargetTable replica) {
    if (replica.definition() == null) {
      remove(replica);
    } else if (!replica.released()) {
      LOG.warn("{} is no longer replicated, and is left as it is", replica.target());
      replica.release();
      bySource.remove(replica.source(), replica);
      cascades = null;
    }
  }

  public void remove(TargetTable replica) {
    byTarget.remove(replica.target());
    bySource.remove(replica.source(), replica);
    if (!added.remove(replica.target())) {
      removed.add(replica.target());
    }
    cascades = null;
  }

  /** Gives tables new source names, all at once, with all that is known about their rows. */
  public void rename(Map<TargetTable, TableId> newNames, DatabaseRename rename) {
    newNames.keySet().forEach(this::remove);
    newNames.forEach(
        (replica, source) -> {
          TargetTable.Saved old = replica.saved();
          add(
              rename.apply(source),
              new TargetTable.Saved(
                  source,
                  old.definition(),
                  old.since(),
                  false,
                  false,
                  old.unindexed(),
                  old.estimatedRows(),
                  old.progress(),
                  old.lineage()));
        });
    cascades = null;
  }

  private TargetTable add(TableId target, TargetTable.Saved saved) {
    if (!byTarget.containsKey(target)) {
      added.add(target);
    }
    TargetTable replica = put(target, saved);
    replica.unsaved = true;
    return replica;
  }

  public TargetTable put(TableId target, TargetTable.Saved saved) {
    TargetTable replica = new TargetTable(target, saved);
    byTarget.put(target, replica);
    if (!saved.released()) {
      bySource.put(saved.source(), replica);
    }
    return replica;
  }
}

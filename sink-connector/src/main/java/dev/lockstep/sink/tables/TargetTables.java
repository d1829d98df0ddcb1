package dev.lockstep.sink.tables;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.position.Position;
import dev.lockstep.common.schema.Cascades;
import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The tables that this sink owns, and the rules that tie them together. */
public final class TargetTables {
  private static final Logger LOG = LoggerFactory.getLogger(TargetTables.class);

  /** A name can be among both the removed and the added; it is removed first. */
  public record Unsaved(Set<TableId> removed, Set<TableId> added, List<TargetTable> changed) {
    public boolean isEmpty() {
      return removed.isEmpty() && changed.isEmpty();
    }

    public List<TableId> names() {
      return Stream.concat(removed.stream(), changed.stream().map(TargetTable::target)).toList();
    }
  }

  private final TableIndex index = new TableIndex();
  private final Map<TableId, TargetTable> bySource = new HashMap<>();
  private final Map<TableId, TargetTable> unwritten = new HashMap<>();
  private final Set<TableId> added = new HashSet<>();
  private final Set<TableId> removed = new HashSet<>();
  private final Set<TargetTable> cascadedThrough = Collections.newSetFromMap(new WeakHashMap<>());

  public Collection<TargetTable> all() {
    return index.all();
  }

  /**
   * The tables that do more than follow the stream: they wait, are being copied, may hold rows of
   * their own, or lack indexes or virtual columns for now. Usually there are none.
   */
  public List<TargetTable> unsettled() {
    return index.unsettled();
  }

  /** The tables with a foreign key that names one of these target tables. */
  public List<TargetTable> childrenOf(Collection<TableId> parents) {
    return index.childrenOf(parents);
  }

  /** The names of all tables but the released ones. */
  public Set<TableId> replicatedNames() {
    return all().stream()
        .filter(table -> table.replicated())
        .map(TargetTable::target)
        .collect(Collectors.toSet());
  }

  /** Whether the name is among the {@link #replicatedNames}. */
  public boolean replicates(TableId target) {
    TargetTable table = at(target);
    return table != null && table.replicated();
  }

  /** What the next commit has to store. */
  public Unsaved unsaved() {
    return new Unsaved(Set.copyOf(removed), Set.copyOf(added), index.unsaved());
  }

  public void markSaved() {
    removed.clear();
    added.clear();
    index.markSaved();
  }

  /** The table that the source's changes go to, unless it is released. */
  public @Nullable TargetTable of(TableId source) {
    return bySource.get(source);
  }

  public @Nullable TargetTable at(TableId target) {
    return index.at(target);
  }

  /**
   * The {@linkplain TargetTable#unwritten unwritten} parent whose cascades the source's changes
   * run.
   */
  public @Nullable TargetTable unwritten(TableId source) {
    return unwritten.get(source);
  }

  /** Follows a table for the cascades that it begins, without writing it. */
  public void followUnwritten(TableId source, TableDefinition definition) {
    Progress progress = new Progress(new Phase.Unwritten());
    progress.remark("It is not written. The sink only runs its cascades.");
    define(add(new TargetTable(source, definition.id(), progress)), definition, true);
  }

  /** Compares the rows that a following table has with the source's, in place of a copy. */
  public void reconcile(TargetTable table) {
    table.editProgress().reconcile(!cascades().leadingTo(table.target()).isEmpty());
  }

  /** A cascade may have changed the table's rows unseen. */
  public void doubt(TargetTable table) {
    table.editProgress().missChange();
    if (table.progress().reconciling()
        && cascades().mayRestartCopyOf(requireNonNull(table.definition()))) {
      // Cascades would undo a comparison in chunks without end. The source sends it in one piece.
      table
          .editProgress()
          .copyAgain("Cascades changed it while it was being reconciled.", CopyCause.MISSED_CHANGE);
    } else {
      table.editProgress().doubt();
    }
  }

  /** A cascade has followed the table's rows to their children. */
  public void cascadedThrough(TargetTable table) {
    cascadedThrough.add(table);
  }

  /**
   * A checksum has found the table right or wrong. If wrong, so may be what cascades made of it.
   */
  public void judged(TargetTable table, boolean right) {
    if (cascadedThrough.remove(table) && !right) {
      descendantsTakingChanges(table).stream()
          .filter(child -> !child.equals(table))
          .forEach(this::doubt);
    }
  }

  /** Under the target's names. */
  public Cascades cascades() {
    return index.cascades();
  }

  /** Takes a target name for a source table, which then waits for its definition. */
  public TargetTable claim(TableId source, TableId target, String why) {
    return claim(source, target, why, CopyCause.UNKNOWN);
  }

  public TargetTable claim(TableId source, TableId target, String why, CopyCause cause) {
    TargetTable table = claimNew(source, target, why, cause);
    copyDescendantsAgain(table, cause);
    return table;
  }

  /** As {@link #claim}, for a table that has had no rows, and so has begun no cascade. */
  public TargetTable claimNew(TableId source, TableId target, String why, CopyCause cause) {
    TargetTable table = at(target);
    if (table != null && table.unwritten()) {
      remove(table);
      table = null;
    }
    if (table == null) {
      table = add(new TargetTable(source, target, new Progress(new Phase.Waiting(OldRows.OWN))));
    } else if (!table.source().equals(source)) {
      // The source's own DDL accounts for the rows that the name's earlier table has left here.
      boolean accountedFor = cause == CopyCause.EXPLAINED && !table.progress().mayHoldOwnRows();
      bySource.remove(table.source(), table);
      table = add(table.takenOverBy(source));
      if (accountedFor) {
        table.editProgress().nothingToSave();
      }
    }
    bySource.put(source, table);
    // If the table was released, its cascades count again.
    Progress progress = table.editProgress();
    index.relink(table, () -> progress.awaitSchema(why, cause));
    return table;
  }

  /** Passes over the table's changes until a schema record, after which it is copied again. */
  public void awaitSchema(TargetTable table, String why) {
    awaitSchema(table, why, CopyCause.UNKNOWN);
  }

  public void awaitSchema(TargetTable table, String why, CopyCause cause) {
    table.editProgress().awaitSchema(why, cause);
    copyDescendantsAgain(table, cause);
  }

  /** Passes over the table's changes until a schema record shows that it can be replicated. */
  public void setAside(TargetTable table, String why) {
    if (table.takesChanges()) {
      awaitSchema(table, why);
    }
    table.setAside(why);
  }

  /** The table has missed changes, and may have missed their {@code cascades} too. */
  public void setAsideUntilCopied(TargetTable table, String why, boolean cascades) {
    table.editProgress().copyAgain(why, CopyCause.UNKNOWN);
    table.setAside(why);
    if (cascades) {
      copyDescendantsAgain(table);
    }
  }

  /**
   * Sets aside each table that a cascade can reach from one whose changes are passed over for now.
   */
  public void setAsideDescendants() {
    for (TargetTable parent : unsettled()) {
      if (parent.waiting() && parent.progress().isSetAside()) {
        for (TargetTable child : descendantsTakingChanges(parent)) {
          setAside(
              child,
              "Foreign keys cascade to it from %s, which is set aside. It comes back with that table."
                  .formatted(parent.target()));
        }
      }
    }
  }

  /** Releases a table that still changes on the source, where its cascades go on unseen. */
  public void releaseOutOfScope(TargetTable table) {
    if (!table.replicated()) {
      return;
    }
    for (TargetTable child : descendantsTakingChanges(table)) {
      child
          .editProgress()
          .awaitSchema(
              "A foreign key cascades to it from a table out of scope.", CopyCause.UNKNOWN);
    }
    release(table);
  }

  /** Applies the table's changes from here on, and needs all of its rows. */
  public void follow(TargetTable table, TableDefinition definition, Position from) {
    define(table, definition, true);
    table.editProgress().takeChangesFrom(from);
    // Cascades that began at this table, or led through it, were missed while it was waiting.
    copyDescendantsAgain(table);
  }

  /** Applies the table's changes from here on; it is empty on the source too. */
  public void followNew(TargetTable table, TableDefinition definition, Position from) {
    define(table, definition, false);
    table.editProgress().takeChangesFrom(from);
    table.editProgress().createdInStream();
  }

  public void define(TargetTable table, TableDefinition definition, boolean bySchemaRecord) {
    index.relink(table, () -> table.define(definition, bySchemaRecord));
  }

  /**
   * Marks for a new copy each table that a cascade from a waiting table could reach. A waiting
   * table's changes are skipped, and so are their cascades.
   *
   * @param allKnown whether a parent that is not among these tables is sure not to exist
   */
  public void recopyChildrenOfWaitingTables(boolean allKnown) {
    List<TableId> waiting =
        unsettled().stream().filter(TargetTable::waiting).map(TargetTable::target).toList();
    for (TargetTable child : allKnown ? childrenOf(waiting) : all()) {
      if (child.takesChanges()
          && requireNonNull(child.definition()).foreignKeys().stream()
              .filter(ForeignKey::cascades)
              .map(key -> at(key.parent()))
              .anyMatch(parent -> parent == null ? !allKnown : parent.waiting())) {
        child
            .editProgress()
            .copyAgain(
                "A cascade could reach it from a table that waits for a copy.",
                CopyCause.MISSED_CHANGE);
        copyDescendantsAgain(child);
      }
    }
  }

  /** Whether a cascade can reach the table from one whose changes are being passed over. */
  public boolean hasWaitingAncestor(TargetTable table) {
    return cascades().ancestors(table.target()).stream()
        .map(this::at)
        .anyMatch(parent -> parent != null && parent.waiting());
  }

  public void copyDescendantsAgain(TargetTable parent) {
    copyDescendantsAgain(parent, CopyCause.MISSED_CHANGE);
  }

  /** Only DDL accounts for what differs in the descendants as it does for the parent. */
  private void copyDescendantsAgain(TargetTable parent, CopyCause ofParent) {
    CopyCause cause = ofParent == CopyCause.EXPLAINED ? ofParent : CopyCause.MISSED_CHANGE;
    descendantsTakingChanges(parent)
        .forEach(child -> child.editProgress().copyAgain(reachedThrough(parent), cause));
  }

  /** Why a descendant of the table must be copied again. */
  public static String reachedThrough(TargetTable parent) {
    return "A cascade could reach it through " + parent.target() + ", whose copy is incomplete.";
  }

  /** The tables that a cascade from this one can reach, and whose changes are applied. */
  public List<TargetTable> descendantsTakingChanges(TargetTable parent) {
    return cascades().descendants(parent.target()).stream()
        .map(this::at)
        .filter(child -> child != null && child.takesChanges())
        .toList();
  }

  public void release(TargetTable table) {
    if (table.definition() == null) {
      remove(table);
    } else if (table.replicated()) {
      LOG.warn("{} is no longer replicated, and is left as it is", table.target());
      index.relink(table, table.editProgress()::release);
      bySource.remove(table.source(), table);
    }
  }

  public void remove(TargetTable table) {
    unwritten.remove(table.source(), table);
    index.remove(table.target());
    bySource.remove(table.source(), table);
    if (!added.remove(table.target())) {
      removed.add(table.target());
    }
  }

  /** Gives tables new source names, all at once, with all that is known about their rows. */
  public void rename(Map<TargetTable, TableId> newNames, RenameRules rename) {
    newNames.keySet().forEach(this::remove);
    newNames.forEach((table, source) -> add(table.renamed(source, rename.apply(source))));
  }

  private TargetTable add(TargetTable table) {
    if (at(table.target()) == null) {
      added.add(table.target());
    }
    enter(table);
    index.changed(table);
    return table;
  }

  /** Takes in a table that is stored already. */
  public TargetTable put(TableId target, StoredTable stored) {
    return enter(new TargetTable(target, stored));
  }

  private TargetTable enter(TargetTable table) {
    index.put(table);
    if (table.replicated()) {
      bySource.put(table.source(), table);
    } else if (table.unwritten()) {
      unwritten.put(table.source(), table);
    }
    return table;
  }
}

package dev.lockstep.sink.tables;

import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Every way in which the table on the target may differ from its stored definition. A departure is
 * committed before the DDL that causes it, so that a restart does not blame the target's owner.
 *
 * @param ownColumns the columns that the owner has added
 * @param notedIndexes the indexes that the owner had added when the sink last changed the table;
 *     null once a schema record has confirmed the definition, and in format 1
 * @param indexesToRestore the clauses of the owner's indexes, while the table is being rebuilt
 * @param altering whether the sink has begun to create the table, or to alter it towards the
 *     source's definition
 * @param virtualDropped whether the table's last virtual columns may be missing
 * @param unindexed whether the table's plain indexes are still to be built
 */
public record Departures(
    List<String> ownColumns,
    @Nullable List<String> notedIndexes,
    List<String> indexesToRestore,
    boolean altering,
    boolean virtualDropped,
    boolean unindexed) {
  public static final Departures NONE =
      new Departures(List.of(), null, List.of(), false, false, false);

  /** The stored field {@code shaping}. Its components' names are part of the format. */
  public record StoredChange(List<String> ownerIndexes, boolean altering, boolean virtualDropped) {}

  /** The stored field {@code own}. Its components' names are part of the format. */
  public record StoredParts(List<String> columns, List<String> indexesToRestore) {}

  static Departures read(
      boolean unindexed, @Nullable StoredChange change, @Nullable StoredParts parts) {
    return new Departures(
        parts == null ? List.of() : parts.columns(),
        change == null ? null : change.ownerIndexes(),
        parts == null ? List.of() : parts.indexesToRestore(),
        change != null && change.altering(),
        change != null && change.virtualDropped(),
        unindexed);
  }

  @Nullable StoredChange storedChange() {
    return notedIndexes == null ? null : new StoredChange(notedIndexes, altering, virtualDropped);
  }

  @Nullable StoredParts storedParts() {
    return ownColumns.isEmpty() && indexesToRestore.isEmpty()
        ? null
        : new StoredParts(ownColumns, indexesToRestore);
  }

  /** The owner's indexes as they were last noted; empty if none were. */
  public List<String> ownIndexes() {
    return Objects.requireNonNullElse(notedIndexes, List.of());
  }

  public Departures withOwnColumns(List<String> names) {
    return new Departures(
        names, notedIndexes, indexesToRestore, altering, virtualDropped, unindexed);
  }

  /** Notes the owner's indexes of a table that has all its columns. Null forgets the note. */
  public Departures withOwnIndexes(@Nullable List<String> names, boolean beingAltered) {
    return new Departures(ownColumns, names, indexesToRestore, beingAltered, false, unindexed);
  }

  public Departures withIndexesToRestore(List<String> clauses) {
    return new Departures(ownColumns, notedIndexes, clauses, altering, virtualDropped, unindexed);
  }

  public Departures withVirtualDropped(boolean dropped) {
    return new Departures(ownColumns, ownIndexes(), indexesToRestore, altering, dropped, unindexed);
  }

  public Departures withUnindexed(boolean deferred) {
    return new Departures(
        ownColumns, notedIndexes, indexesToRestore, altering, virtualDropped, deferred);
  }
}

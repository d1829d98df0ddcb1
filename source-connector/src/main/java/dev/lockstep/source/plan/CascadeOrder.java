package dev.lockstep.source.plan;

import dev.lockstep.common.schema.Cascades;
import dev.lockstep.common.table.TableId;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Which copies must wait for others, because of the cascades between their tables. */
final class CascadeOrder {
  private final SchemaCache tables;

  CascadeOrder(SchemaCache tables) {
    this.tables = tables;
  }

  /** A sink can apply a cascade only through fully copied tables, so ancestors are copied first. */
  boolean awaitsAncestor(TableScan scan, List<TableScan> others) {
    if (scan.kind() != TableScan.Kind.COPY) {
      return false;
    }
    Cascades cascades = tables.cascades();
    Set<TableId> above = new HashSet<>(cascades.ancestors(scan.table()));
    above.removeAll(cascades.descendants(scan.table()));
    return !above.isEmpty()
        && others.stream()
            .anyMatch(
                other ->
                    other.kind() == TableScan.Kind.COPY
                        && !other.stalled
                        && above.contains(other.table()));
  }

  /** The tables of a cascade cycle may be read together, so they have one worker at a time. */
  boolean isCycleBeingCopied(TableScan scan, Stream<TableScan> others) {
    Set<TableId> cycle =
        scan.kind() == TableScan.Kind.COPY ? tables.cascades().cycleWith(scan.table()) : Set.of();
    return !cycle.isEmpty()
        && others.anyMatch(
            other ->
                other.busy
                    && other.kind() == TableScan.Kind.COPY
                    && (cycle.contains(other.table()) || other.table().equals(scan.table())));
  }
}

package dev.lockstep.sink.mysql.write;

import dev.lockstep.common.schema.Cascades;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.destination.WriteReport;
import dev.lockstep.sink.tables.TargetTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A parent's deleted rows, whose cascades wait so that they can run together. Later changes to the
 * parent's descendants are held back until the cascades have run.
 *
 * <p>A row that joins has its cascade run before the changes that are held back, although the
 * source ran it after them. So it joins only if its cascade is sure to reach none of their rows.
 */
final class PendingCascade {
  private final TargetTable parent;
  private final Cascades cascades;
  private final Set<TableId> descendants;
  private final List<Row> deleted = new ArrayList<>();
  private final List<RowChange> heldBack = new ArrayList<>();
  private final Map<TargetTable, List<References>> references = new HashMap<>();

  /** How many of the changes that are held back have been noted in {@link #references}. */
  private int noted;

  PendingCascade(TargetTable parent, Row first, Cascades cascades) {
    this.parent = parent;
    this.cascades = cascades;
    this.descendants = cascades.descendants(parent.target());
    deleted.add(first);
  }

  TargetTable parent() {
    return parent;
  }

  Set<TableId> descendants() {
    return descendants;
  }

  List<Row> deleted() {
    return deleted;
  }

  List<RowChange> heldBack() {
    return heldBack;
  }

  /** Takes a change to a descendant. It must begin no cascade itself. */
  void holdBack(RowChange change) {
    heldBack.add(change);
  }

  /** Takes another deleted row of the parent, or returns false if the cascades must run first. */
  boolean join(Row row, WriteReport report) {
    for (; noted < heldBack.size(); noted++) {
      if (!note(heldBack.get(noted), report)) {
        return false;
      }
    }
    for (List<References> ofChild : references.values()) {
      for (References each : ofChild) {
        if (each.mayReferTo(row)) {
          return false;
        }
      }
    }
    deleted.add(row);
    return true;
  }

  /** Returns false if the change's images cannot show which cascades reach its row. */
  private boolean note(RowChange change, WriteReport report) {
    TargetTable child = change.table();
    List<References> ofChild = references.computeIfAbsent(child, this::directReferences);
    if (ofChild.isEmpty() || !report.isWhole(child)) {
      return false;
    }
    // A delete by key ends the same after a cascade that has reached the row and stopped there.
    if (change.after() != null
        || child.layout().key().isEmpty()
        || !cascades.from(child.target()).isEmpty()) {
      for (References each : ofChild) {
        each.note(change.before());
        each.note(change.after());
      }
    }
    return true;
  }

  /** One for each foreign key to the parent; none if a cascade can come through another table. */
  private List<References> directReferences(TargetTable child) {
    List<References> found = new ArrayList<>();
    for (Cascades.Edge edge : cascades.leadingTo(child.target())) {
      if (descendants.contains(edge.key().parent())) {
        return List.of();
      } else if (edge.child().equals(child.target())
          && edge.key().parent().equals(parent.target())) {
        found.add(new References(edge.key(), parent.layout(), child.layout()));
      }
    }
    return found;
  }
}

package dev.lockstep.sink.mysql.write;

import dev.lockstep.common.schema.Cascades;
import dev.lockstep.common.shape.Condition;
import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.sink.destination.WriteReport;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the tables that a cascade may have changed through rows which a filter hides, and which the
 * sink therefore could not follow.
 */
final class HiddenCascades {
  /** Rows of a table that a cascade deleted, or in which it assigned these columns. */
  private record Effect(TargetTable table, Set<Integer> assigned, boolean toNull) {
    boolean deletes() {
      return assigned.isEmpty();
    }
  }

  private final TargetTables tables;
  private final Orphans orphans;
  private final WriteReport report;
  private final Set<Effect> effects = new LinkedHashSet<>();

  HiddenCascades(TargetTables tables, Orphans orphans, WriteReport report) {
    this.tables = tables;
    this.orphans = orphans;
    this.report = report;
  }

  /** Notes a step that cascades further. */
  void note(CascadeStep step) {
    if (step.child().shape().filter() != null) {
      effects.add(new Effect(step.child(), step.assigned(), step.setsNull()));
    }
  }

  /** Reports the tables to reconcile, once the cascade has run on the rows that the target has. */
  void report() {
    List.copyOf(effects).forEach(this::follow);
  }

  private void follow(Effect effect) {
    for (Cascades.Edge edge : tables.cascades().from(effect.table().target())) {
      TargetTable child = tables.at(edge.child());
      Effect next = child == null || !child.takesChanges() ? null : through(edge, effect, child);
      if (next == null) {
        continue;
      }
      if (mayEnterFilter(next)
          || (effect.table().shape().filter() != null
              && orphans.exist(effect.table(), next.table(), edge))) {
        report.needsReconciling(next.table());
        tables.descendantsTakingChanges(next.table()).forEach(report::needsReconciling);
      } else if (next.table().shape().filter() != null && effects.add(next)) {
        follow(next);
      }
    }
  }

  /** Null if the foreign key does not act on this effect. */
  private static @Nullable Effect through(Cascades.Edge edge, Effect effect, TargetTable child) {
    List<Integer> referenced = effect.table().layout().positionsOf(edge.key().parentColumns());
    List<Integer> columns = child.layout().positionsOf(edge.key().columns());
    ForeignKey.Action action = effect.deletes() ? edge.key().onDelete() : edge.onUpdate();
    Set<Integer> handedDown =
        IntStream.range(0, Math.min(referenced.size(), columns.size()))
            .filter(i -> effect.assigned().contains(referenced.get(i)))
            .mapToObj(columns::get)
            .collect(Collectors.toSet());
    if (action == ForeignKey.Action.NONE || (!effect.deletes() && handedDown.isEmpty())) {
      return null;
    }
    return action == ForeignKey.Action.SET_NULL
        ? new Effect(child, Set.copyOf(columns), true)
        : new Effect(child, handedDown, effect.toNull());
  }

  private static boolean mayEnterFilter(Effect effect) {
    Condition filter = effect.table().shape().filter();
    return filter != null
        && (!effect.toNull() || filter.asksForNull())
        && !Collections.disjoint(
            effect.assigned(), effect.table().layout().positionsOf(filter.columns()));
  }
}

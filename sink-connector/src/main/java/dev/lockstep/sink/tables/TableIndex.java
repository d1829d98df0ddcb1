package dev.lockstep.sink.tables;

import dev.lockstep.common.schema.Cascades;
import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds a sink's tables by name, by state and by foreign key. It keeps a commit and a DDL statement
 * from passing over all tables, of which there may be tens of thousands.
 */
final class TableIndex {

  private final Map<TableId, TargetTable> byTarget = new TreeMap<>();
  private final Map<TableId, TargetTable> unsaved = new TreeMap<>();

  /** Every table that was unsettled at the last commit, or has changed since. */
  private final Map<TableId, TargetTable> perhapsUnsettled = new TreeMap<>();

  private final Map<TableId, Set<TargetTable>> byParent = new HashMap<>();
  private final Cascades cascades = new Cascades(this::sourceOf);

  Collection<TargetTable> all() {
    return byTarget.values();
  }

  @Nullable TargetTable at(TableId target) {
    return byTarget.get(target);
  }

  private TableId sourceOf(TableId target) {
    TargetTable table = at(target);
    return table == null ? target : table.source();
  }

  /** Adds a table in place of any other of its name. */
  void put(TargetTable table) {
    remove(table.target());
    byTarget.put(table.target(), table);
    if (table.unsettled()) {
      perhapsUnsettled.put(table.target(), table);
    }
    table.watch(this::changed);
    link(table);
  }

  void remove(TableId target) {
    TargetTable table = byTarget.remove(target);
    if (table != null) {
      table.watch(gone -> {});
      unsaved.remove(target);
      perhapsUnsettled.remove(target);
      unlink(table);
    }
  }

  void changed(TargetTable table) {
    unsaved.put(table.target(), table);
    perhapsUnsettled.put(table.target(), table);
  }

  /** Makes a change to a table's definition, or to whether the sink runs its cascades. */
  void relink(TargetTable table, Runnable change) {
    boolean held = table.equals(at(table.target()));
    if (held) {
      unlink(table);
    }
    change.run();
    if (held) {
      link(table);
    }
  }

  private void link(TargetTable table) {
    parentsOf(table)
        .forEach(parent -> byParent.computeIfAbsent(parent, none -> new HashSet<>()).add(table));
    TableDefinition definition = table.definition();
    if (definition != null && (table.replicated() || table.unwritten())) {
      cascades.put(table.target(), definition);
    }
  }

  private void unlink(TargetTable table) {
    parentsOf(table)
        .forEach(
            parent ->
                byParent.computeIfPresent(
                    parent,
                    (same, children) ->
                        children.remove(table) && children.isEmpty() ? null : children));
    cascades.remove(table.target());
  }

  private static Stream<TableId> parentsOf(TargetTable table) {
    return Stream.ofNullable(table.definition())
        .flatMap(definition -> definition.foreignKeys().stream())
        .map(ForeignKey::parent);
  }

  List<TargetTable> unsaved() {
    return List.copyOf(unsaved.values());
  }

  void markSaved() {
    unsaved.values().stream()
        .filter(table -> !table.unsettled())
        .forEach(table -> perhapsUnsettled.remove(table.target()));
    unsaved.clear();
  }

  List<TargetTable> unsettled() {
    return perhapsUnsettled.values().stream().filter(TargetTable::unsettled).toList();
  }

  List<TargetTable> childrenOf(Collection<TableId> parents) {
    return parents.stream()
        .flatMap(parent -> byParent.getOrDefault(parent, Set.of()).stream())
        .distinct()
        .sorted(Comparator.comparing(TargetTable::target))
        .toList();
  }

  Cascades cascades() {
    return cascades;
  }
}

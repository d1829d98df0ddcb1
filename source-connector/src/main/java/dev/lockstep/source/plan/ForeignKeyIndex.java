package dev.lockstep.source.plan;

import dev.lockstep.common.schema.Cascades;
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
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Finds the foreign keys that concern a table, without a pass over all tables. */
final class ForeignKeyIndex {
  private final Map<TableId, Set<TableId>> childrenByParent = new HashMap<>();
  private volatile Cascades cascades = new Cascades(List.of());
  private boolean cascadesStale;

  /** Notes that a table's definition has come, changed or gone. */
  void replace(TableId table, @Nullable TableDefinition before, @Nullable TableDefinition after) {
    if (Objects.equals(before, after)) {
      return;
    }
    // The order of a parent's cascades depends on its indexes.
    cascadesStale |= !cascades.from(table).isEmpty();
    for (ForeignKey key : keysOf(before)) {
      cascadesStale |= key.cascades();
      childrenByParent.computeIfPresent(
          key.parent(),
          (parent, children) -> children.remove(table) && children.isEmpty() ? null : children);
    }
    for (ForeignKey key : keysOf(after)) {
      cascadesStale |= key.cascades();
      childrenByParent.computeIfAbsent(key.parent(), parent -> new HashSet<>()).add(table);
    }
  }

  /** Brings {@link #cascades} up to date with the replacements so far. */
  void refresh(Function<TableId, @Nullable TableDefinition> definitions) {
    if (cascadesStale) {
      Set<TableId> linked = new HashSet<>(childrenByParent.keySet());
      childrenByParent.values().forEach(linked::addAll);
      cascades = new Cascades(linked.stream().map(definitions).filter(Objects::nonNull).toList());
      cascadesStale = false;
    }
  }

  /** Any thread may call this. */
  Cascades cascades() {
    return cascades;
  }

  List<TableId> childrenOf(Collection<TableId> parents) {
    return parents.stream()
        .flatMap(parent -> childrenByParent.getOrDefault(parent, Set.of()).stream())
        .distinct()
        .toList();
  }

  private static List<ForeignKey> keysOf(@Nullable TableDefinition table) {
    return table == null ? List.of() : table.foreignKeys();
  }
}

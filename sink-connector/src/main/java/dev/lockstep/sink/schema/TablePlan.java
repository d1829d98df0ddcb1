package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.ColumnDefinition;
import dev.lockstep.sink.diff.Alignment;
import dev.lockstep.sink.diff.Definitions;
import dev.lockstep.sink.tables.Mapping;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What a schema record calls for on one table. {@code actual} is the target's table without its
 * {@code ownColumns}, if it exists, and {@code alignment} is null unless that may need to be
 * altered.
 */
record TablePlan(
    Message.Schemas.Table described,
    TableDefinition wanted,
    @Nullable TableDefinition actual,
    Action action,
    @Nullable Alignment alignment,
    Mapping mapping,
    List<String> ownColumns) {
  enum Action {
    KEEP,
    /** The table is used as it is, and its rows are replaced. */
    ADOPT,
    /** It is used as it is, and only the rows that differ are replaced. */
    RECONCILE,
    /**
     * The sink's shape has changed, so its columns are altered in place and its rows reconciled.
     */
    RESHAPE,
    /**
     * It no longer has the source's definition, and is altered in place and copied again: a rebuild
     * would lose the owner's columns, or rows that may exist nowhere else.
     */
    REDEFINE,
    CREATE,
    /** The sink's own table no longer has the source's definition. */
    REBUILD,
    /** {@code force} drops a table that is not the sink's. */
    FORCE,
    REFUSE
  }

  TableId source() {
    return described.definition().id();
  }

  boolean drops() {
    return action == Action.REBUILD || action == Action.FORCE;
  }

  boolean altersColumns() {
    return action == Action.RESHAPE || action == Action.REDEFINE;
  }

  /**
   * The columns whose values an ALTER in place would drop or convert, and that are not withheld.
   */
  List<String> lostColumns() {
    return altersColumns() ? lostColumns(wanted, requireNonNull(actual), mapping) : List.of();
  }

  static List<String> lostColumns(TableDefinition wanted, TableDefinition actual, Mapping mapping) {
    return actual.columns().stream()
        .filter(old -> !old.generated() && !mapping.shape().excluded().contains(old.name()))
        .filter(
            old ->
                wanted.columns().stream()
                    .noneMatch(
                        next ->
                            next.name().equalsIgnoreCase(old.name())
                                && next.type().equals(old.type())
                                && Objects.equals(next.collation(), old.collation())
                                && !next.generated()
                                && (next.nullable() || !old.nullable())))
        .map(ColumnDefinition::name)
        .toList();
  }

  boolean creates() {
    return drops() || action == Action.CREATE;
  }

  boolean encrypts() {
    return Definitions.isEncrypted(wanted)
        && (creates() || !Definitions.isEncrypted(requireNonNull(actual)));
  }

  static List<TablePlan> with(List<TablePlan> plans, Action action) {
    return plans.stream().filter(plan -> plan.action() == action).toList();
  }

  static Map<TableId, @Nullable TableDefinition> definitions(List<TablePlan> plans) {
    Map<TableId, @Nullable TableDefinition> definitions = new TreeMap<>();
    plans.forEach(plan -> definitions.put(plan.wanted().id(), plan.wanted()));
    return definitions;
  }

  /**
   * MySQL checks a foreign key when the second of its tables is created, and the child is the one
   * to be set aside.
   */
  static List<TablePlan> parentsFirst(List<TablePlan> plans) {
    Map<TableId, TablePlan> left = new HashMap<>();
    plans.forEach(plan -> left.put(plan.wanted().id(), plan));
    List<TablePlan> ordered = new ArrayList<>();
    plans.forEach(plan -> addAfterParents(plan.wanted().id(), left, ordered));
    return ordered;
  }

  private static void addAfterParents(
      TableId table, Map<TableId, TablePlan> left, List<TablePlan> ordered) {
    TablePlan plan = left.remove(table);
    if (plan != null) {
      plan.wanted().foreignKeys().forEach(key -> addAfterParents(key.parent(), left, ordered));
      ordered.add(plan);
    }
  }
}

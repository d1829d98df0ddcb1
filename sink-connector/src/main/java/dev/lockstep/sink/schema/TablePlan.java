package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.diff.Definitions;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What a schema record calls for on one table. {@code actual} is the target's table, if it exists.
 */
record TablePlan(
    Message.Schemas.Table described,
    TableDefinition wanted,
    @Nullable TableDefinition actual,
    Action action) {
  enum Action {
    KEEP,
    ADOPT,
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
}

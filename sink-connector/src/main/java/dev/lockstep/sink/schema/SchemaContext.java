package dev.lockstep.sink.schema;

import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.config.TableSelection;
import dev.lockstep.sink.destination.Destination;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.List;
import java.util.Objects;

/**
 * What the planners read: the target, the sink's state and its settings. It has no way to commit.
 *
 * @param selection the sink's tables, with their names folded as the target folds them
 */
record SchemaContext(
    Destination destination,
    SinkState state,
    SinkConfig config,
    TableSelection selection,
    String targetUuid,
    ShapedDdl shapedDdl) {
  TargetSchema schema() {
    return destination.schema();
  }

  TargetTables tables() {
    return state.tables();
  }

  TableId targetOf(TableId source) {
    return selection.rename().apply(source);
  }

  /** The sink's tables among these source tables. */
  List<TargetTable> tablesOf(List<TableId> sources) {
    return sources.stream().map(tables()::of).filter(Objects::nonNull).toList();
  }

  /**
   * Whether the sink replicates this source table. Until the source has listed its tables, only
   * those that the sink already owns count.
   */
  boolean takes(TableId source) {
    TableFilter scope = state.scope();
    return tables().of(source) != null
        || (scope != null && scope.matches(source) && selection.filter().matches(source));
  }

  /** Whether the config has another shape than the last schema record of all tables gave them. */
  boolean hasNewShape() {
    return !Objects.equals(state.shape(), selection.shape().signature());
  }

  /** Whether a sink that has tables must withhold something that they may still hold. */
  boolean awaitsNewShape() {
    return selection.shape().signature() != null && hasNewShape() && !tables().all().isEmpty();
  }

  /** Whether the sink has seen the source's tables, so that it can tell which appear later. */
  boolean followsSchema() {
    return state.selected().hasBaseline() || state.catalogKnown() || !tables().all().isEmpty();
  }

  /** Whether an earlier attempt committed its intent to run this statement. */
  boolean hasBegun(Message.Ddl message) {
    Checkpoint.Intent intent = state.intent();
    return intent != null && intent.txn().equals(message.txn());
  }
}

package dev.lockstep.sink.schema;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.schema.ConstraintNames;
import dev.lockstep.common.table.DatabaseRename;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.diff.Definitions;
import dev.lockstep.sink.tables.TargetTable;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Gives the tables of one record or statement their names on the target. It refuses a name that two
 * tables would get, or that the sink must not write to.
 */
final class TargetNames {
  private final SchemaContext context;
  private final String sourceUuid;
  private final @Nullable TableFilter captured;

  /** The source tables that were checked so far, by their names on the target. */
  private final Map<TableId, TableId> sources = new HashMap<>();

  private final Map<String, ConstraintNames> constraintsByDatabase = new HashMap<>();

  /** {@code captured} is what the source captures; null if that is not known. */
  TargetNames(SchemaContext context, String sourceUuid, @Nullable TableFilter captured) {
    this.context = context;
    this.sourceUuid = sourceUuid;
    this.captured = captured;
  }

  /** The definition under the target's names, those of its parents and constraints included. */
  TableDefinition renamed(TableDefinition source) {
    DatabaseRename rename = context.selection().rename();
    TableDefinition renamed = Definitions.renamed(source, rename);
    String database = renamed.id().database();
    if (!rename.movesTablesInto(database)) {
      return renamed;
    }
    return constraintsByDatabase
        .computeIfAbsent(database, name -> new ConstraintNames(context.schema().constraints(name)))
        .fit(renamed);
  }

  /**
   * Refuses a table whose name on the target is another's.
   *
   * @param leaves whether a table that the sink holds now gives its name up
   */
  void requireOneSource(TableId source, Predicate<TableId> leaves) {
    TableId target = context.targetOf(source);
    TableId other = sources.put(target, source);
    TargetTable holder = context.tables().at(target);
    if (other == null && holder != null && holder.replicated() && !leaves.test(holder.source())) {
      other = holder.source();
    }
    if (other != null && !other.equals(source)) {
      throw new Refusal(
          "The source's tables %s and %s would both become %s. Nothing was written. Change database.rename or table.rename, or exclude one of them. To read several shards as one, give each a database and join them in a view."
              .formatted(other, source, target));
    }
  }

  /** Refuses a table that would lie in the state database, or that the source would capture. */
  void requireFree(TableId source) {
    TableId target = context.targetOf(source);
    NameCase nameCase = context.selection().rename().target();
    if (target.database().equals(nameCase.fold(context.config().stateDatabase()))) {
      throw new Refusal(
          "Table %s would lie in the sink's state database. Nothing was written. Change state.database or database.rename."
              .formatted(target));
    } else if (captured != null
        && captured.matches(target)
        && sourceUuid.equals(context.targetUuid())) {
      throw new Refusal(
          "The target is the source's own server, and %s is among the tables that the source captures. Nothing was written. Point database.hostname at another server, or set database.rename."
              .formatted(target));
    }
  }
}

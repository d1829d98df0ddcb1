package dev.lockstep.sink.schema;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.schema.ConstraintNames;
import dev.lockstep.common.stream.Lineage;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.RenameRules;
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
    RenameRules rename = context.selection().rename();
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

    if (target.database().equals(nameCase().fold(context.config().stateDatabase()))) {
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

  /**
   * Why writing to the table might close a replication cycle, since the stream comes from it; null
   * if it cannot.
   *
   * @param takesOver whether the table exists, and the sink is not writing to it yet
   */
  @Nullable String cycleThrough(WantedDefinition wanted, boolean takesOver) {
    Lineage lineage = wanted.described().lineage();
    TableId target = wanted.target();
    if (lineage == null) {
      return null;
    }
    for (Lineage.Ancestor ancestor : lineage.ancestors()) {
      if (ancestor.serverUuid().equals(context.targetUuid())
          && nameCase().fold(ancestor.table()).equals(target)) {
        return "The source's table %s is itself a copy of target table %s, by way of sink '%s', so writing to it would close a replication cycle. Nothing was written. Point database.hostname at another server, set database.rename, or exclude the table. To reverse the direction for good, use lockstep cutover --reverse, or run lockstep release --sink '%3$s' and restart this task."
            .formatted(wanted.source(), target, ancestor.sink());
      }
    }
    if (lineage.hidden() && takesOver) {
      return "Target table %s exists, and may be where the source's table %s comes from: a sink writes to that table or to one before it in the chain, and a source's account cannot read that sink's state. Taking the table over could close a replication cycle. Nothing was written. Grant each source's account in the chain SELECT on the state database of its server (_lockstep by default), then restart the sources and this task."
          .formatted(target, wanted.source());
    }
    return null;
  }

  private NameCase nameCase() {
    return context.selection().rename().target();
  }
}

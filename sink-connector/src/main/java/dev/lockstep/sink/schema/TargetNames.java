package dev.lockstep.sink.schema;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.table.DatabaseRename;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Refuses names on the target that would collide with another table or with the state database. */
record TargetNames(DatabaseRename rename, TargetTables tables, String stateDatabase) {
  /**
   * Refuses a table whose name on the target is another's.
   *
   * @param sources the source tables checked so far, by target name; {@code source} is added
   * @param leaves whether a table that the sink holds now gives its name up
   */
  void requireOneSource(TableId source, Map<TableId, TableId> sources, Predicate<TableId> leaves) {
    TableId target = rename.apply(source);
    TableId other = sources.put(target, source);
    TargetTable holder = tables.at(target);
    if (other == null && holder != null && holder.replicated() && !leaves.test(holder.source())) {
      other = holder.source();
    }
    if (other != null && !other.equals(source)) {
      throw new Refusal(
          "The source's tables %s and %s would both become %s. Nothing was written. Change database.rename or table.rename, or exclude one of them. To read several shards as one, give each a database and join them in a view."
              .formatted(other, source, target));
    }
  }

  /** {@code captured} is what the source captures, if the target is the source's own server. */
  void requireFreeName(TableId target, @Nullable TableFilter captured) {
    if (target.database().equals(rename.target().fold(stateDatabase))) {
      throw new Refusal(
          "Table %s would lie in the sink's state database. Nothing was written. Change state.database or database.rename."
              .formatted(target));
    } else if (captured != null && captured.matches(target)) {
      throw new Refusal(
          "The target is the source's own server, and %s is among the tables that the source captures. Nothing was written. Point database.hostname at another server, or set database.rename."
              .formatted(target));
    }
  }
}

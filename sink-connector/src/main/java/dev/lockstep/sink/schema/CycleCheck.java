package dev.lockstep.sink.schema;

import dev.lockstep.common.stream.Lineage;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.TableId;
import org.jspecify.annotations.Nullable;

/** Keeps a sink from writing to a table that its own stream comes from. */
record CycleCheck(String targetUuid, NameCase names) {
  /**
   * Why the table must not be written; null if it may be.
   *
   * @param takesOver whether the table exists, and the sink is not writing to it yet
   */
  @Nullable String objection(Message.Schemas.Table source, TableId target, boolean takesOver) {
    Lineage lineage = source.lineage();
    if (lineage == null) {
      return null;
    }
    for (Lineage.Ancestor ancestor : lineage.ancestors()) {
      if (ancestor.serverUuid().equals(targetUuid) && names.fold(ancestor.table()).equals(target)) {
        return "The source's table %s is itself a copy of target table %s, by way of sink '%s', so writing to it would close a replication cycle. Nothing was written. Point database.hostname at another server, set database.rename, or exclude the table. To reverse the direction for good, use lockstep cutover --reverse, or run lockstep release --sink '%3$s' and restart this task."
            .formatted(source.definition().id(), target, ancestor.sink());
      }
    }
    if (lineage.hidden() && takesOver) {
      return "Target table %s exists, and may be where the source's table %s comes from: a sink writes to that table or to one before it in the chain, and a source's account cannot read that sink's state. Taking the table over could close a replication cycle. Nothing was written. Grant each source's account in the chain SELECT on the state database of its server (_lockstep by default), then restart the sources and this task."
          .formatted(target, source.definition().id());
    }
    return null;
  }
}

package dev.lockstep.sink.tables;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonInclude.Include;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.Lineage;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import org.jspecify.annotations.Nullable;

/**
 * A {@link TargetTable} in the JSON of {@code table_detail}, whose fields {@code
 * docs/internals/formats.md} describes.
 */
public record StoredTable(
    TableId source,
    @Nullable TableDefinition definition,
    @Nullable Position since,
    boolean released,
    boolean confirmed,
    boolean unindexed,
    long estimatedRows,
    StoredProgress progress,
    @JsonInclude(Include.NON_NULL) @Nullable Lineage lineage,
    @JsonInclude(Include.NON_NULL) Departures.@Nullable StoredChange shaping,
    @JsonInclude(Include.NON_DEFAULT) boolean unwritten,
    @JsonInclude(Include.NON_NULL) @Nullable Mapping mapping,
    @JsonInclude(Include.NON_NULL) Departures.@Nullable StoredParts own) {
  Phase phase() {
    if (!released) {
      return progress.phase(since);
    }
    return unwritten ? new Phase.Unwritten() : new Phase.Released();
  }
}

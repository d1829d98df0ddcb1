package dev.lockstep.sink.destination;

import dev.lockstep.common.stream.Message;
import dev.lockstep.sink.tables.TargetTable;
import java.util.List;

/**
 * The rows that are to replace a key range, or a part of them. All parts go in one transaction.
 *
 * @param first whether this is the chunk's first part, before which the range's rows are deleted,
 *     except those with the chunk's changed keys
 */
public record CopiedChunk(
    TargetTable table, Message.Chunk chunk, boolean first, List<RowChange> rows) {}

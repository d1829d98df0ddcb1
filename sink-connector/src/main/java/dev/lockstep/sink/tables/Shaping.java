package dev.lockstep.sink.tables;

import java.util.List;

/**
 * How a target table departs from its stored definition. Its components' names are part of the
 * format.
 *
 * @param ownerIndexes the indexes that the target's owner had added when the sink last changed the
 *     table. The stored definition leaves them out.
 * @param altering whether the sink has begun to alter the table towards the source's definition
 * @param virtualDropped whether its last virtual columns may be missing
 */
public record Shaping(List<String> ownerIndexes, boolean altering, boolean virtualDropped) {}

package dev.lockstep.sink.tables;

import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.Buckets;
import dev.lockstep.common.table.KeyRange;
import org.jspecify.annotations.Nullable;

/** A range whose rows or checksums a table needs from the source. Null buckets stand for all. */
public record NeededRange(Request.Kind kind, KeyRange keys, @Nullable Buckets buckets) {}

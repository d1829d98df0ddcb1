package dev.lockstep.source.snapshot;

import dev.lockstep.source.emit.StreamLock;
import dev.lockstep.source.metrics.SourceMetrics;
import dev.lockstep.source.plan.ChangeWindows;
import dev.lockstep.source.plan.ScanScheduler;
import dev.lockstep.source.plan.SchemaCache;
import dev.lockstep.source.plan.SinkShapes;
import java.time.Duration;

/**
 * What all chunk reads of one run share.
 *
 * @param maxHold how long a table that is read in one piece may hold the stream up
 */
public record ScanContext(
    StreamLock lock,
    SchemaCache tables,
    ChangeWindows windows,
    ScanScheduler scheduler,
    ChunkEmitter emitter,
    ReadWatchdog watchdog,
    NextChunks nextChunks,
    SinkShapes shapes,
    Throttle throttle,
    Duration maxHold,
    SourceMetrics metrics) {}

package dev.lockstep.source.run;

import dev.lockstep.common.table.TableFilter;
import dev.lockstep.source.config.SourceConfig;
import dev.lockstep.source.emit.Emitter;
import dev.lockstep.source.emit.StreamLock;
import dev.lockstep.source.metrics.SourceMetrics;
import dev.lockstep.source.plan.ChangeWindows;
import dev.lockstep.source.plan.RequestDeduplicator;
import dev.lockstep.source.plan.ScanScheduler;
import dev.lockstep.source.plan.SchemaCache;
import dev.lockstep.source.plan.SinkShapes;
import dev.lockstep.source.server.ConnectionPool;

/** What the threads of one run share. A transient error ends the run, and discards all of it. */
public record RunContext(
    SourceConfig config,
    TableFilter scope,
    SourceMetrics metrics,
    ConnectionPool pool,
    StreamLock lock,
    Emitter emitter,
    SchemaCache tables,
    ChangeWindows windows,
    ScanScheduler scheduler,
    RequestDeduplicator deduplicator,
    SinkShapes shapes) {}

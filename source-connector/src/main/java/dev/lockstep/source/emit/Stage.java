package dev.lockstep.source.emit;

import dev.lockstep.source.plan.ChangeWindows;
import dev.lockstep.source.plan.RequestDeduplicator;
import dev.lockstep.source.plan.ScanScheduler;
import dev.lockstep.source.plan.SchemaCache;

/** What the threads of one run share. */
public record Stage(
    StreamLock lock,
    Emitter emitter,
    SchemaCache tables,
    ChangeWindows windows,
    ScanScheduler scheduler,
    RequestDeduplicator deduplicator) {}

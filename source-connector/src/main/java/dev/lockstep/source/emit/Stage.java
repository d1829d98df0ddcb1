package dev.lockstep.source.emit;

import dev.lockstep.source.view.KnownTables;
import dev.lockstep.source.view.Windows;
import dev.lockstep.source.walk.Answers;
import dev.lockstep.source.walk.Schedule;

/** What the threads of one run share. */
public record Stage(
    Turnstile turnstile,
    Emitter emitter,
    KnownTables tables,
    Windows windows,
    Schedule schedule,
    Answers answers) {}

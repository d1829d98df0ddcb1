/** Compares and creates views, routines, triggers and events. */
@NullMarked
package dev.lockstep.cli.objects;

import org.jspecify.annotations.NullMarked;

/** Compares and creates views, routines, triggers and events. */
@NullMarked
package dev.lockstep.admin.objects;

import org.jspecify.annotations.NullMarked;

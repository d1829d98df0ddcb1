/** What a task needs to run: threads, retries and metrics. */
@NullMarked
package dev.lockstep.common.task;

import org.jspecify.annotations.NullMarked;

/** What both tasks need to run: threads, metrics, config checks. */
@NullMarked
package dev.lockstep.common.task;

import org.jspecify.annotations.NullMarked;

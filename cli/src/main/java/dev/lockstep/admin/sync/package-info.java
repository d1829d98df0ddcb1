/**
 * Makes the connectors of {@code lockstep sync} match its options, on any worker. {@code Survey}
 * reads the servers and {@code Deployment} the worker, {@code Planner} decides from those values
 * alone, and {@code Rollout} carries the plan out.
 */
@NullMarked
package dev.lockstep.admin.sync;

import org.jspecify.annotations.NullMarked;

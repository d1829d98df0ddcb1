/** Seeded writers, and readers that check what they see. */
@NullMarked
package dev.lockstep.testbed.workload;

import org.jspecify.annotations.NullMarked;

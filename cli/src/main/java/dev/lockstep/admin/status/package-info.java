/** Reports the connectors' health and lag, and their tables' states. */
@NullMarked
package dev.lockstep.admin.status;

import org.jspecify.annotations.NullMarked;

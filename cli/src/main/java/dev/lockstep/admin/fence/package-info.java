/** Stops an application's writes to a server, and lets them in again. */
@NullMarked
package dev.lockstep.admin.fence;

import org.jspecify.annotations.NullMarked;

/** Finding the connectors and their settings. */
@NullMarked
package dev.lockstep.admin.connect;

import org.jspecify.annotations.NullMarked;

/** Finding the connectors and their settings. */
@NullMarked
package dev.lockstep.cli.connect;

import org.jspecify.annotations.NullMarked;

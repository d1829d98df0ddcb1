/** What the connectors and the command line share. */
@NullMarked
package dev.lockstep.common;

import org.jspecify.annotations.NullMarked;

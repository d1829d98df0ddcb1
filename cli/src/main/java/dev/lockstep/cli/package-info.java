/** The operator's command line. */
@NullMarked
package dev.lockstep.cli;

import org.jspecify.annotations.NullMarked;

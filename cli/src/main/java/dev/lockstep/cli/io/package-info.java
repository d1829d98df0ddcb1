/** What a command reads from and says to its caller. */
@NullMarked
package dev.lockstep.cli.io;

import org.jspecify.annotations.NullMarked;

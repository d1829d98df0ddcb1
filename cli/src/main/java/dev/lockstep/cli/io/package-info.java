/** Terminal input and output, errors and exit codes. */
@NullMarked
package dev.lockstep.cli.io;

import org.jspecify.annotations.NullMarked;

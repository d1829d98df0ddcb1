/** Child processes, with their ports and directories. */
@NullMarked
package dev.lockstep.testbed.process;

import org.jspecify.annotations.NullMarked;

/** What the threads of one run share. */
@NullMarked
package dev.lockstep.source.run;

import org.jspecify.annotations.NullMarked;

/** The offset that Connect stores, and where a task starts from. */
@NullMarked
package dev.lockstep.source.offset;

import org.jspecify.annotations.NullMarked;

/** Tables: their names, definitions and the shape of their rows. */
@NullMarked
package dev.lockstep.common.table;

import org.jspecify.annotations.NullMarked;

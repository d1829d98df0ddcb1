/** Tables: their names, definitions and layouts. */
@NullMarked
package dev.lockstep.common.table;

import org.jspecify.annotations.NullMarked;

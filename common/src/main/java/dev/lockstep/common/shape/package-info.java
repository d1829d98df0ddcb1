/** Which of a table's columns and rows a stream or a target has. */
@NullMarked
package dev.lockstep.common.shape;

import org.jspecify.annotations.NullMarked;

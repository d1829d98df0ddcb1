/** SQL text, split as MySQL splits it. */
@NullMarked
package dev.lockstep.common.sql;

import org.jspecify.annotations.NullMarked;

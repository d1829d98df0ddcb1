/** Reads exact table definitions from a server. */
@NullMarked
package dev.lockstep.common.catalog;

import org.jspecify.annotations.NullMarked;

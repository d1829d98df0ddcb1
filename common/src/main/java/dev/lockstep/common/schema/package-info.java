/** A parsed CREATE TABLE, and the foreign key graph of a set of tables. */
@NullMarked
package dev.lockstep.common.schema;

import org.jspecify.annotations.NullMarked;

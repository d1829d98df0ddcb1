/** Table definitions: reading them from a server, making tables of them, and comparing them. */
@NullMarked
package dev.lockstep.common.schema;

import org.jspecify.annotations.NullMarked;

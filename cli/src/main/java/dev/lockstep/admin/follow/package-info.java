/**
 * The connectors and topics after a move: who follows the new primary, and what is cleared away.
 */
@NullMarked
package dev.lockstep.admin.follow;

import org.jspecify.annotations.NullMarked;

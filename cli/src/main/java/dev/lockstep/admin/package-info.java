/**
 * What an operator can find out about Lockstep's connectors, and do with them. An operation takes
 * plain values and returns records; it neither prints nor knows an exit code, so that any front end
 * can stand on it. This package has what all operations share.
 */
@NullMarked
package dev.lockstep.admin;

import org.jspecify.annotations.NullMarked;

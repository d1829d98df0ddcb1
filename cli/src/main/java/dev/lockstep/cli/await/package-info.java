/** The commands that wait for an outcome. */
@NullMarked
package dev.lockstep.cli.await;

import org.jspecify.annotations.NullMarked;

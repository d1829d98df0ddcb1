/** {@code lockstep sync}: its URLs, its checks and its progress. */
@NullMarked
package dev.lockstep.cli.sync;

import org.jspecify.annotations.NullMarked;

/** The broker and the worker inside {@code lockstep sync}, and the directory that they use. */
@NullMarked
package dev.lockstep.sync.embedded;

import org.jspecify.annotations.NullMarked;

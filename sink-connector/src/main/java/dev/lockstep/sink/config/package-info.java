/** The sink's settings. */
@NullMarked
package dev.lockstep.sink.config;

import org.jspecify.annotations.NullMarked;

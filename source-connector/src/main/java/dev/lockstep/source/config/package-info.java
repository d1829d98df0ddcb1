/** The source's settings. */
@NullMarked
package dev.lockstep.source.config;

import org.jspecify.annotations.NullMarked;

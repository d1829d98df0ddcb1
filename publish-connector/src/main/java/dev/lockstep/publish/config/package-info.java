/** The publisher's settings. */
@NullMarked
package dev.lockstep.publish.config;

import org.jspecify.annotations.NullMarked;

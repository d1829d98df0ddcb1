/** The config keys and checks that both connectors have. */
@NullMarked
package dev.lockstep.common.config;

import org.jspecify.annotations.NullMarked;

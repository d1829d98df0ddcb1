/** The whole pipeline from one command. */
@NullMarked
package dev.lockstep.testbed.demo;

import org.jspecify.annotations.NullMarked;

/** Network faults between a connector and its server. */
@NullMarked
package dev.lockstep.testbed.proxy;

import org.jspecify.annotations.NullMarked;

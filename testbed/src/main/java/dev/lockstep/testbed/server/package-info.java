/** Real MySQL servers. */
@NullMarked
package dev.lockstep.testbed.server;

import org.jspecify.annotations.NullMarked;

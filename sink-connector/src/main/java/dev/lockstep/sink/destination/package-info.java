/** What the apply loop needs of a target, with no JDBC in it. */
@NullMarked
package dev.lockstep.sink.destination;

import org.jspecify.annotations.NullMarked;

/** Views: reading definitions, ranges and digests without locks while the stream flows. */
@NullMarked
package dev.lockstep.source.view;

import org.jspecify.annotations.NullMarked;

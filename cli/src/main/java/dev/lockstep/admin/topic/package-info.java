/** Reading a stream's topics. */
@NullMarked
package dev.lockstep.admin.topic;

import org.jspecify.annotations.NullMarked;

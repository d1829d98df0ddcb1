/** Makes a target the primary when its source's server is lost. */
@NullMarked
package dev.lockstep.admin.promote;

import org.jspecify.annotations.NullMarked;

/** Lists the rows that sinks have saved, and writes the script that puts them back. */
@NullMarked
package dev.lockstep.admin.displaced;

import org.jspecify.annotations.NullMarked;

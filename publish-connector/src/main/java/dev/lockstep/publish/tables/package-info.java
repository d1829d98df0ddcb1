/** What the publisher knows of each table: its columns, and how far it is copied. */
@NullMarked
package dev.lockstep.publish.tables;

import org.jspecify.annotations.NullMarked;

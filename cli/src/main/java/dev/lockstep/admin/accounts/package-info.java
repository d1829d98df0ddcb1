/** Compares two servers' accounts, roles, grants and settings, and creates what is missing. */
@NullMarked
package dev.lockstep.admin.accounts;

import org.jspecify.annotations.NullMarked;

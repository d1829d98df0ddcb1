package dev.lockstep.sink.tables;

/**
 * Where the rows of a target table have come from, which decides whether a chunk saves the rows
 * that it displaces. The names are part of the format.
 */
public enum OldRows {
  /** There are none, or none that anyone needs, so a chunk overwrites them without a look. */
  DISPOSABLE,
  /** They came from the stream, as far as is known. A chunk saves those that differ. */
  FOLLOWED,
  /** Some may exist nowhere else. Chunks, changes, cascades and DDL all save what they displace. */
  OWN
}

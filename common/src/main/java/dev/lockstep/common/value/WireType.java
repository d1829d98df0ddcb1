package dev.lockstep.common.value;

/** The Java class that holds a column's values in a {@link Row}. */
public enum WireType {
  /** {@code Long}. */
  LONG,
  /** {@code String}. */
  STRING,
  /** {@code byte[]}. */
  BYTES
}

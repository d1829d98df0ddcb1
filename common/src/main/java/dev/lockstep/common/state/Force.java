package dev.lockstep.common.state;

/** Whether {@code force=true} may still act. A start with {@code force=false} arms it again. */
public enum Force {
  ARMED,
  /** The state is wiped, and the tables are dropped once a schema record lists them. */
  ACTING,
  SPENT
}

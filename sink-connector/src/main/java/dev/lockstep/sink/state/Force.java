package dev.lockstep.sink.state;

/** Whether {@code force=true} may still act. A start with {@code force=false} arms it again. */
public enum Force {
  ARMED,
  /** The state is wiped, and the tables go when the source has said which they are. */
  ACTING,
  SPENT
}

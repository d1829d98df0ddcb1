package dev.lockstep.common.state;

/** The last step that a cut-over has reached. The names are stored. */
public enum CutoverStep {
  /** The old side may be fenced. A rerun undoes that. */
  FENCING,
  /** The point of no return, committed with the sink's release. */
  RELEASED,
  SWITCHED,
  DONE
}

package dev.lockstep.testbed.simulation;

/** A mistake that is built into the model's sink, to show that the simulation would find it. */
enum Flaw {
  NONE,
  /** Kafka is told what was read, and prunes it, before the target has it. */
  ACKNOWLEDGES_EARLY,
  /** The checkpoint's offset moves on in the middle of a transaction. */
  CHECKPOINTS_EARLY,
  SKIPS_DUPLICATE_CHECK,
  /** A view is used although its window opened before the sink followed the table. */
  USES_ANY_VIEW,
  DELETES_KEYS_LEFT_ASIDE
}

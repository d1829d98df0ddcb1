package dev.lockstep.admin.follow;

/** Whether the old primary follows the new one. The names are part of the journal's format. */
public enum WayBack {
  NONE,

  /** It follows at once, as after {@code cutover --reverse}. */
  NOW,

  /** It is lost, and nothing may ask it. Its sinks wait for {@code lockstep follow}. */
  LATER
}

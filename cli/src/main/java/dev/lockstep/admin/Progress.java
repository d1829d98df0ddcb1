package dev.lockstep.admin;

/** Hears how an operation is getting on. It is called on the operation's thread. */
public interface Progress {
  /** What the operation is busy with or waits for. Each call replaces the one before. */
  void working(String activity);

  /** A step that has ended, or a warning, which the operator should still see afterwards. */
  void note(String message);
}

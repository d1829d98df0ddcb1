package dev.lockstep.cli.io;

/** The exit codes. Scripts depend on the numbers. */
public enum Exit {
  OK(0),
  ERROR(1),
  USAGE(2),
  DIVERGED(3),
  NOT_RUNNING(4),
  TIMEOUT(5),
  AT_STOP_POINT(6),
  LAGGING(7);

  private final int code;

  Exit(int code) {
    this.code = code;
  }

  public int code() {
    return code;
  }
}

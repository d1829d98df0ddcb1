package dev.lockstep.cli.io;

import dev.lockstep.admin.Failure.Kind;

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

  public static Exit of(Kind kind) {
    return switch (kind) {
      case ERROR -> ERROR;
      case INVALID -> USAGE;
      case DIVERGED -> DIVERGED;
      case NOT_RUNNING -> NOT_RUNNING;
      case TIMEOUT -> TIMEOUT;
      case AT_STOP_POINT -> AT_STOP_POINT;
      case LAGGING -> LAGGING;
    };
  }

  public int code() {
    return code;
  }
}

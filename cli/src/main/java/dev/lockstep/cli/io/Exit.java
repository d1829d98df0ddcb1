package dev.lockstep.cli.io;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;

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

  public static Exit of(Failure failure) {
    return of(failure.kind());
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

  /** The highest code among the items', or {@link #OK} if there is no item. */
  public static <T> Exit highest(List<T> items, Function<T, Exit> exit) {
    return items.stream().map(exit).max(Comparator.comparing(Exit::code)).orElse(OK);
  }

  public int code() {
    return code;
  }
}

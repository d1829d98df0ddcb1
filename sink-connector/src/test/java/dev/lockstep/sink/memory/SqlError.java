package dev.lockstep.sink.memory;

import dev.lockstep.sink.destination.TargetSchema.DdlFailed;

/** An error that MySQL would give too. */
final class SqlError extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final DdlFailed.Obstacle obstacle;

  SqlError(DdlFailed.Obstacle obstacle, String message) {
    super(message);
    this.obstacle = obstacle;
  }

  SqlError(String message) {
    this(DdlFailed.Obstacle.OTHER, message);
  }

  DdlFailed asDdlFailed() {
    return new DdlFailed(obstacle, getMessage());
  }
}
